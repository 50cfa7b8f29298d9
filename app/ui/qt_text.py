"""Text as Qt holds it: counted in UTF-16 units, and with stand-ins for what a QTextDocument would alter.

Qt breaks the line at U+2028, U+2029, U+FDD0 and U+FDD1, reads U+FEFF and U+FFFE as byte-order marks, and drops
lone surrogates. Each gets a private-use character instead. A real one of those gets an escape before it.
"""

import re

from PySide6.QtGui import QTextCursor, QTextDocument

_FRAGILE = [*map(chr, range(0xDC80, 0xDD00)), *"\u2028\u2029\ufdd0\ufdd1\ufeff\ufffe"]
_STAND_INS = [chr(0xF760 + index) for index in range(len(_FRAGILE))]
_ESCAPE = "\uf75f"
_HIDDEN = dict(zip(_FRAGILE, _STAND_INS, strict=True)) | {c: _ESCAPE + c for c in (*_STAND_INS, _ESCAPE)}
_REAL = {hidden: real for real, hidden in _HIDDEN.items()}
_TO_HIDE = re.compile(f"[{''.join(_HIDDEN)}]")
_TO_REVEAL = re.compile(f"{_ESCAPE}?[{_ESCAPE}-{_STAND_INS[-1]}]")


def to_qt(text: str) -> str:
    return text if text.isascii() else _TO_HIDE.sub(lambda found: _HIDDEN[found[0]], text)


def from_qt(raw: str) -> str:
    """For what `toRawText`, `selectedText` or a block gives."""
    text = raw.replace("\u2029", "\n")
    # Each stand-in begins with this byte in UTF-8, and looking for it is far quicker than the pattern.
    if text.isascii() or b"\xef" not in text.encode():
        return text
    return _TO_REVEAL.sub(lambda found: _REAL.get(found[0], found[0]), text)


def raw_between(document: QTextDocument, start: int, end: int) -> str:
    """With stand-ins, and U+2029 between lines."""
    cursor = QTextCursor(document)
    cursor.setPosition(start)
    cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
    return cursor.selectedText()


def units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def characters(text: str, count: int) -> int:
    """How many characters the first `count` units of the text hold."""
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * count].decode("utf-16-le", "ignore"))
