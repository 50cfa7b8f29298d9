"""The rows that have left the top of the screen."""

from collections import deque

from app.ui.terminal.emulator.rows import PackedRow, Row, rewrapped

_BATCH = 50


class History:
    """Rows are numbered from `start` up to `end`, the top of the screen. Scrolling changes no row's number.

    After a change of width they are broken anew a few at a time, newest first, so that nobody waits.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.end = 0
        self._columns = 0
        self._unfitted: deque[PackedRow] = deque()
        self._fitted: deque[PackedRow] = deque()

    def __len__(self) -> int:
        return len(self._unfitted) + len(self._fitted)

    @property
    def start(self) -> int:
        return self.end - len(self)

    @property
    def fitted(self) -> bool:
        return not self._unfitted

    def row(self, number: int) -> Row:
        index = number - self.end
        fitted = len(self._fitted)
        return (self._fitted[index] if -index <= fitted else self._unfitted[index + fitted]).unpacked()

    def push(self, row: Row) -> None:
        self._fitted.append(PackedRow.of(row))
        self.end += 1
        self.trim()

    def pop(self) -> Row:
        if not self._fitted:
            self.fit_some()
        self.end -= 1
        return self._fitted.pop().unpacked()

    def trim(self) -> None:
        while len(self._unfitted) + len(self._fitted) > self.limit:
            (self._unfitted or self._fitted).popleft()

    def clear(self) -> None:
        self._unfitted.clear()
        self._fitted.clear()

    def set_width(self, columns: int) -> None:
        self._columns = columns
        self._unfitted += self._fitted
        self._fitted.clear()

    def fit_some(self) -> None:
        old = self._unfitted
        batch: list[Row] = []
        # Whole lines, unless one is endless.
        while old and len(batch) < (4 * _BATCH if old[-1].wrapped else _BATCH):
            batch.append(old.pop().unpacked())
        self._fitted.extendleft(map(PackedRow.of, reversed(rewrapped(batch[::-1], self._columns))))

    def refit(self, rows: list[Row], cursor: int, columns: int, lines: int, *, refill: bool) -> int:
        """Give the screen's `rows` another size in place, and return the row that the cursor is then in.

        The cursor's own line is only cropped, because a shell draws that again by its old shape.
        With `refill`, a screen that was full stays full by taking rows back.
        """
        full = cursor == len(rows) - 1
        while len(rows) - 1 > cursor and not rows[-1].text.strip():
            rows.pop()
        first = cursor
        while first and rows[first - 1].wrapped:
            first -= 1
        above, rest = rows[:first], rows[first:]
        while above and len(above) < 4 * _BATCH and self and self.row(self.end - 1).wrapped:
            above.insert(0, self.pop())
        if columns != self._columns:
            self.set_width(columns)
        for row in rest:
            row.crop(columns)
        rows[:] = rewrapped(above, columns) + rest
        cursor += len(rows) - len(rest) - first
        while len(rows) > lines and cursor:
            self.push(rows.pop(0))
            cursor -= 1
        while refill and full and len(rows) < lines and self:
            rows.insert(0, self.pop())
            cursor += 1
        rows[lines:] = [Row() for _ in range(lines - len(rows))]
        return cursor
