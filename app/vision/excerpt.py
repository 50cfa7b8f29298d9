"""Cuts a screen's text down to a budget. Errors stay, then what is near them."""

import re
from collections.abc import Sequence

GAP = "…"
_NAMED = re.compile(
    r"^\W*(E +|Uncaught |Caused by: )?[\w.]*\w(Error|Exception|Interrupt)\b(:|$| \[)"
    r"|\b(?i:error|fatal|panic)( ?\[?[A-Z]+\d+\]?)?:|panicked at|Segmentation fault"
)
_HINTED = re.compile(
    r"Traceback \(|\b(ERROR|FAILED|FAIL|ERR!)|\b(?i:failed|denied|refused|not found|no such file|timed out)\b"
)
# In lines: how much nearer a hint has to be than a named error, and how far off another block is.
_HINT = 6
_ELSEWHERE = 1000
_LONGEST_LINE = 300
_WORTH_SHOWING = 500  # characters


def shows_error(blocks: Sequence[str]) -> bool:
    return any(_remoteness(line) is not None for block in blocks for line in block.split("\n"))


def newest_error(text: str) -> str:
    """The last line that names one, or nothing."""
    return next((_clipped(line.strip()) for line in reversed(text.split("\n")) if _remoteness(line) == 0), "")


def excerpt(blocks: Sequence[str], budget: int) -> str:
    """At most `budget` characters, in reading order. A line of `GAP` stands where a block was cut."""
    if len(whole := "\n\n".join(blocks)) <= budget:
        return whole
    lines = [[_clipped(line) for line in block.split("\n")] for block in blocks]
    ranked = sorted(
        (rank, number, row) for number, block in enumerate(lines) for row, rank in enumerate(_ranks(block))
    )
    kept: dict[int, set[int]] = {}
    text, with_error = "", shows_error(blocks)
    for (rank, _), number, row in ranked:
        # Beside an error, the first lines of some other window would only mislead.
        aside = with_error and rank >= _ELSEWHERE and row == 0
        if aside and len(text) + min(len(blocks[number]), _WORTH_SHOWING) > budget:
            break
        kept.setdefault(number, set()).add(row)
        longer = "\n\n".join(_part(lines[each], kept[each]) for each in sorted(kept))
        if len(longer) > budget:
            break
        text = longer
    return text


def _clipped(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + GAP


def _remoteness(line: str) -> int | None:
    line = line[:_LONGEST_LINE]
    return 0 if _NAMED.search(line) else _HINT if _HINTED.search(line) else None


def _ranks(block: Sequence[str]) -> list[tuple[float, int]]:
    """Lower is kept sooner. Of a terminal's errors the last is the newest; with none, large blocks lead."""
    errors = [(row, far) for row, line in enumerate(block) if (far := _remoteness(line)) is not None]
    if not errors:
        return [(_ELSEWHERE + 1 / (1 + sum(map(len, block))), row) for row in range(len(block))]
    newest = [(row, far + 2 * age) for age, (row, far) in enumerate(reversed(errors))]
    return [(min(far + abs(row - at) for at, far in newest), -row) for row in range(len(block))]


def _part(block: Sequence[str], rows: set[int]) -> str:
    shown = (
        line if row in rows else GAP
        for row, line in enumerate(block)
        if row in rows or row == 0 or row - 1 in rows
    )
    return "\n".join(shown)
