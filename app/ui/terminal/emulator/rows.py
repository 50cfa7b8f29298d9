"""One row of cells, and its compact form for the scrollback."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from wcwidth import wcwidth

from app.ui.terminal.emulator.style import PLAIN, Style

_LONGEST_CELL = 16
_SEPARATOR = "\0"


@lru_cache(maxsize=4096)
def width_of(character: str) -> int:
    """In cells, as the C library counts them: the shell places its cursor by that."""
    if is_flag_half(character) or unicodedata.category(character) == "Mc":
        return 1
    return max(wcwidth(character), 0)


def is_flag_half(cell: str) -> bool:
    return "\U0001f1e6" <= cell <= "\U0001f1ff"


@dataclass(slots=True)
class Row:
    """A cell holds a character with its marks. The second cell of a wide character is empty.

    The plain blanks at the end of a row may be missing.
    """

    cells: list[str] = field(default_factory=list)
    styles: list[Style] = field(default_factory=list)
    wrapped: bool = False
    """Whether its line goes on in the next row."""

    @property
    def text(self) -> str:
        return "".join(self.cells)

    def runs(self) -> Iterator[tuple[Style, int]]:
        """Each style in turn, with the number of cells that have it."""
        return ((style, len(list(same))) for style, same in groupby(self.styles))

    def put(self, start: int, cells: Sequence[str], style: Style) -> None:
        end = start + len(cells)
        if start != len(self.cells):
            self._pad(start)
            self._part(start)
            self._part(end)
        self.cells[start:end] = cells
        self.styles[start:end] = [style] * len(cells)

    def mark(self, column: int, mark: str) -> None:
        """Add a character that has no width of its own."""
        self._pad(column + 1)
        if not self.cells[column]:
            column -= 1
        if len(self.cells[column]) < _LONGEST_CELL:
            self.cells[column] += mark

    def erase(self, start: int, end: int, style: Style) -> None:
        if style is PLAIN and end >= len(self.cells):
            self.crop(start)
        else:
            self.put(start, " " * (end - start), style)

    def insert(self, start: int, count: int, style: Style) -> None:
        self._pad(start)
        self._part(start)
        self.cells[start:start] = " " * count
        self.styles[start:start] = [style] * count

    def delete(self, start: int, end: int) -> None:
        self._part(start)
        self._part(end)
        del self.cells[start:end], self.styles[start:end]

    def crop(self, columns: int) -> None:
        self.delete(columns, len(self.cells))

    def _pad(self, length: int) -> None:
        missing = length - len(self.cells)
        self.cells += " " * missing
        self.styles += [PLAIN] * missing

    def _part(self, column: int) -> None:
        """Blank a wide character that a cut before this column would halve."""
        if column < len(self.cells) and not self.cells[column]:
            self.cells[column - 1 : column + 1] = "  "


class PackedRow(NamedTuple):
    text: str
    """One character a cell, or else the cells with a separator after each."""
    runs: tuple[tuple[Style, int], ...]
    """Empty if all is plain."""
    wrapped: bool

    @classmethod
    def of(cls, row: Row) -> "PackedRow":
        text = row.text
        if not text.isascii() and (len(text) != len(row.cells) or "" in row.cells):
            text = _SEPARATOR.join(row.cells) + _SEPARATOR
        plain = row.styles.count(PLAIN) == len(row.styles)
        return cls(text, () if plain else tuple(row.runs()), row.wrapped)

    def unpacked(self) -> Row:
        cells = self.text.split(_SEPARATOR)[:-1] or list(self.text)
        styles: list[Style] = []
        for style, count in self.runs or [(PLAIN, len(cells))]:
            styles += [style] * count
        return Row(cells, styles, self.wrapped)


def rewrapped(rows: Sequence[Row], columns: int) -> list[Row]:
    """The same lines, broken for another width."""
    result: list[Row] = []
    line = Row()
    for row in rows:
        line.cells += row.cells
        line.styles += row.styles
        line.wrapped = row.wrapped
        if not row.wrapped or row is rows[-1]:
            result += _broken(line, columns)
            line = Row()
    return result


def _broken(line: Row, columns: int) -> Iterator[Row]:
    cells, styles, start = line.cells, line.styles, 0
    # Blanks that only filled the old width must not become rows.
    length = len(cells)
    while not line.wrapped and length > columns and cells[length - 1] == " ":
        length -= 1
    while length - start > columns:
        end = start + columns - (not cells[start + columns])
        yield Row(cells[start:end], styles[start:end], wrapped=True)
        start = end
    yield Row(cells[start:length], styles[start:length], line.wrapped)
