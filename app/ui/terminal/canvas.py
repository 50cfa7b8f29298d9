"""Shows a shell's screen, or a part of its history."""

import time

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QRegion, QResizeEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from app.ui.terminal.emulator import palette
from app.ui.terminal.emulator.screen import Mode
from app.ui.terminal.emulator.text import Point, Selection, Span
from app.ui.terminal.painter import CellPainter
from app.ui.terminal.shell import Shell
from app.ui.theme import DARK, Theme

_BAR_WIDTH = 12
_FRAME_MS = 16
# While a program holds the picture back, or the last frame is still being painted.
_LATEST_FRAME_MS = 200
# Painting pauses once it is past both, so a simple screen always appears whole.
_PAINT_SECONDS, _PAINT_DRAWINGS = 0.012, 300


class Canvas(QWidget):
    refreshed = Signal()

    def __init__(self, theme: Theme, shell: Shell, font_size: float | None) -> None:
        super().__init__()
        self.shell = shell
        self.grid = shell.screen
        self.selection: Selection | None = None
        self.underlined: Span | None = None
        self.composing = ""
        self.bar = QScrollBar(self)
        self.bar.setAccessibleName("Scrollback")
        self.bar.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.bar.setCursor(Qt.CursorShape.ArrowCursor)
        self.bar.hide()
        self.bar.valueChanged.connect(self._scrolled)
        self._theme = theme
        self._font_size = font_size
        # The number of the top row while the user looks at the history.
        self._held: int | None = None
        self._alternate = False
        self._unpainted: list[int] = []
        self._frame = QTimer(self, singleShot=True)
        self._frame.timeout.connect(self._refresh)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._restyle()
        theme.changed.connect(self._restyle)
        shell.changed.connect(self._schedule)

    @property
    def top(self) -> int:
        """The number of the first row in view."""
        end = self.grid.history.end
        return end if self._held is None else min(max(self._held, self.grid.numbers.start), end)

    @property
    def in_view(self) -> Span:
        return Span(Point(self.top, 0), Point(self.top + self.grid.lines - 1, self.grid.columns))

    @property
    def cursor_area(self) -> QRect:
        return self.cells.area(self._cursor_line, self.grid.column)

    @property
    def _cursor_line(self) -> int:
        return self.grid.history.end + self.grid.cursor.y - self.top

    def point_at(self, position: QPoint) -> Point:
        """The nearest in view. Its column may be one past the last."""
        line, column = self.cells.cell_at(position)
        return Point(
            self.top + min(max(line, 0), self.grid.lines - 1), min(max(column, 0), self.grid.columns)
        )

    def set_font_size(self, points: float | None) -> None:
        self._font_size = points
        self._restyle()

    def select(self, selection: Selection | None) -> None:
        self.selection = selection
        self.update()

    def reveal(self, span: Span) -> None:
        """Select it, and scroll it to the middle."""
        self.selection = Selection("cell", span, span)
        self._hold(span.start.row - self.grid.lines // 2)

    def scroll_by(self, rows: int) -> None:
        self._hold(self.top + rows)

    def scroll_to_end(self) -> None:
        if self._held is not None:
            self._hold(self.grid.history.end)

    def _scrolled(self, value: int) -> None:
        self._hold(self.grid.history.end if value == self.bar.maximum() else self.grid.numbers.start + value)

    def _hold(self, top: int) -> None:
        self._held = top if top < self.grid.history.end and not self.grid.alternate else None
        self._refresh()

    def _restyle(self) -> None:
        colours = self._theme.colours
        named = palette.DARK if colours is DARK else palette.LIGHT
        self.grid.palette = named._replace(ink=int(colours.text[1:], 16), paper=int(colours.page[1:], 16))
        font = QFont(self._theme.monospace)
        font.setPointSizeF(self._font_size or font.pointSizeF())
        self.cells = CellPainter(font, self.grid.palette, QColor(colours.accent))
        self._fit()
        self.update()

    def _fit(self) -> None:
        lines, columns = self.cells.cell_at(QPoint(self.width() - _BAR_WIDTH, self.height()))
        # A widget that has never been laid out has a size that means nothing.
        if self.isVisible() and (columns, lines) != (self.grid.columns, self.grid.lines):
            self.selection = None
            self.shell.resize(max(columns, 2), max(lines, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bar.setGeometry(self.width() - _BAR_WIDTH, 0, _BAR_WIDTH, self.height())
        self._fit()

    def showEvent(self, event: QEvent) -> None:
        self._fit()

    def _schedule(self) -> None:
        wait = _LATEST_FRAME_MS if self._unpainted or self.grid.has(Mode.SYNCHRONISED) else _FRAME_MS
        if not self._frame.isActive() or self._frame.interval() > wait:
            self._frame.start(wait)

    def _refresh(self) -> None:
        if self._alternate != self.grid.alternate:
            self._alternate, self.selection, self._held = self.grid.alternate, None, None
        self.bar.blockSignals(True)
        self.bar.setRange(0, len(self.grid.numbers) - self.grid.lines)
        self.bar.setPageStep(self.grid.lines)
        self.bar.setValue(self.top - self.grid.numbers.start)
        self.bar.blockSignals(False)
        self.bar.setVisible(self.bar.maximum() > 0)
        self.update()
        self.refreshed.emit()

    def _strip(self, line: int) -> QRect:
        return QRect(0, self.cells.area(line, 0).y(), self.width(), self.cells.height)

    def paintEvent(self, event: QPaintEvent) -> None:
        """A screen with a colour for every cell takes several turns of the event loop, each row in its turn."""
        colours = self.grid.palette
        if self.grid.has(Mode.REVERSE_VIDEO):
            colours = colours._replace(ink=colours.paper, paper=colours.ink)
        self.cells.palette, paper = colours, QColor(colours.paper)
        first = self._unpainted[0] if self._unpainted else 0
        order = sorted(range(self.grid.lines), key=lambda line: line < first)
        lines = [line for line in order if event.region().intersects(self._strip(line))]
        owed = [line for line in self._unpainted if line not in lines]
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), self._strip(0).y(), paper)
            painter.fillRect(0, self._strip(self.grid.lines).y(), self.width(), self.height(), paper)
            drawings, deadline = 0, time.perf_counter() + _PAINT_SECONDS
            while lines and (drawings < _PAINT_DRAWINGS or time.perf_counter() < deadline):
                painter.fillRect(self._strip(lines[0]), paper)
                drawings += self._paint_line(painter, lines.pop(0))
        if lines:
            QTimer.singleShot(0, self, self._paint_the_rest)
        self._unpainted = lines + owed

    def _paint_the_rest(self) -> None:
        self.update(sum(map(self._strip, self._unpainted), QRegion()))

    def _paint_line(self, painter: QPainter, line: int) -> int:
        number, columns = self.top + line, self.grid.columns
        row = self.grid.row(number)
        selected = self.selection.span.columns_in(number, columns) if self.selection else range(0)
        drawings = self.cells.paint_row(painter, line, row, selected)
        if self.underlined and (linked := self.underlined.columns_in(number, columns)):
            area = self.cells.area(line, linked.start, len(linked))
            self.cells.underline(painter, area, QColor(self._theme.colours.accent))
        if line == self._cursor_line:
            if self.composing:
                self.cells.paint_composing(painter, line, self.grid.column, self.composing)
            elif self.grid.has(Mode.CURSOR_SHOWN):
                shape = self.grid.cursor_shape if self.hasFocus() else None
                self.cells.paint_cursor(painter, line, self.grid.column, row, shape)
        return drawings
