"""Syntax colours and changed words for a diff's rows. It runs on a thread, once the plain rows are shown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from app.ui.highlight import Run, runs_by_line
from app.ui.qt_text import units
from app.ui.review.rows import Layout, Row, sides, text_of
from app.workspace.checkpoints.browsing import FileDiff

_WORD = re.compile(r"\w+|\s+|.")
_WORDS_AT_ONCE = 400
_WORDS_IN_ALL = 100_000
_LEAST_LIKENESS = 0.4
# In bytes. A larger file is coloured piece by piece, which can misread a piece that starts within a string.
_COLOURED_AT_ONCE = 100_000
_COLOURED_IN_ALL = 400_000
_PIECE_LINES = 100

Span = tuple[int, int]
"""Start and length, in UTF-16 units as Qt counts."""


@dataclass(frozen=True)
class Marks:
    """By row."""

    colours: dict[int, list[Run]] = field(default_factory=dict)
    words: dict[int, list[Span]] = field(default_factory=dict)


def mark(diff: FileDiff, layout: Layout) -> Marks:
    marks, room = Marks(), _WORDS_IN_ALL
    for block in layout.blocks:
        removed, added = ([n for n in block.rows if layout.rows[n].kind == k] for k in ("removed", "added"))
        line_by_line = len(removed) == len(added)
        for before, after in (
            zip(zip(removed), zip(added), strict=True) if line_by_line else [(removed, added)]
        ):
            if room > 0 and 0 < len(before) < _WORDS_AT_ONCE and 0 < len(after) < _WORDS_AT_ONCE:
                room -= _mark_words(layout.rows, before, after, marks.words)
    _colour(diff, layout, marks.colours)
    return marks


def _mark_words(
    rows: Sequence[Row], before: Sequence[int], after: Sequence[int], words: dict[int, list[Span]]
) -> int:
    """Returns how many words it looked at."""
    old, new = (
        [(n, word) for n in side for word in _WORD.finditer(rows[n].text)] for side in (before, after)
    )
    if max(len(old), len(new)) <= _WORDS_AT_ONCE:
        matcher = SequenceMatcher(None, [w[0] for _, w in old], [w[0] for _, w in new], autojunk=False)
        kept = [old[start + n][1][0] for start, _, size in matcher.get_matching_blocks() for n in range(size)]
        shorter = min(sum(len(word[0].strip()) for _, word in side) for side in (old, new))
        if sum(len(word.strip()) for word in kept) >= _LEAST_LIKENESS * shorter:
            for tag, start, end, new_start, new_end in matcher.get_opcodes():
                for row, word in (*old[start:end], *new[new_start:new_end]) if tag != "equal" else ():
                    words.setdefault(row, []).append((units(word.string[: word.start()]), units(word[0])))
    return len(old) + len(new)


def _colour(diff: FileDiff, layout: Layout, colours: dict[int, list[Run]]) -> None:
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(PurePosixPath(diff.path).name)
    if lexer is None or not lexer.aliases:
        return
    room = _COLOURED_IN_ALL
    for number, section in enumerate(diff.sections):
        own = [(n, layout.rows[n]) for block in layout.blocks if block.section == number for n in block.rows]
        removed = {row.old - 1: n for n, row in own if row.old and not row.new}
        others = {row.new - 1: n for n, row in own if row.new}
        for lines, wanted in zip(sides(section), (removed, others), strict=True):
            for piece in _pieces(lines, sorted(wanted)):
                code = "\n".join(text_of(lines[n]) for n in piece)
                if (room := room - len(code)) < 0:
                    return
                # Closed with a line end, or a last line that is empty would get no runs.
                coloured = zip(piece, runs_by_line(f"{code}\n", lexer.aliases[0]), strict=False)
                colours.update((wanted[n], runs) for n, runs in coloured if n in wanted)


def _pieces(lines: Sequence[bytes], wanted: Sequence[int]) -> Iterator[range]:
    if not wanted:
        return
    if sum(map(len, lines[: wanted[-1]])) <= _COLOURED_AT_ONCE:
        yield range(min(wanted[-1] + _PIECE_LINES, len(lines)))
        return
    start = end = wanted[0]
    for line in wanted:
        if line > end or line - start >= _PIECE_LINES:
            yield range(start, end)
            start = line
        end = line + 1
    yield range(start, end)
