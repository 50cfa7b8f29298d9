"""What the mouse does over a terminal: it selects, scrolls, follows links, or is reported to the program."""

import sys
import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QApplication

from app.ui.jobs import Jobs
from app.ui.terminal.canvas import Canvas
from app.ui.terminal.emulator.encoding import Button, Held, mouse_report, named_key, wants_mouse
from app.ui.terminal.emulator.links import Link, link_at
from app.ui.terminal.emulator.text import Point, Selection, Unit
from app.ui.terminal.keys import held_in
from app.ui.widgets import plain_tip

_Mouse = Qt.MouseButton
_BUTTONS = {
    _Mouse.LeftButton: Button.LEFT,
    _Mouse.MiddleButton: Button.MIDDLE,
    _Mouse.RightButton: Button.RIGHT,
}
_UNITS: tuple[Unit, ...] = ("cell", "word", "line")
_HOW_TO_OPEN = "Cmd+click" if sys.platform == "darwin" else "Ctrl+click"
_NOTCH = 120


class Pointer(QObject):
    """Shift keeps the mouse from a program that has asked for it."""

    link_chosen = Signal(object)
    selected = Signal()
    middle_clicked = Signal()

    def __init__(self, canvas: Canvas, jobs: Jobs) -> None:
        super().__init__(canvas)
        self._canvas, self._screen, self._jobs = canvas, canvas.grid, jobs
        self._over: Point | None = None
        self._link: Link | None = None
        self._clicks, self._clicked = 0, (0.0, QPoint())
        self._reported = Button.NONE
        self._dragged: QPoint | None = None
        self._turned = 0
        self._edge = QTimer(self, interval=50)
        self._edge.timeout.connect(self._scroll_past_edge)
        canvas.setMouseTracking(True)
        canvas.refreshed.connect(self.leave)
        self.leave()

    def reports(self, shifted: bool) -> bool:
        return wants_mouse(self._screen) and not shifted

    def press(self, event: QMouseEvent) -> None:
        button, shifted = _BUTTONS.get(event.button()), Held.SHIFT in held_in(event)
        position = event.position().toPoint()
        opening = button is Button.LEFT and Qt.KeyboardModifier.ControlModifier in event.modifiers()
        link = link_at(self._screen, self._canvas.point_at(position)) if opening else None
        if link and (not self.reports(shifted) or link.span == self._canvas.underlined):
            self.link_chosen.emit(link)
        elif button is not None and self.reports(shifted):
            self._reported = button
            self._report(button, event)
        elif button is Button.MIDDLE:
            self.middle_clicked.emit()
        elif button is Button.LEFT:
            self._begin_selecting(position, extending=shifted and not wants_mouse(self._screen))

    def move(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if self._dragged is not None:
            self._dragged = position
            self._extend(position)
        elif (point := self._canvas.point_at(position)) != self._over:
            self._over = point
            if self.reports(Held.SHIFT in held_in(event)):
                self._report(self._reported, event, moved=True)
            self._hover(link_at(self._screen, point))

    def release(self, event: QMouseEvent) -> None:
        if _BUTTONS.get(event.button()) is self._reported:
            if wants_mouse(self._screen):
                self._report(self._reported, event, up=True)
            self._reported = Button.NONE
        elif self._dragged is not None:
            self._dragged = None
            self._edge.stop()
            self.selected.emit()

    def leave(self) -> None:
        self._over = None
        self._hover(None)

    def wheel(self, event: QWheelEvent) -> None:
        reporting = self.reports(Held.SHIFT in held_in(event))
        # A touchpad turns by fractions of a notch.
        self._turned += event.angleDelta().y() * (1 if reporting else QApplication.wheelScrollLines())
        steps = int(self._turned / _NOTCH)
        self._turned -= steps * _NOTCH
        if reporting:
            for _ in range(abs(steps)):
                self._report(Button.WHEEL_UP if steps > 0 else Button.WHEEL_DOWN, event)
        elif self._screen.alternate:
            self._canvas.shell.send(
                named_key(self._screen, "Up" if steps > 0 else "Down").encode() * abs(steps)
            )
        else:
            self._canvas.scroll_by(-steps)

    def _report(
        self, button: Button, event: QSinglePointEvent, *, moved: bool = False, up: bool = False
    ) -> None:
        row, column = self._canvas.point_at(event.position().toPoint())
        place = (min(column, self._screen.columns - 1), row - self._canvas.top)
        if report := mouse_report(self._screen, button, *place, held_in(event), moved=moved, up=up):
            self._canvas.shell.send(report)

    def _begin_selecting(self, position: QPoint, *, extending: bool) -> None:
        (before, place), now = self._clicked, time.monotonic()
        again = (
            now - before < QApplication.doubleClickInterval() / 1000
            and (position - place).manhattanLength() < 5
        )
        self._clicks, self._clicked = (self._clicks + 1) % len(_UNITS) if again else 0, (now, position)
        if extending and self._canvas.selection:
            self._extend(position)
        else:
            unit = _UNITS[self._clicks]
            self._canvas.select(Selection.at(self._screen, self._point_for(unit, position), unit))
        self._dragged = position
        self._edge.start()

    def _point_for(self, unit: Unit, position: QPoint) -> Point:
        """Cells are selected from the nearest gap between two."""
        return self._canvas.point_at(position + QPoint(self._canvas.cells.width // 2 * (unit == "cell"), 0))

    def _extend(self, position: QPoint) -> None:
        if selection := self._canvas.selection:
            selection.extend(self._screen, self._point_for(selection.unit, position))
            self._canvas.update()

    def _scroll_past_edge(self) -> None:
        if self._dragged is not None:
            line, _ = self._canvas.cells.cell_at(self._dragged)
            if beyond := min(line, 0) + max(line - self._screen.lines + 1, 0):
                self._canvas.scroll_by(beyond)
                self._extend(self._dragged)

    def _hover(self, link: Link | None) -> None:
        if link is None or link != self._link:
            self._link = link
            self._show(None, "")
            if link is not None:
                self._jobs.start(partial(self._check, link))

    async def _check(self, link: Link) -> None:
        target: str | Path | None = (
            link.target if link.is_web else (await self._canvas.shell.files_of([link]))[0]
        )
        if target and link is self._link:
            self._show(link, f"{target}\n{_HOW_TO_OPEN} to open")

    def _show(self, link: Link | None, tip: str) -> None:
        shape = Qt.CursorShape.ArrowCursor if wants_mouse(self._screen) else Qt.CursorShape.IBeamCursor
        self._canvas.setCursor(Qt.CursorShape.PointingHandCursor if link else shape)
        self._canvas.setToolTip(plain_tip(tip))
        if link or self._canvas.underlined:
            self._canvas.underlined = link.span if link else None
            self._canvas.update()
