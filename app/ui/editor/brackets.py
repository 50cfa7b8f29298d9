"""Finds a bracket's partner, passing over those in strings and comments."""

import re
from collections.abc import Iterator

from PySide6.QtGui import QTextBlock, QTextFormat

from app.ui.editor.document import Document
from app.ui.qt_text import units

PROSE = int(QTextFormat.Property.UserProperty)
"""The highlighter sets this property on strings and comments."""

CLOSERS = {"(": ")", "[": "]", "{": "}"}
_PARTNERS = CLOSERS | {closing: opening for opening, closing in CLOSERS.items()}
# The search runs at every move of the cursor.
_MOST_LINES = 600
_MOST_BRACKETS = 2000


def pair_at(document: Document, position: int) -> tuple[int, int] | None:
    """The position of the bracket after or before the cursor, and of its partner."""
    text = document.text_document
    for own in (position, position - 1):
        bracket = text.characterAt(own) if own >= 0 else ""
        if bracket in _PARTNERS and not _in_prose(_prose(text.findBlock(own)), own):
            partner = _search(document, own, bracket)
            return None if partner is None else (own, partner)
    return None


def opening_before(document: Document, position: int, closing: str) -> int | None:
    """What a closing bracket would close, if it were typed there."""
    return _search(document, position, closing)


def _search(document: Document, own: int, bracket: str) -> int | None:
    depth = 1
    nearby = _brackets(document.text_document.findBlock(own), own, bracket)
    for _, (position, found) in zip(range(_MOST_BRACKETS), nearby, strict=False):
        depth += 1 if found == bracket else -1
        if not depth:
            return position
    return None


def _brackets(block: QTextBlock, own: int, bracket: str) -> Iterator[tuple[int, str]]:
    """Those of its kind, from the nearest on."""
    forwards = bracket in CLOSERS
    kind = re.compile(f"[{re.escape(bracket + _PARTNERS[bracket])}]")
    for _ in range(_MOST_LINES):
        if not block.isValid():
            return
        text = block.text()
        if matches := list(kind.finditer(text)):
            start, prose, narrow = block.position(), _prose(block), units(text) == len(text)
            for match in matches if forwards else reversed(matches):
                position = start + (match.start() if narrow else units(text[: match.start()]))
                if (position > own if forwards else position < own) and not _in_prose(prose, position):
                    yield position, match[0]
        block = block.next() if forwards else block.previous()


def _prose(block: QTextBlock) -> list[range]:
    start = block.position()
    return [
        range(start + run.start, start + run.start + run.length)
        for run in block.layout().formats()
        if run.format.hasProperty(PROSE)
    ]


def _in_prose(prose: list[range], position: int) -> bool:
    return any(position in stretch for stretch in prose)
