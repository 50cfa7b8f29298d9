"""The overlay's controls: what to take, what to black out, and the question."""

from typing import Literal

from PySide6.QtCore import QPoint, QRect, Qt, Signal
from PySide6.QtGui import QKeySequence, QMouseEvent
from PySide6.QtWidgets import QFrame, QPushButton

from app.ui.capture.question_box import QuestionBox
from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, button, column, plain_tip, row

Tool = Literal["Screen", "Window", "Region", "Black out", "Undo"]
_TOOLS: dict[Tool, tuple[str, str]] = {
    "Screen": ("Ctrl+1", "Take the whole screen, and then the next one"),
    "Window": ("Ctrl+2", "Take the top window, and then the next one"),
    "Region": ("Ctrl+3", "Drag a region, or set it with the arrow keys"),
    "Black out": ("Ctrl+4", "Remove a part from the picture"),
    "Undo": ("Ctrl+Z", "Take back the last change of region or black-out"),
}
_WIDTH = 600
_GAP = 14


class Bar(QFrame):
    """It can be dragged out of the way."""

    chosen = Signal(str)
    """A `Tool`."""
    cancelled = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("screen_bar")
        self.setAccessibleName("Ask about the screen")
        self.setCursor(Qt.CursorShape.ArrowCursor)
        self._held: QPoint | None = None
        self._is_placed_by_user = False
        self.box = QuestionBox(theme, "Ask about the screen")
        self.tools = {tool: self._make(tool) for tool in _TOOLS}
        self.measure = Line("", "small")
        self.hint = Line("", "small")
        cancel = IconButton(theme, "cross", "Cancel", size=26)
        cancel.clicked.connect(self.cancelled)

        tools = row(spacing=4)
        for each in self.tools.values():
            tools.addWidget(each)
        tools.addStretch()
        tools.addWidget(self.measure)
        tools.addWidget(cancel)
        layout = column(self, (12, 10, 12, 9), 8)
        layout.addLayout(tools)
        layout.addWidget(self.box)
        layout.addWidget(self.hint)
        self.setFocusProxy(self.box)

    def _make(self, tool: Tool) -> QPushButton:
        keys, purpose = _TOOLS[tool]
        made = button(tool, "screen_tool")
        made.setCheckable(tool != "Undo")
        made.setShortcut(keys)
        shown = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
        made.setToolTip(plain_tip(f"{purpose} ({shown})"))
        made.setAccessibleDescription(purpose)
        made.clicked.connect(lambda: self.chosen.emit(tool))
        return made

    def settle(self, room: QRect, region: QRect) -> None:
        """Under the region, or over it, or else low on the screen."""
        self.resize(min(_WIDTH, room.width() - 2 * _GAP), self.sizeHint().height())
        if self._is_placed_by_user:
            self._move_within(room, self.pos())
            return
        middle, top = room.center().x(), room.bottom() - self.height() - room.height() // 12
        if room.intersects(region):
            middle = region.intersected(room).center().x()
            if region.bottom() + self.height() + 2 * _GAP < room.bottom():
                top = region.bottom() + _GAP
            elif region.top() - self.height() - 2 * _GAP > room.top():
                top = region.top() - self.height() - _GAP
        self._move_within(room.adjusted(_GAP, 0, -_GAP, 0), QPoint(middle - self.width() // 2, top))

    def _move_within(self, room: QRect, to: QPoint) -> None:
        self.move(
            max(room.left(), min(to.x(), room.right() + 1 - self.width())),
            max(room.top(), min(to.y(), room.bottom() + 1 - self.height())),
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._held is not None and event.buttons():
            self._is_placed_by_user = True
            self._move_within(self.window().rect(), self.pos() + event.position().toPoint() - self._held)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._held = None
