"""Which part of a shot the user means, and what of it they keep to themselves."""

from collections.abc import Sequence
from typing import NamedTuple

from app.vision.geometry import Point, Rect

SMALLEST = 8


class Cut(NamedTuple):
    region: Rect
    hidden: tuple[Rect, ...] = ()


class Framing:
    """Each change can be undone. All rectangles are in desktop units, and stay on the desktop."""

    def __init__(self, screens: Sequence[Rect], windows: Sequence[Rect], first: Rect) -> None:
        self.desktop = Rect.around(screens)
        self.cut = Cut(first)
        self._screens = list(dict.fromkeys((*screens, self.desktop)))
        shown = [part for window in windows if (part := window.overlap(self.desktop))]
        self.windows = [
            window
            for index, window in enumerate(shown)
            if not any(window.overlap(above) == window for above in shown[:index])
        ]
        """The topmost first, without those that another one covers."""
        self._earlier: list[Cut] = []
        self._nudged = False

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def thing_at(self, point: Point) -> Rect | None:
        """What a click there takes: a window, or else the screen."""
        return next((each for each in (*self.windows, *self._screens) if each.holds(point)), None)

    def take(self, region: Rect) -> None:
        part = region.overlap(self.desktop)
        if part and min(part.width, part.height) >= SMALLEST:
            self._change(self.cut._replace(region=part))

    def take_next_screen(self) -> None:
        """From a part of a screen, that screen. After the last one, all of them."""
        region = self.cut.region
        if region in self._screens:
            self.take(_after(region, self._screens))
        else:
            self.take(next(each for each in self._screens if region.overlap(each) == region))

    def take_next_window(self) -> None:
        if self.windows:
            self.take(_after(self.cut.region, self.windows))

    def take_middle(self) -> None:
        """Something to move and resize by keyboard, if there is only a whole screen so far."""
        if (region := self.cut.region) in self._screens:
            self.take(_middle(region, region.width // 2, region.height // 2))

    def hide(self, secret: Rect) -> None:
        if part := secret.overlap(self.desktop):
            self._change(self.cut._replace(hidden=(*self.cut.hidden, part)))

    def hide_middle(self) -> None:
        region = self.cut.region
        self.hide(_middle(region, max(region.width // 4, SMALLEST), max(region.height // 12, SMALLEST)))

    def nudge(self, dx: int, dy: int, *, resize: bool, secret: bool) -> None:
        """Move or resize the region, or the latest black-out. One undo takes back a run of these."""
        region, hidden = self.cut
        if secret and not hidden:
            return
        rect = hidden[-1] if secret else region
        if resize:
            grown = rect._replace(
                width=max(rect.width + dx, SMALLEST), height=max(rect.height + dy, SMALLEST)
            )
            rect = grown.overlap(self.desktop) or rect
        else:
            rect = rect.moved(dx, dy, self.desktop)
        cut = Cut(region, (*hidden[:-1], rect)) if secret else Cut(rect, hidden)
        if self._nudged:
            self.cut = cut
        else:
            self._nudged = self._change(cut)

    def undo(self) -> None:
        if self._earlier:
            self.cut, self._nudged = self._earlier.pop(), False

    def _change(self, cut: Cut) -> bool:
        if cut == self.cut:
            return False
        self._earlier.append(self.cut)
        self.cut, self._nudged = cut, False
        return True


def _after(current: Rect, choices: list[Rect]) -> Rect:
    return choices[(choices.index(current) + 1) % len(choices)] if current in choices else choices[0]


def _middle(of: Rect, width: int, height: int) -> Rect:
    return Rect(of.left + (of.width - width) // 2, of.top + (of.height - height) // 2, width, height)
