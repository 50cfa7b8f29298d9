"""The editor's part of the window: groups of tabs, side by side or one above another."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QFont
from PySide6.QtWidgets import QApplication, QSplitter, QStackedWidget, QWidget

from app.ui.editor.document import Document
from app.ui.editor.group import Group
from app.ui.editor.page import Page, TextPage
from app.ui.editor.view import CodeView
from app.ui.theme import Theme
from app.ui.widgets import discard


class EditorArea(QStackedWidget):
    """There is always a group, and only a lone one is ever empty for longer than it takes to open a file."""

    current_changed = Signal()
    view_created = Signal(object)
    """A `CodeView` of an open document."""
    page_added = Signal(object)
    arranged = Signal()
    """Tabs or splits have changed."""
    close_requested = Signal(object)
    menu_requested = Signal(object, QPoint)
    split_requested = Signal()
    file_dropped = Signal(Path)

    def __init__(self, theme: Theme, empty: QWidget) -> None:
        super().__init__()
        self.setAccessibleName("Editor")
        self.setAcceptDrops(True)
        self._theme = theme
        self._look = theme.monospace, False
        self._announced: Page | None = None
        self._empty = empty
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self.splitter.splitterMoved.connect(self.arranged)
        self.addWidget(empty)
        self.addWidget(self.splitter)
        self.groups: list[Group] = []
        self.active = self.add_group()
        self.setFocusProxy(empty)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)

    @property
    def current_page(self) -> Page | None:
        return self.active.current

    @property
    def current_view(self) -> CodeView | None:
        """None unless the current tab holds an open document."""
        page = self.current_page
        return page.view if isinstance(page, TextPage) and not page.read_only else None

    def pages(self) -> list[Page]:
        return [page for group in self.groups for page in group.pages]

    def pages_of(self, document: Document) -> list[TextPage]:
        return [page for page in self.pages() if isinstance(page, TextPage) and page.document is document]

    def group_of(self, page: Page) -> Group:
        return next(group for group in self.groups if page in group.pages)

    def has_focus_within(self) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and self.isAncestorOf(focused)

    def set_look(self, font: QFont, *, wrap: bool) -> None:
        if (font, wrap) != self._look:
            self._look = font, wrap
            for page in self.pages():
                if isinstance(page, TextPage):
                    page.view.set_look(font, wrap=wrap)

    def add_group(self, after: Group | None = None, orientation: Qt.Orientation | None = None) -> Group:
        group = Group(self._theme)
        group.current_changed.connect(self._settle)
        group.tabs.tabMoved.connect(self.arranged)
        group.close_requested.connect(self.close_requested)
        group.menu_requested.connect(self.menu_requested)
        group.split_requested.connect(partial(self._ask_to_split, group))
        index = self.groups.index(after) + 1 if after else len(self.groups)
        self.groups.insert(index, group)
        if orientation is not None:
            self.splitter.setOrientation(orientation)
        self.splitter.insertWidget(index, group)
        self.splitter.setSizes([10_000] * len(self.groups))
        return group

    def add(self, page: Page, group: Group | None = None) -> None:
        """It becomes the current one, but does not get the keyboard."""
        if isinstance(page, TextPage):
            page.view.set_look(self._look[0], wrap=self._look[1])
        self.page_added.emit(page)
        if isinstance(page, TextPage) and not page.read_only:
            self.view_created.emit(page.view)
        self.active = group if group in self.groups else self.active
        self.active.add(page)
        self._settle()

    def choose(self, page: Page) -> None:
        self.active = self.group_of(page)
        self.active.choose(page)
        self._settle()

    def step(self, direction: int) -> None:
        """To the next or the previous tab, through all the splits."""
        pages = self.pages()
        if current := self.current_page:
            self.choose(pages[(pages.index(current) + direction) % len(pages)])

    def next_group(self) -> Group:
        return self.groups[(self.groups.index(self.active) + 1) % len(self.groups)]

    def move_page(self, page: Page, to: Group) -> None:
        source = self.group_of(page)
        source.remove(page)
        self.active = to
        to.add(page)
        self._drop_if_empty(source)
        self._settle()

    def remove(self, page: Page) -> None:
        group, focused = self.group_of(page), self.has_focus_within()
        group.remove(page)
        discard(page)
        self._drop_if_empty(group)
        self._settle()
        if focused:
            self.setFocus()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            # Were it taken as a move, the file manager would delete the file.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.file_dropped.emit(Path(url.toLocalFile()))

    def _drop_if_empty(self, group: Group) -> None:
        if not group.pages and len(self.groups) > 1:
            index = self.groups.index(group)
            self.groups.remove(group)
            if self.active is group:
                self.active = self.groups[max(index - 1, 0)]
            group.hide()
            group.setParent(self)
            group.deleteLater()

    def _ask_to_split(self, group: Group) -> None:
        self.active = group
        self.split_requested.emit()

    def _follow_focus(self, _old: QWidget | None, new: QWidget | None) -> None:
        for group in self.groups:
            if new is not None and group is not self.active and group.isAncestorOf(new):
                self.active = group
                self._settle()

    def _settle(self) -> None:
        page = self.current_page
        self.setCurrentWidget(self.splitter if any(group.pages for group in self.groups) else self._empty)
        self.setFocusProxy(page or self._empty)
        for group in self.groups:
            group.set_active(group is self.active)
        if page is not self._announced:
            self._announced = page
            self.current_changed.emit()
        self.arranged.emit()
