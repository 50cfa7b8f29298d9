"""A copy of a QTextDocument's text, since asking Qt for all of a long one would stall the window."""

from typing import NamedTuple

from PySide6.QtGui import QTextDocument

from app.ui.qt_text import from_qt, raw_between, units

_PIECE = 16_000  # characters


class _Piece(NamedTuple):
    """Whole lines."""

    size: int
    """In Qt's units."""
    text: str | None
    """None once it has been edited."""


class Mirror:
    """Only the pieces that were edited are fetched again."""

    def __init__(self, document: QTextDocument) -> None:
        self._document = document
        self._pieces = [_Piece(0, "")]

    def note_change(self, position: int, removed: int) -> None:
        before, after, start = [], [], 0
        for piece in self._pieces:
            if start + piece.size < position:
                before.append(piece)
            elif start > position + removed:
                after.append(piece)
            start += piece.size
        size = self._document.characterCount() - 1 - sum(piece.size for piece in (*before, *after))
        self._pieces = [*before, _Piece(size, None), *after]

    def text(self) -> str:
        # Within an edit block, Qt has not told of the changes yet.
        if sum(piece.size for piece in self._pieces) != self._document.characterCount() - 1:
            return from_qt(self._document.toRawText())
        self.refresh()
        return "".join(piece.text or "" for piece in self._pieces)

    def refresh(self) -> None:
        pieces, start = [], 0
        for piece in self._pieces:
            stale = piece.text is None
            pieces += _cut(raw_between(self._document, start, start + piece.size)) if stale else [piece]
            start += piece.size
        self._pieces = pieces


def _cut(raw: str) -> list[_Piece]:
    pieces, start = [], 0
    while start < len(raw):
        end = raw.find("\u2029", start + _PIECE) + 1 or len(raw)
        pieces.append(_Piece(units(raw[start:end]), from_qt(raw[start:end])))
        start = end
    return pieces
