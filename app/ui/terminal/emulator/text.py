"""The screen and its history as text: places in it, words, lines and selections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from app.ui.terminal.emulator.grid import Grid

Unit = Literal["cell", "word", "line"]

# A line without end is looked at only this far each way.
_ROWS_AROUND = 20
_WORD = re.compile(r"""[^\s()\[\]{}<>'"`,;|│]+|\s+|.""")


class Point(NamedTuple):
    row: int
    """As `Grid.row` numbers them."""
    column: int


class Span(NamedTuple):
    start: Point
    end: Point
    """Just past the last cell."""

    def columns_in(self, row: int, width: int) -> range:
        if not self.start.row <= row <= self.end.row:
            return range(0)
        return range(
            self.start.column if row == self.start.row else 0,
            self.end.column if row == self.end.row else width,
        )

    def holds(self, point: Point) -> bool:
        return self.start <= point < self.end


class Line:
    """The line that a row is part of, joined across its wraps."""

    def __init__(self, grid: Grid, row: int) -> None:
        first = last = row
        while row - first < _ROWS_AROUND and grid.row(first - 1).wrapped:
            first -= 1
        while last - row < _ROWS_AROUND and grid.row(last).wrapped:
            last += 1
        self.whole = Span(Point(first, 0), Point(last, grid.columns))
        self._rows = {number: grid.row(number) for number in range(first, last + 1)}
        self.text = "".join(each.text for each in self._rows.values())

    @cached_property
    def _points(self) -> list[Point]:
        """One for each character of `text`, and one for its end."""
        points = [
            Point(number, column)
            for number, row in self._rows.items()
            for column, cell in enumerate(row.cells)
            for _ in cell
        ]
        last = self.whole.end.row
        return [*points, Point(last, len(self._rows[last].cells))]

    def span(self, start: int, end: int) -> Span:
        """Where that part of `text` is."""
        return Span(self._points[start], self._points[end])

    def word_at(self, point: Point) -> Span:
        words = (self.span(*word.span()) for word in _WORD.finditer(self.text))
        return next((word for word in words if word.holds(point)), Span(point, point))


@dataclass
class Selection:
    """It grows from its anchor by whole units."""

    unit: Unit
    anchor: Span
    span: Span

    @classmethod
    def at(cls, grid: Grid, point: Point, unit: Unit) -> "Selection":
        anchor = _unit_at(grid, point, unit)
        return cls(unit, anchor, anchor)

    def extend(self, grid: Grid, point: Point) -> None:
        head = _unit_at(grid, point, self.unit)
        self.span = Span(min(self.anchor.start, head.start), max(self.anchor.end, head.end))


def _unit_at(grid: Grid, point: Point, unit: Unit) -> Span:
    if unit == "cell":
        halves = grid.row(point.row).cells[point.column : point.column + 1] == [""]
        point = Point(point.row, point.column - halves)
        return Span(point, point)
    line = Line(grid, point.row)
    return line.whole if unit == "line" else line.word_at(point)


def pieces_of(grid: Grid, span: Span) -> Iterator[str]:
    """The text of each row, with a line end where its line ends. The screen may change in between."""
    for number in range(max(span.start.row, grid.numbers.start), span.end.row + 1):
        row = grid.row(number)
        columns = span.columns_in(number, len(row.cells))
        text = "".join(row.cells[columns.start : columns.stop])
        if not row.wrapped and not "".join(row.cells[columns.stop :]).strip(" "):
            text = text.rstrip(" ")
        yield text if row.wrapped or number == span.end.row else text + "\n"
