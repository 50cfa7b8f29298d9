"""How a file is indented."""

from collections import Counter
from typing import NamedTuple

_SAMPLE = 100_000  # characters


class Indentation(NamedTuple):
    tabs: bool
    width: int

    @property
    def unit(self) -> str:
        return "\t" if self.tabs else " " * self.width

    def __str__(self) -> str:
        return "Tabs" if self.tabs else f"Spaces: {self.width}"


def leading(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def habit_of(text: str, usual: Indentation) -> Indentation:
    """The commonest step from one line to a deeper one, or `usual` if no line is indented."""
    steps: Counter[int] = Counter()
    tabbed = spaced = before = 0
    for line in text[:_SAMPLE].split("\n"):
        margin = leading(line)
        # The stars of a block comment stand one space in, whatever the habit.
        if margin == line or line[len(margin)] == "*":
            continue
        if margin.startswith("\t"):
            tabbed += 1
            continue
        spaced += bool(margin)
        if 2 <= len(margin) - before <= 8:
            steps[len(margin) - before] += 1
        before = len(margin)
    if tabbed > spaced:
        return Indentation(True, usual.width)
    return Indentation(False, steps.most_common(1)[0][0]) if steps else usual
