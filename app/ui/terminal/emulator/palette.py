"""The colours that a program names by number. All are 0xRRGGBB."""

from functools import lru_cache
from typing import NamedTuple

from app.ui.terminal.emulator.style import DEFAULT, DIRECT, Style

_LEAST_CONTRAST = 4.0
_WHITE = 0xFFFFFF


class Palette(NamedTuple):
    ink: int
    paper: int
    named: tuple[int, ...]
    """Black, red, green, yellow, blue, magenta, cyan and white, then their bright forms."""

    def colour(self, code: int) -> int:
        if code & DIRECT:
            return code & _WHITE
        if code < 16:
            return self.named[code]
        if code >= 232:
            return 0x010101 * (8 + 10 * (code - 232))
        steps = ((code - 16) // 36, (code - 16) // 6 % 6, (code - 16) % 6)
        return int.from_bytes(bytes(55 + 40 * step if step else 0 for step in steps))

    def colours_of(self, style: Style) -> tuple[int, int]:
        """Ink and paper. The theme's colours give way until they can be read; a program's own are exact."""
        ink = self.ink if style.ink == DEFAULT else self.colour(style.ink)
        paper = self.paper if style.paper == DEFAULT else self.colour(style.paper)
        if style.reverse:
            ink, paper = paper, ink
        if (style.paper if style.reverse else style.ink) < 16 and style.ink != style.paper:
            ink = _readable(ink, paper)
        return _mixed(ink, paper, 0.4) if style.dim else ink, paper


def _named(colours: str) -> tuple[int, ...]:
    return tuple(int(colour, 16) for colour in colours.split())


DARK = Palette(
    0xE1E4EC,
    0x191B22,
    _named(
        "20232c f0716f 5fc584 e0b057 6f9ff5 c38cf0 56c2cf c9cdd8 "
        "737a8c ff9694 86e3a6 f5cf80 97bfff d9b0ff 86e0e9 ffffff"
    ),
)
LIGHT = Palette(
    0x1D212B,
    0xFFFFFF,
    _named(
        "1d212b c0292f 48bb70 dba826 245bc7 8a35c4 45bccd c6cbd7 "
        "616879 de4449 5fcf86 edbf47 4479e0 a459d9 66d0df ffffff"
    ),
)


def _mixed(colour: int, other: int, share: float) -> int:
    pairs = zip(colour.to_bytes(3), other.to_bytes(3), strict=True)
    return int.from_bytes(bytes(round(own + (others - own) * share) for own, others in pairs))


def _brightness(colour: int) -> float:
    """Relative luminance, offset so that a contrast is the ratio of two."""
    red, green, blue = (float((channel / 255) ** 2.2) for channel in colour.to_bytes(3))
    return 0.05 + 0.2126 * red + 0.7152 * green + 0.0722 * blue


@lru_cache(maxsize=256)
def _readable(ink: int, paper: int) -> int:
    behind = _brightness(paper)
    extreme = 0 if behind > 0.23 else _WHITE
    for tenths in range(10):
        tried = _mixed(ink, extreme, tenths / 10)
        if not 1 / _LEAST_CONTRAST < _brightness(tried) / behind < _LEAST_CONTRAST:
            return tried
    return extreme
