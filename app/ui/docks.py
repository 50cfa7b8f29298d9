"""A place for one panel, which the user can move, float and close."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QFrame, QWidget

from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, column, row, styled

_HEADER_HEIGHT = 34


class _Body(QFrame):
    def __init__(self, usual: QSize) -> None:
        super().__init__()
        self._usual = usual

    def sizeHint(self) -> QSize:
        return self._usual


class Dock(QDockWidget):
    """It exists from the first frame, so that the layout can be restored. Its panel may come later."""

    shown = Signal()
    closed = Signal()

    def __init__(self, theme: Theme, name: str, usual: QSize, look: str = "sidebar") -> None:
        super().__init__(name)
        self.setObjectName(name)
        self.setAccessibleName(name)
        self.usual = usual
        self.title = Line(name, "strong")
        bar = styled(QFrame(), look)
        bar.setFixedHeight(_HEADER_HEIGHT)
        # Takes the panel's own buttons.
        self.header = row(spacing=2)
        self.header.addWidget(self.title, 1)
        close = IconButton(theme, "cross", f"Close {name}", size=24)
        close.clicked.connect(self.close)
        layout = row(bar, (12, 5, 6, 5), 2)
        layout.addLayout(self.header, 1)
        layout.addWidget(close)
        self.setTitleBarWidget(bar)

        self._body = styled(_Body(usual), look)
        self._body.setMinimumSize(190, 80)
        self._layout = column(self._body)
        self.setWidget(self._body)

    def set_panel(self, panel: QWidget) -> None:
        self._layout.addWidget(panel)
        self.setFocusProxy(panel)

    def reveal(self) -> None:
        """Show it, and give its panel the keyboard."""
        self.show()
        self.raise_()
        self.activateWindow()
        self.setFocus()

    def toggle(self) -> None:
        self.close() if self.isVisible() else self.reveal()

    def when_first_shown(self, build: Callable[[], object]) -> None:
        if self.isVisible():
            build()
        else:
            self.shown.connect(build, Qt.ConnectionType.SingleShotConnection)

    def has_focus_within(self) -> bool:
        focused = self.window().focusWidget()
        return self.isVisible() and focused is not None and self.isAncestorOf(focused)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()
        self.closed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.shown.emit()
