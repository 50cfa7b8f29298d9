"""Puts runs of text back into lines and blocks, so that windows side by side are not read across."""

import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

# Whether an upright line or a change of background crosses that row of pixels, between those columns.
Parted = Callable[[int, int, int], bool]

# In characters. With nothing drawn between them, text that starts this far along is another column,
# if it is long or stands far off.
_COLUMN = 40
_GUTTER = 4
_LONG = 20
_DEEPEST_STEP = 16
# In heights of a line.
_LARGEST_LEAP = 3.2
_SAME_SHADE = 20


@dataclass(frozen=True)
class Fragment:
    text: str
    left: int
    top: int
    right: int
    bottom: int
    shade: int = 0
    """Of its background, from 0 to 255."""

    @property
    def middle(self) -> int:
        return (self.top + self.bottom) // 2

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def letter_width(self) -> float:
        return max(1, (self.right - self.left) / len(self.text))


Row = list[Fragment]
Block = list[Row]


def arrange(fragments: Sequence[Fragment], parted: Parted) -> list[str]:
    """Each block's text, with its indentation, gaps and empty lines."""
    return [_written(block) for block in _in_order(_blocks(_rows(fragments, parted)))]


def _rows(fragments: Sequence[Fragment], parted: Parted) -> list[Row]:
    rows: list[Row] = []
    for fragment in sorted(fragments, key=lambda each: each.left):
        level = (row for row in rows if _level(row[-1], fragment))
        row = max(level, key=lambda row: row[-1].right, default=None)
        if row and _goes_on(row, fragment, parted):
            row.append(fragment)
        else:
            rows.append([fragment])
    return sorted(rows, key=lambda row: row[0].middle)


def _level(one: Fragment, other: Fragment) -> bool:
    return abs(one.middle - other.middle) < 0.4 * min(one.height, other.height)


def _goes_on(row: Row, fragment: Fragment, parted: Parted) -> bool:
    last, letter = row[-1], _letter_width([*row, fragment])
    gap, along = (fragment.left - last.right) / letter, (fragment.left - row[0].left) / letter
    # What stands between a line's number and its code is a guide to the indentation.
    if len(row) == 1 and last.text.isdigit():
        return gap < _COLUMN
    if parted(fragment.middle, last.right, fragment.left):
        return False
    return not (along >= _COLUMN and gap >= _GUTTER and max(gap, len(fragment.text)) >= _LONG)


def _blocks(rows: Sequence[Row]) -> list[Block]:
    blocks: list[Block] = []
    for row in rows:
        above = (block for block in blocks if _follows(block, row))
        if block := min(above, key=lambda block: abs(block[-1][0].left - row[0].left), default=None):
            block.append(row)
        else:
            blocks.append([row])
    return blocks


def _follows(block: Block, row: Row) -> bool:
    last, first = block[-1][0], row[0]
    if _level(last, first) or first.middle - last.middle > _LARGEST_LEAP * max(first.height, last.height):
        return False
    # A highlighted line has a shade of its own too, but follows at once.
    if abs(first.shade - last.shade) > _SAME_SHADE and first.top > last.bottom:
        return False
    step = min(abs(first.left - earlier[0].left) for earlier in block[-8:])
    return step <= _DEEPEST_STEP * _letter_width([*block[-1], *row])


def _in_order(blocks: list[Block]) -> list[Block]:
    """Columns from left to right, wherever a gutter runs all the way down; otherwise from the top."""
    if len(blocks) < 2:
        return blocks
    if len(columns := list(_apart(blocks, lambda each: (each.left, each.right)))) > 1:
        return [block for column in columns for block in _in_order(column)]
    bands = list(_apart(blocks, lambda each: (each.middle, each.middle + 1)))
    if len(bands) > 1:
        return [block for band in bands for block in _in_order(band)]
    return bands[0]


def _apart(blocks: list[Block], reach: Callable[[Fragment], tuple[int, int]]) -> Iterator[list[Block]]:
    """Groups that do not overlap along one axis."""
    spans = [[edge for row in block for each in row for edge in reach(each)] for block in blocks]
    group: list[Block] = []
    end = 0
    for span, block in sorted(zip(spans, blocks, strict=True), key=lambda pair: min(pair[0])):
        if group and min(span) >= end:
            yield group
            group = []
        group.append(block)
        end = max(end, *span)
    yield group


def _letter_width(fragments: Sequence[Fragment]) -> float:
    return max(fragments, key=lambda each: len(each.text)).letter_width


def _written(block: Block) -> str:
    letter = _letter_width([each for row in block for each in row])
    margin = min(row[0].left for row in block)
    leaps = [below[0].middle - above[0].middle for above, below in pairwise(block)]
    pitch = min(statistics.median_low(leaps or [0]), 1.3 * statistics.median(row[0].height for row in block))
    lines = []
    for leap, row in zip([0, *leaps], block, strict=True):
        if leap > 1.6 * pitch:
            lines.append("")
        line = " " * round((row[0].left - margin) / letter) + row[0].text
        for before, fragment in pairwise(row):
            line += " " * max(1, round((fragment.left - before.right) / letter - 0.25)) + fragment.text
        lines.append(line)
    return "\n".join(lines)
