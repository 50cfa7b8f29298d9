"""Lines and blocks, drawn to the edges of their cell. A font's own leave gaps between the rows."""

import re
import unicodedata
from functools import cache

from PySide6.QtCore import QRect

_ARMS = {"HORIZONTAL": ("LEFT", "RIGHT"), "VERTICAL": ("UP", "DOWN")}
_SOLID_LINE = re.compile(
    r"BOX DRAWINGS (LIGHT|HEAVY) (?:ARC )?((?:(?:UP|DOWN|LEFT|RIGHT|HORIZONTAL|VERTICAL)(?: AND |$))+)"
)


@cache
def rectangles(character: str, width: int, height: int) -> tuple[QRect, ...]:
    """For U+2500 to U+259F. Empty for one that is left to the font."""
    code = ord(character)
    if code == 0x2580:
        return (QRect(0, 0, width, height - height // 2),)
    if 0x2581 <= code <= 0x2588:
        filled = max(height * (code - 0x2580) // 8, 1)
        return (QRect(0, height - filled, width, filled),)
    if 0x2589 <= code <= 0x258F:
        return (QRect(0, 0, max(width * (0x2590 - code) // 8, 1), height),)
    if code == 0x2590:
        return (QRect(width // 2, 0, width - width // 2, height),)
    line = _SOLID_LINE.fullmatch(unicodedata.name(character))
    if line is None:
        return ()
    thick = max(width // 8, 1) * (2 if line[1] == "HEAVY" else 1)
    x, y = (width - thick) // 2, (height - thick) // 2
    arms = {
        "LEFT": QRect(0, y, x + thick, thick),
        "RIGHT": QRect(x, y, width - x, thick),
        "UP": QRect(x, 0, thick, y + thick),
        "DOWN": QRect(x, y, thick, height - y),
    }
    return tuple(arms[arm] for word in line[2].split(" AND ") for arm in _ARMS.get(word, (word,)))
