"""A place for one panel, which the user can move, float and close."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QColor, QPainter, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDockWidget, QFrame, QSizeGrip, QWidget

from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, column, row, styled

_HEADER_HEIGHT = 34


class _Body(QFrame):
    def __init__(self, usual: QSize) -> None:
        super().__init__()
        self._usual = usual

    def sizeHint(self) -> QSize:
        return self._usual


class _Outline(QWidget):
    """A floating dock has no frame from the system, and would melt into what is under it."""

    def __init__(self, dock: QWidget, theme: Theme) -> None:
        super().__init__(dock)
        self._theme = theme
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QColor(self._theme.colours.muted))
            painter.drawRect(self.rect().adjusted(0, 0, -1, -1))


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
        self._outline = _Outline(self, theme)
        self._grip = QSizeGrip(self)
        self._grip.resize(self._grip.sizeHint())
        self._grip.hide()
        self.topLevelChanged.connect(self._follow_floating)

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
        # A floating one is a window of its own, which remembers a focus that has long gone elsewhere.
        focused = (QApplication if self.isFloating() else self.window()).focusWidget()
        return self.isVisible() and focused is not None and self.isAncestorOf(focused)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()
        self.closed.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._outline.setGeometry(self.rect())
        self._grip.move(self.rect().bottomRight() - self._grip.rect().bottomRight())

    def _follow_floating(self, floating: bool) -> None:
        self._outline.setVisible(floating)
        self._grip.setVisible(floating)
        if floating:
            self.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.shown.emit()
