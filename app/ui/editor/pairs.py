"""Closes brackets and quotes as they are opened. Typing the closing ones anyway gives the same text."""

import re
from collections import deque

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor

from app.ui.editor.brackets import CLOSERS
from app.ui.editor.document import Document
from app.ui.editor.keys import around
from app.ui.editor.patching import one_step, replace_range

_QUOTES = ('"', "'", "`")
_PAIRS = CLOSERS | {quote: quote for quote in _QUOTES}
_PROSE = ("text", "markdown", "restructuredtext", "tex")
_LONE_APOSTROPHES = ("rust", "haskell", "ocaml", "clojure", "common-lisp", "emacs-lisp", "scheme", "racket")
_ROOM_AFTER = re.compile(r"$|[\s)\]};:,]")
# A word that ends in a quote is prose, unless it is a string's prefix such as Python's `f`.
_NO_STRING_AFTER = re.compile(r"(\\|\w(?<!\b[fFrRbBuL])(?<!\b(?:rf|fr|rb|br)))$")


class Pairs:
    """One view's. Only a closing mark that it put there is ever typed over or erased."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._added: deque[tuple[str, QTextCursor]] = deque(maxlen=16)
        """Each with a cursor just before it, which Qt moves along."""

    def press(self, event: QKeyEvent, cursor: QTextCursor) -> bool:
        """False if the key is nothing to it."""
        typed = event.text()
        if self._document.syntax.key in _PROSE:
            return False
        if cursor.hasSelection():
            return typed in _PAIRS and self._surround(cursor, typed)
        if event.key() == Qt.Key.Key_Backspace and not event.modifiers():
            return self._erase(cursor)
        return (typed in _PAIRS.values() and self._pass(cursor, typed)) or (
            typed in _PAIRS and self._open(cursor, typed)
        )

    def _open(self, cursor: QTextCursor, opening: str) -> bool:
        before, after = around(cursor)
        if not _ROOM_AFTER.match(after) or (opening in _QUOTES and not self._begins_string(before, opening)):
            return False
        cursor.insertText(opening + _PAIRS[opening])
        cursor.setPosition(cursor.position() - 1)
        self._added.append((_PAIRS[opening], QTextCursor(cursor)))
        return True

    def _begins_string(self, before: str, quote: str) -> bool:
        lone = quote == "'" and self._document.syntax.key in _LONE_APOSTROPHES
        inside = any(before.count(each) % 2 for each in _QUOTES)
        return not (lone or inside or before.endswith(quote) or _NO_STRING_AFTER.search(before[-4:]))

    def _pass(self, cursor: QTextCursor, closing: str) -> bool:
        """Enter may have taken it down to the next line."""
        before, after = around(cursor)
        below = cursor.block().next()
        start = end = cursor.position()
        if not after and below.isValid() and closing not in _QUOTES:
            end = below.position() + len(below.text()) - len(below.text().lstrip())
        if before.endswith("\\") and closing in _QUOTES:
            return False
        if not self._take(closing, end):
            return False
        if start < end:
            gap = (start, end) if before.strip() else (cursor.block().position(), below.position())
            replace_range(cursor, *gap, "")
            end -= gap[1] - gap[0]
        cursor.setPosition(end + 1)
        return True

    def _erase(self, cursor: QTextCursor) -> bool:
        position = cursor.position()
        closing = _PAIRS.get(around(cursor)[0][-1:])
        if closing is None or not self._take(closing, position):
            return False
        replace_range(cursor, position - 1, position + 1, "")
        return True

    def _take(self, closing: str, position: int) -> bool:
        """Whether it put this there. From now on that is the user's own."""
        for added in self._added:
            if (added[0], added[1].position()) == (closing, position):
                self._added.remove(added)
                return self._document.text_document.characterAt(position) == closing
        return False

    def _surround(self, cursor: QTextCursor, opening: str) -> bool:
        """One mark that is typed over another just replaces it."""
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        if end - start == 1 and cursor.selectedText() in (*_PAIRS, *_PAIRS.values()):
            return False
        with one_step(cursor):
            replace_range(cursor, end, end, _PAIRS[opening])
            replace_range(cursor, start, start, opening)
        cursor.setPosition(end + 1, QTextCursor.MoveMode.KeepAnchor)
        return True
