"""How a cell looks, and how Select Graphic Rendition changes that."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

DEFAULT = -1
DIRECT = 1 << 24
"""Set in a colour whose low bits are red, green and blue. Without it, a colour is an index of the palette."""


class Style(NamedTuple):
    ink: int = DEFAULT
    paper: int = DEFAULT
    bold: bool = False
    dim: bool = False
    italic: bool = False
    underline: int = 0
    """1 single, 2 double, 3 curly, 4 dotted, 5 dashed."""
    underline_ink: int = DEFAULT
    reverse: bool = False
    hidden: bool = False
    struck: bool = False
    link: int = 0
    """The number of the hyperlink that the cell is part of."""


PLAIN = Style()

_CHANGES: dict[int, dict[str, Any]] = {
    1: {"bold": True},
    2: {"dim": True},
    3: {"italic": True},
    7: {"reverse": True},
    8: {"hidden": True},
    9: {"struck": True},
    21: {"underline": 2},
    22: {"bold": False, "dim": False},
    23: {"italic": False},
    24: {"underline": 0},
    27: {"reverse": False},
    28: {"hidden": False},
    29: {"struck": False},
    39: {"ink": DEFAULT},
    49: {"paper": DEFAULT},
    59: {"underline_ink": DEFAULT},
    **{30 + index: {"ink": index} for index in range(8)},
    **{40 + index: {"paper": index} for index in range(8)},
    **{90 + index: {"ink": 8 + index} for index in range(8)},
    **{100 + index: {"paper": 8 + index} for index in range(8)},
}
_COLOURED = {38: "ink", 48: "paper", 58: "underline_ink"}


@lru_cache(maxsize=512)
def restyled(style: Style, parameters: str) -> Style:
    """`parameters` holds only digits, semicolons and colons. What is not understood changes nothing."""
    groups = ([int(part or 0) for part in group.split(":")] for group in parameters.split(";"))
    for code, *details in groups:
        if code == 0:
            style = Style(link=style.link)
        elif code == 4:
            style = style._replace(underline=min(details[0], 5) if details else 1)
        elif code in _COLOURED:
            # With colons, a colour space may stand before the three channels.
            if len(details) > 4:
                del details[1]
            colour = _colour(iter(details) if details else (group[0] for group in groups))
            if colour is not None:
                change: dict[str, Any] = {_COLOURED[code]: colour}
                style = style._replace(**change)
        elif code in _CHANGES:
            style = style._replace(**_CHANGES[code])
    return PLAIN if style == PLAIN else style


def _colour(numbers: Iterator[int]) -> int | None:
    count = {5: 1, 2: 3}.get(next(numbers, 0), 0)
    values = list(islice(numbers, count))
    if not values or len(values) < count or max(values) > 255:
        return None
    return values[0] if count == 1 else DIRECT | int.from_bytes(bytes(values))


@lru_cache(maxsize=64)
def erased(style: Style) -> Style:
    """Erasing keeps the background colour and nothing else."""
    return PLAIN if style.paper == DEFAULT else Style(paper=style.paper)
