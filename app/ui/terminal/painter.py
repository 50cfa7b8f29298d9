"""Draws rows of cells."""

import math
from collections.abc import Iterator
from itertools import groupby

from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from app.ui.terminal.boxes import rectangles
from app.ui.terminal.emulator.palette import Palette
from app.ui.terminal.emulator.rows import Row, is_flag_half
from app.ui.terminal.emulator.screen import CursorShape
from app.ui.terminal.emulator.style import DEFAULT, PLAIN, Style

_MARGIN = QPoint(12, 4)
_DASHES = {4: Qt.PenStyle.DotLine, 5: Qt.PenStyle.DashLine}


class CellPainter:
    """Cells are whole pixels in size. A run of ASCII is one drawing, and anything else is placed by itself."""

    def __init__(self, font: QFont, palette: Palette, accent: QColor) -> None:
        self.palette = palette
        # See-through, so that selected text stays readable on whatever colour it has.
        self._selection = QColor(accent.red(), accent.green(), accent.blue(), 80)
        metrics = QFontMetricsF(font)
        self.width = max(round(metrics.horizontalAdvance("M")), 1)
        self.height = math.ceil(metrics.height()) + 1
        self._baseline = round(metrics.ascent() + (self.height - metrics.height()) / 2)
        self._fonts = {
            (bold, italic): self._spaced(font, bold, italic)
            for bold in (False, True)
            for italic in (False, True)
        }

    def _spaced(self, plain: QFont, bold: bool, italic: bool) -> QFont:
        font = QFont(plain)
        font.setBold(bold)
        font.setItalic(italic)
        font.setKerning(False)
        spacing = self.width - QFontMetricsF(font).horizontalAdvance("M")
        font.setLetterSpacing(QFont.SpacingType.AbsoluteSpacing, spacing)
        return font

    def area(self, line: int, column: int, cells: int = 1) -> QRect:
        corner = _MARGIN + QPoint(column * self.width, line * self.height)
        return QRect(corner.x(), corner.y(), cells * self.width, self.height)

    def cell_at(self, position: QPoint) -> tuple[int, int]:
        """Line and column, which may be outside the screen."""
        inside = position - _MARGIN
        return inside.y() // self.height, inside.x() // self.width

    def paint_row(self, painter: QPainter, line: int, row: Row, selected: range) -> int:
        """The paper is there already. Returns the number of drawings, as a measure of the work."""
        runs, start = [], 0
        for style, count in row.runs():
            ink, paper = self.palette.colours_of(style)
            area = self.area(line, start, count)
            if paper != self.palette.paper:
                painter.fillRect(area, QColor(paper))
            runs.append((area, row.cells[start : start + count], style, ink))
            start += count
        if selected:
            painter.fillRect(self.area(line, selected.start, len(selected)), self._selection)
        return sum(self._write(painter, *run) for run in runs)

    def paint_cursor(
        self, painter: QPainter, line: int, column: int, row: Row, shape: CursorShape | None
    ) -> None:
        """With no shape it is hollow."""
        cells = row.cells[column : column + (2 if row.cells[column + 1 : column + 2] == [""] else 1)] or [" "]
        area, colour = self.area(line, column, len(cells)), QColor(self.palette.ink)
        if shape is None:
            painter.setPen(colour)
            painter.drawRect(area.toRectF().adjusted(0.5, 0.5, -0.5, -0.5))
        elif shape == "bar":
            painter.fillRect(area.adjusted(0, 0, 2 - area.width(), 0), colour)
        elif shape == "underline":
            painter.fillRect(area.adjusted(0, self.height - 2, 0, 0), colour)
        else:
            painter.fillRect(area, colour)
            style = row.styles[column] if column < len(row.styles) else PLAIN
            self._write(painter, area, cells, style, self.palette.paper)

    def paint_composing(self, painter: QPainter, line: int, column: int, text: str) -> None:
        """What an input method has not yet committed."""
        painter.setFont(self._fonts[False, False])
        area = self.area(line, column)
        area.setWidth(painter.fontMetrics().horizontalAdvance(text))
        painter.fillRect(area, QColor(self.palette.paper))
        painter.setPen(QColor(self.palette.ink))
        painter.drawText(area.x(), area.y() + self._baseline, text)
        self.underline(painter, area, QColor(self.palette.ink))

    def underline(self, painter: QPainter, area: QRect, colour: QColor, kind: int = 1) -> None:
        y = min(area.y() + self._baseline + 2, area.bottom()) + 0.5
        painter.setPen(QPen(colour, 1, _DASHES.get(kind, Qt.PenStyle.SolidLine), Qt.PenCapStyle.FlatCap))
        left, right = area.x(), area.x() + area.width()
        if kind == 3:
            painter.drawPolyline([QPointF(x, y - x // 2 % 2 * 2 + 1) for x in range(left, right + 1, 2)])
            return
        for each in (y - 1, y + 1) if kind == 2 else (y,):
            painter.drawLine(QPointF(left, each), QPointF(right, each))

    def _write(self, painter: QPainter, area: QRect, cells: list[str], style: Style, ink: int) -> int:
        if style.hidden:
            return 1
        colour, drawings = QColor(ink), 1
        left, top = area.x(), area.y()
        for column, text in _pieces(cells):
            x = left + column * self.width
            if "\u2500" <= text[0] <= "\u259f" and (boxes := rectangles(text[0], self.width, self.height)):
                for box in boxes:
                    painter.fillRect(box.translated(x, top), colour)
            else:
                painter.setFont(self._fonts[style.bold, style.italic])
                painter.setPen(colour)
                painter.drawText(x, top + self._baseline, text)
            drawings += 1
        if style.struck:
            painter.fillRect(left, top + self.height // 2, area.width(), 1, colour)
        if style.underline or style.link:
            if style.underline_ink != DEFAULT:
                colour = QColor(self.palette.colour(style.underline_ink))
            self.underline(painter, area, colour, style.underline or 4)
        return drawings


def _pieces(cells: list[str]) -> Iterator[tuple[int, str]]:
    """What to draw, and in which column."""
    column = 0
    for simple, group in groupby(cells, lambda cell: len(cell) == 1 and cell < "\x7f"):
        same = list(group)
        if not simple:
            yield from _clusters(same, column)
        elif text := "".join(same).rstrip():
            yield column, text
        column += len(same)


def _clusters(cells: list[str], first: int) -> Iterator[tuple[int, str]]:
    """A flag, or an emoji with a skin tone or a joiner, has several cells and is one picture."""
    start, text = first, ""
    for column, cell in enumerate(cells, first):
        is_flag = len(text) == 1 and is_flag_half(text) and is_flag_half(cell)
        if not cell or is_flag or text.endswith("\u200d") or "\U0001f3fb" <= cell[0] <= "\U0001f3ff":
            text += cell
            continue
        if text:
            yield start, text
        start, text = column, cell
    if text:
        yield start, text
