"""Lines too long to lay out without a stall, as minified files have."""

from itertools import accumulate
from typing import NamedTuple

_SCREEN_LINES = 60
_MOST_ON_A_SCREEN = 50_000  # characters
_WIDTH = 160


def too_long(text: str) -> bool:
    totals = [0, *accumulate(map(len, text.split("\n")))]
    earlier = [0] * _SCREEN_LINES + totals
    return any(total - before > _MOST_ON_A_SCREEN for total, before in zip(totals, earlier, strict=False))


class Folded(NamedTuple):
    """A text with its long lines broken."""

    text: str
    starts: list[int]
    """For each line, the number of its first piece."""

    @classmethod
    def of(cls, text: str) -> "Folded":
        pieces: list[str] = []
        starts = []
        for line in text.split("\n"):
            starts.append(len(pieces))
            pieces += [line[start : start + _WIDTH] for start in range(0, len(line) or 1, _WIDTH)]
        return cls("\n".join(pieces), starts)


def folded_place(starts: list[int], line: int, column: int) -> tuple[int, int]:
    return starts[min(line, len(starts) - 1)] + column // _WIDTH, column % _WIDTH
