"""The cells of a screen, and what writes, erases and scrolls them."""

from itertools import groupby
from typing import Any

import pyte
from pyte import modes
from pyte.screens import Margins

from app.ui.terminal.emulator.history import History
from app.ui.terminal.emulator.rows import Row, width_of
from app.ui.terminal.emulator.style import PLAIN, erased, restyled


class Grid(pyte.Screen):
    """pyte's screen, with `rows` in place of its `buffer`, which takes an object for every cell.

    As in pyte, the cursor stands one past the last column while a wrap is pending.
    """

    def __init__(self, columns: int, lines: int, history: History) -> None:
        self.history = history
        history.set_width(columns)
        super().__init__(columns, lines)

    def reset(self) -> None:
        super().reset()
        self.rows = self.main_rows = [Row() for _ in range(self.lines)]
        self.style = PLAIN
        # The tables of `str.translate`. An empty one changes nothing.
        self.g0_charset = self.g1_charset = ""
        self._last_drawn = ""

    @property
    def display(self) -> list[str]:
        return [row.text.rstrip(" ") for row in self.rows]

    @property
    def alternate(self) -> bool:
        return self.rows is not self.main_rows

    @property
    def column(self) -> int:
        """The column that the cursor shows in."""
        return min(self.cursor.x, self.columns - 1)

    @property
    def region(self) -> tuple[int, int]:
        return self.margins or (0, self.lines - 1)

    @property
    def numbers(self) -> range:
        """Of all the rows that can be shown now: those of the history, then the screen's."""
        top = self.history.end
        return range(top if self.alternate else self.history.start, top + self.lines)

    def row(self, number: int) -> Row:
        """A row that is gone reads as empty."""
        if number not in self.numbers:
            return Row()
        index = number - self.history.end
        return self.rows[index] if index >= 0 else self.history.row(number)

    def draw(self, data: str) -> None:
        if table := self.g1_charset if self.charset else self.g0_charset:
            data = data.translate(table)
        if data.isascii():
            self._draw_narrow(data)
            return
        for width, characters in groupby(data, width_of):
            if width == 1:
                self._draw_narrow("".join(characters))
                continue
            for character in characters:
                if width:
                    self._make_room(2)
                    self._put((character, ""))
                else:
                    self.rows[self.cursor.y].mark(max(self.cursor.x - 1, 0), character)

    def _draw_narrow(self, text: str) -> None:
        while text:
            self._make_room(1)
            room = self.columns - self.cursor.x
            self._put(text[:room])
            text = text[room:]

    def _make_room(self, width: int) -> None:
        if self.cursor.x + width <= self.columns:
            return
        if modes.DECAWM in self.mode:
            self.rows[self.cursor.y].wrapped = True
            self.next_line()
        else:
            self.cursor.x = self.columns - width

    def _put(self, cells: str | tuple[str, str]) -> None:
        if modes.IRM in self.mode:
            self.insert_characters(len(cells))
        self.rows[self.cursor.y].put(self.cursor.x, cells, self.style)
        self.cursor.x += len(cells)
        self._last_drawn = cells[-1] or cells[0]

    def repeat(self, count: int = 0) -> None:
        if self._last_drawn:
            self.draw(self._last_drawn * min(count or 1, self.lines * self.columns))

    def restyle(self, parameters: str) -> None:
        self.style = restyled(self.style, parameters)

    def alignment_display(self) -> None:
        self.rows[:] = [Row(["E"] * self.columns, [PLAIN] * self.columns) for _ in self.rows]

    def index(self) -> None:
        self.cursor.x = self.column
        if self.cursor.y == self.region[1]:
            self.scroll_up()
        elif self.cursor.y < self.lines - 1:
            self.cursor.y += 1

    def reverse_index(self) -> None:
        self.cursor.x = self.column
        if self.cursor.y == self.region[0]:
            self.scroll_down()
        elif self.cursor.y:
            self.cursor.y -= 1

    def next_line(self) -> None:
        self.index()
        self.carriage_return()

    def scroll_up(self, count: int = 0) -> None:
        top = self.region[0]
        for row in self._pull_up(top, count or 1):
            if top == 0 and not self.alternate:
                self.history.push(row)

    def scroll_down(self, count: int = 0) -> None:
        self._push_down(self.region[0], count or 1)

    def insert_lines(self, count: int | None = None) -> None:
        if self.region[0] <= self.cursor.y <= self.region[1]:
            self._push_down(self.cursor.y, count or 1)
            self.carriage_return()

    def delete_lines(self, count: int | None = None) -> None:
        if self.region[0] <= self.cursor.y <= self.region[1]:
            self._pull_up(self.cursor.y, count or 1)
            self.carriage_return()

    def _pull_up(self, top: int, count: int) -> list[Row]:
        end = self.region[1] + 1
        gone = self.rows[top : min(top + count, end)]
        self.rows[end:end] = [self._blank_row() for _ in gone]
        del self.rows[top : top + len(gone)]
        return gone

    def _push_down(self, top: int, count: int) -> None:
        end = self.region[1] + 1
        count = min(count, end - top)
        del self.rows[end - count : end]
        self.rows[top:top] = [self._blank_row() for _ in range(count)]

    def _blank_row(self) -> Row:
        style = erased(self.style)
        return Row() if style is PLAIN else Row([" "] * self.columns, [style] * self.columns)

    def insert_characters(self, count: int | None = None) -> None:
        self.ensure_hbounds()
        row = self.rows[self.cursor.y]
        row.insert(self.cursor.x, min(count or 1, self.columns), erased(self.style))
        row.crop(self.columns)

    def delete_characters(self, count: int | None = None) -> None:
        self.ensure_hbounds()
        count = min(count or 1, self.columns - self.cursor.x)
        row = self.rows[self.cursor.y]
        row.delete(self.cursor.x, self.cursor.x + count)
        row.erase(self.columns - count, self.columns, erased(self.style))

    def erase_characters(self, count: int | None = None) -> None:
        self.ensure_hbounds()
        end = min(self.cursor.x + (count or 1), self.columns)
        self.rows[self.cursor.y].erase(self.cursor.x, end, erased(self.style))

    def erase_in_line(self, how: int = 0, private: bool = False) -> None:
        row, style = self.rows[self.cursor.y], erased(self.style)
        if how == 0 and self.cursor.x < self.columns:
            row.erase(self.cursor.x, self.columns, style)
            row.wrapped = False
        elif how == 1:
            row.erase(0, self.column + 1, style)
        elif how == 2:
            self.rows[self.cursor.y] = self._blank_row()

    def erase_in_display(self, how: int = 0, *args: Any, **kwargs: Any) -> None:
        if how == 3:
            self.history.clear()
        elif how < 3:
            for y in (range(self.cursor.y + 1, self.lines), range(self.cursor.y), range(self.lines))[how]:
                self.rows[y] = self._blank_row()
            self.erase_in_line(how)

    def set_margins(self, top: int | None = None, bottom: int | None = None) -> None:
        first, last = (top or 1) - 1, min(bottom or self.lines, self.lines) - 1
        if first < last:
            self.margins = Margins(first, last)
            self.cursor_position()

    def cursor_position(self, line: int | None = None, column: int | None = None) -> None:
        self.cursor_to_line(line)
        self.cursor_to_column(column)

    def cursor_to_line(self, line: int | None = None) -> None:
        self.cursor.y = (line or 1) - 1 + (self.region[0] if modes.DECOM in self.mode else 0)
        self.ensure_vbounds()
        self.ensure_hbounds()

    # A margin stops the cursor only from the inside.
    def cursor_up(self, count: int | None = None) -> None:
        top = self.region[0]
        self.cursor.y = max(self.cursor.y - (count or 1), top if self.cursor.y >= top else 0)
        self.ensure_hbounds()

    def cursor_down(self, count: int | None = None) -> None:
        bottom = self.region[1]
        self.cursor.y = min(
            self.cursor.y + (count or 1), bottom if self.cursor.y <= bottom else self.lines - 1
        )
        self.ensure_hbounds()

    def tab(self, count: int = 0) -> None:
        if self.cursor.x < self.columns:
            stops = sorted(stop for stop in {*self.tabstops, self.columns} if stop > self.cursor.x)
            self.cursor.x = stops[: count or 1][-1]
            self.ensure_hbounds()

    def tab_back(self, count: int = 0) -> None:
        stops = [0, *sorted(stop for stop in self.tabstops if stop < self.column)]
        self.cursor.x = stops[-(count or 1) :][0]
