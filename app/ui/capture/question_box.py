"""Where a question about the screen is typed."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QLineEdit

from app.core.session import MESSAGE_LIMIT
from app.ui.theme import Theme
from app.ui.widgets import IconButton, restyle, row, styled


class QuestionBox(QFrame):
    entered = Signal()
    stop_requested = Signal()

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__()
        self.setObjectName("screen_box")
        self.field = styled(QLineEdit(), "screen_field")
        self.field.setAccessibleName(name)
        self.field.setPlaceholderText(name)
        # One more than a message may have, so that too much is refused and not cut short.
        self.field.setMaxLength(MESSAGE_LIMIT + 1)
        self.field.returnPressed.connect(self.entered)
        self.field.installEventFilter(self)
        self._stop = styled(IconButton(theme, "stop", "Stop", "text", 28), "stop")
        self._stop.clicked.connect(self.stop_requested)
        self._send = styled(IconButton(theme, "send", "Ask", "on_accent", 28), "send")
        self._send.clicked.connect(self.entered)
        layout = row(self, (8, 5, 5, 5), 5)
        layout.addWidget(self.field, 1)
        layout.addWidget(self._stop)
        layout.addWidget(self._send)
        self._stop.hide()
        self.setFocusProxy(self.field)

    def set_running(self, running: bool) -> None:
        if (self._send if running else self._stop).hasFocus():
            self.setFocus()
        self._stop.setVisible(running)
        self._send.setVisible(not running)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.setProperty("active", event.type() == QEvent.Type.FocusIn)
            restyle(self)
        # With no typing to take back, Undo is the window's.
        overriding = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride
        if isinstance(event, QKeyEvent) and overriding and event.matches(QKeySequence.StandardKey.Undo):
            return not self.field.isUndoAvailable()
        return False
