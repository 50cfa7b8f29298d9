"""Line numbers, and marks for what differs from git's index."""

from bisect import bisect_left
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QTextCursor, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.ui.theme import Theme
from app.workspace.editing.line_diff import Hunk

if TYPE_CHECKING:
    from app.ui.editor.view import CodeView

_LEFT = 10
_RIGHT = 14
_MARK = 3


class Gutter(QWidget):
    def __init__(self, view: "CodeView", theme: Theme) -> None:
        super().__init__(view)
        self._view = view
        self._theme = theme
        self._pressed_line = 0
        self.changes: list[Hunk] = []

    def wanted_width(self) -> int:
        digits = max(3, len(str(self._view.blockCount())))
        return _LEFT + self._view.fontMetrics().horizontalAdvance("9" * digits) + _RIGHT

    def set_changes(self, changes: list[Hunk]) -> None:
        self.changes = changes
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, view = self._theme.colours, self._view
        current = view.textCursor().blockNumber()
        faint = QColor(colours.muted)
        faint.setAlphaF(0.8)
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(colours.page))
            painter.setFont(view.font())
            for block, area in view.visible_blocks():
                if area.bottom() < event.rect().top() or area.top() > event.rect().bottom():
                    continue
                line = block.blockNumber()
                painter.setPen(QColor(colours.text) if line == current else faint)
                room = QRectF(0, area.top(), self.width() - _RIGHT, area.height())
                painter.drawText(room, Qt.AlignmentFlag.AlignRight, str(line + 1))
                self._paint_change(painter, line, area)

    def _paint_change(self, painter: QPainter, line: int, area: QRectF) -> None:
        colours, left = self._theme.colours, self.width() - _RIGHT + 6
        index = bisect_left(self.changes, line, key=lambda hunk: hunk.new_end)
        for hunk in self.changes[index : index + 2]:
            if hunk.new_start <= line < hunk.new_end:
                colour = colours.good if hunk.start == hunk.end else colours.function
                painter.fillRect(QRectF(left, area.top(), _MARK, area.height()), QColor(colour))
            elif hunk.new_start == line == hunk.new_end:
                top = area.top()
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(colours.bad))
                painter.drawPolygon([QPointF(left, top - 4), QPointF(left + 5, top), QPointF(left, top + 4)])

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_line = self._line_at(event)
            self._view.setFocus()
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Dragging selects whole lines."""
        if event.buttons() & Qt.MouseButton.LeftButton:
            start, end = self._pressed_line, self._line_at(event)
            start, end = (start, end + 1) if start <= end else (start + 1, end)
            cursor = self._view.textCursor()
            cursor.setPosition(self._view.source.position(start))
            cursor.setPosition(self._view.source.position(end), QTextCursor.MoveMode.KeepAnchor)
            self._view.setTextCursor(cursor)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._view.wheelEvent(event)

    def _line_at(self, event: QMouseEvent) -> int:
        return self._view.cursorForPosition(event.position().toPoint()).blockNumber()
