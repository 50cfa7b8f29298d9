"""One side of a split: a row of tabs, and the page of the chosen one."""

from collections import Counter

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QStackedWidget, QTabBar, QWidget

from app.ui.editor.page import Page
from app.ui.theme import Theme
from app.ui.widgets import IconButton, column, no_mnemonic, plain_tip, restyle, row, short_path, styled
from app.workspace.editing.encoding import readable

_BUTTON = QTabBar.ButtonPosition.RightSide
_LONGEST_TITLE = 260  # pixels


class _Tabs(QTabBar):
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        index = self.tabAt(event.position().toPoint())
        if event.button() == Qt.MouseButton.MiddleButton and index >= 0:
            self.tabCloseRequested.emit(index)
        else:
            super().mouseReleaseEvent(event)


class Group(QFrame):
    current_changed = Signal()
    close_requested = Signal(object)
    menu_requested = Signal(object, QPoint)
    split_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.pages: list[Page] = []
        self._visited: list[Page] = []
        self.tabs = styled(_Tabs(), "editor_tabs")
        self.tabs.setAccessibleName("Open files")
        self.tabs.setMovable(True)
        self.tabs.setExpanding(False)
        self.tabs.setDrawBase(False)
        self.tabs.setUsesScrollButtons(True)
        self.tabs.setElideMode(Qt.TextElideMode.ElideNone)
        self.tabs.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.tabs.currentChanged.connect(self._show_current)
        self.tabs.tabMoved.connect(lambda old, new: self.pages.insert(new, self.pages.pop(old)))
        self.tabs.tabBarClicked.connect(self._enter)
        self.tabs.tabCloseRequested.connect(lambda index: self.close_requested.emit(self.pages[index]))
        self.tabs.customContextMenuRequested.connect(self._ask_for_menu)
        split = IconButton(theme, "split", "Split the editor", size=24)
        split.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        split.clicked.connect(self.split_requested)
        header = styled(QFrame(), "editor_header")
        across = row(header, (0, 0, 6, 0), 4)
        across.addWidget(self.tabs, 1)
        across.addWidget(split)
        self._stack = QStackedWidget()
        layout = column(self, spacing=0)
        layout.addWidget(header)
        layout.addWidget(self._stack, 1)
        self.setMinimumSize(120, 90)

    @property
    def current(self) -> Page | None:
        return self._visited[-1] if self._visited else None

    def add(self, page: Page) -> None:
        """After the current tab."""
        index = self.tabs.currentIndex() + 1
        self.pages.insert(index, page)
        self._stack.addWidget(page)
        self.tabs.insertTab(index, "")
        close = IconButton(self._theme, "cross", "Close", size=18)
        close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        close.clicked.connect(lambda: self.close_requested.emit(page))
        holder = QWidget()
        row(holder, (0, 0, 6, 0)).addWidget(close)
        self.tabs.setTabButton(index, _BUTTON, holder)
        page.changed.connect(self._label)
        self._label()
        self.choose(page)

    def choose(self, page: Page) -> None:
        self.tabs.setCurrentIndex(self.pages.index(page))

    def remove(self, page: Page) -> None:
        """The tab that was used before it takes its place."""
        if page in self._visited:
            self._visited.remove(page)
        if self._visited:
            self.choose(self._visited[-1])
        index = self.pages.index(page)
        self.pages.remove(page)
        page.changed.disconnect(self._label)
        self._stack.removeWidget(page)
        self.tabs.removeTab(index)
        self._label()

    def set_active(self, active: bool) -> None:
        if self.tabs.property("active") != active:
            self.tabs.setProperty("active", active)
            restyle(self.tabs)

    def _show_current(self, index: int) -> None:
        if index >= 0:
            page = self.pages[index]
            self._visited = [*(other for other in self._visited if other is not page), page]
            self._stack.setCurrentWidget(page)
            self.current_changed.emit()

    def _enter(self, index: int) -> None:
        if index >= 0:
            self.choose(self.pages[index])
            self.pages[index].setFocus()

    def _ask_for_menu(self, point: QPoint) -> None:
        if (index := self.tabs.tabAt(point)) >= 0:
            self.menu_requested.emit(self.pages[index], self.tabs.mapToGlobal(point))

    def _label(self) -> None:
        """Files of one name are told apart by their folders."""
        titles = Counter(page.title for page in self.pages)
        for index, page in enumerate(self.pages):
            title = " ".join(page.title.splitlines())
            if titles[page.title] > 1 and page.path:
                title = f"{readable(page.path.parent.name)}/{title}"
            title = self.fontMetrics().elidedText(title, Qt.TextElideMode.ElideMiddle, _LONGEST_TITLE)
            if self.tabs.tabText(index) != no_mnemonic(title):
                self.tabs.setTabText(index, no_mnemonic(title))
            self.tabs.setTabToolTip(index, plain_tip(readable(short_path(page.path)) if page.path else ""))
            self.tabs.setAccessibleTabName(index, f"{title}, unsaved" if page.dirty else title)
            if close := self.tabs.tabButton(index, _BUTTON).findChild(IconButton):
                close.set_icon("unsaved" if page.dirty else "cross", "text" if page.dirty else "muted")
                close.setAccessibleName(f"Close {page.title}")
