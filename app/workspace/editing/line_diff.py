"""Which lines differ between two texts, in a time that grows with their length and no faster."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

# difflib's time is at least quadratic, so it sees only stretches of up to this many lines.
_EXACT_LINES = 150
_ANCHOR_LINES = 3
_STRIDE = 256
_CONTEXT = 3


class Hunk(NamedTuple):
    """The old lines from `start` up to `end` became the new ones from `new_start` up to `new_end`."""

    start: int
    end: int
    new_start: int
    new_end: int


def changed_lines(old: list[str], new: list[str]) -> list[Hunk]:
    """In order. They always turn `old` into `new`, though for long texts they may not be the fewest."""
    hunks: list[Hunk] = []
    start = new_start = 0
    while True:
        same = _shared(old, start, new, new_start)
        start, new_start = start + same, new_start + same
        if start == len(old) and new_start == len(new):
            return hunks
        end, new_end = _next_agreement(old, start, new, new_start)
        hunks += _refined(old, new, Hunk(start, end, new_start, new_end))
        start, new_start = end, new_end


def as_diff(old: list[str], new: list[str], hunks: list[Hunk]) -> str:
    """For reading, with a few unchanged lines around each change."""
    lines: list[str] = []
    shown = 0
    for hunk, following in zip(hunks, [*(later.start for later in hunks[1:]), len(old)], strict=False):
        first = max(hunk.start - _CONTEXT, shown)
        if first > shown or not lines:
            lines.append(f"@@ line {hunk.new_start - (hunk.start - first) + 1} @@")
        shown = min(hunk.end + _CONTEXT, following)
        lines += [f" {line}" for line in old[first : hunk.start]]
        lines += [f"-{line}" for line in old[hunk.start : hunk.end]]
        lines += [f"+{line}" for line in new[hunk.new_start : hunk.new_end]]
        lines += [f" {line}" for line in old[hunk.end : shown]]
    return "\n".join(lines)


def _shared(old: list[str], start: int, new: list[str], new_start: int) -> int:
    count, most = 0, min(len(old) - start, len(new) - new_start)
    for step in (_STRIDE, 1):
        while count + step <= most:
            here, there = start + count, new_start + count
            if old[here : here + step] != new[there : there + step]:
                break
            count += step
    return count


def _next_agreement(old: list[str], start: int, new: list[str], new_start: int) -> tuple[int, int]:
    """The nearest places from which both go on alike for a few lines, or else their ends."""
    in_old: dict[tuple[str, ...], int] = {}
    in_new: dict[tuple[str, ...], int] = {}
    for distance in range(max(len(old) - start, len(new) - new_start) - _ANCHOR_LINES + 1):
        here, there = start + distance, new_start + distance
        ours, theirs = tuple(old[here : here + _ANCHOR_LINES]), tuple(new[there : there + _ANCHOR_LINES])
        in_old.setdefault(ours, here)
        in_new.setdefault(theirs, there)
        if len(ours) == _ANCHOR_LINES and ours in in_new:
            return here, in_new[ours]
        if len(theirs) == _ANCHOR_LINES and theirs in in_old:
            return in_old[theirs], there
    return len(old), len(new)


def _refined(old: list[str], new: list[str], rough: Hunk) -> Iterator[Hunk]:
    start, end, new_start, new_end = rough
    while start < end and new_start < new_end and old[end - 1] == new[new_end - 1]:
        end, new_end = end - 1, new_end - 1
    sizes = end - start, new_end - new_start
    if not min(sizes) or sizes == (1, 1) or sizes[0] * sizes[1] > _EXACT_LINES**2:
        yield Hunk(start, end, new_start, new_end)
        return
    matcher = SequenceMatcher(None, old[start:end], new[new_start:new_end], autojunk=False)
    for tag, first, last, new_first, new_last in matcher.get_opcodes():
        if tag != "equal":
            yield Hunk(start + first, start + last, new_start + new_first, new_start + new_last)
