"""Places on the desktop, and how a window that covers a monitor maps to them.

Desktop units are the system's own: pixels on X11 and Windows, points on macOS. They may be negative.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Point(NamedTuple):
    x: int
    y: int


class Rect(NamedTuple):
    left: int
    top: int
    width: int
    height: int

    @classmethod
    def between(cls, one: Point, other: Point) -> "Rect":
        return cls(min(one.x, other.x), min(one.y, other.y), abs(one.x - other.x), abs(one.y - other.y))

    @classmethod
    def around(cls, rects: Iterable["Rect"]) -> "Rect":
        lefts, tops, rights, bottoms = zip(*(rect.box for rect in rects), strict=True)
        return cls.between(Point(min(lefts), min(tops)), Point(max(rights), max(bottoms)))

    @property
    def right(self) -> int:
        """The first column outside it."""
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def box(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom

    def holds(self, point: Point) -> bool:
        return self.left <= point.x < self.right and self.top <= point.y < self.bottom

    def overlap(self, other: "Rect") -> "Rect | None":
        left, top = max(self.left, other.left), max(self.top, other.top)
        width, height = min(self.right, other.right) - left, min(self.bottom, other.bottom) - top
        return Rect(left, top, width, height) if width > 0 and height > 0 else None

    def moved(self, dx: int, dy: int, within: "Rect") -> "Rect":
        """It stops at the edge, and keeps its size."""
        left = max(within.left, min(self.left + dx, within.right - self.width))
        top = max(within.top, min(self.top + dy, within.bottom - self.height))
        return self._replace(left=left, top=top)


class View(NamedTuple):
    """`area` of the desktop, stretched over a surface of this size: a widget, or an image."""

    area: Rect
    width: int
    height: int

    def to_desktop(self, x: float, y: float) -> Point:
        """Also right for a point outside the surface, as when a drag goes on to the next monitor."""
        area = self.area
        return Point(
            area.left + round(x * area.width / self.width), area.top + round(y * area.height / self.height)
        )

    def from_desktop(self, rect: Rect) -> Rect:
        """Rounded outwards, so that a black-out leaves no sliver."""
        area = self.area
        return Rect.between(
            Point(
                (rect.left - area.left) * self.width // area.width,
                (rect.top - area.top) * self.height // area.height,
            ),
            Point(
                -((area.left - rect.right) * self.width // area.width),
                -((area.top - rect.bottom) * self.height // area.height),
            ),
        )


def areas_shown(screens: Sequence[Rect], monitors: Sequence[Rect]) -> list[Rect]:
    """For each of a toolkit's screens, the part of a shot that it shows.

    Scaling changes a screen's size and leaves its origin, so origins are compared. A portal gives one picture
    of all the screens, which is divided as they are laid out.
    """
    if len(monitors) == 1:
        (picture,) = monitors
        layout = View(Rect.around(screens), picture.width, picture.height)
        parts = (layout.from_desktop(screen) for screen in screens)
        return [part._replace(left=picture.left + part.left, top=picture.top + part.top) for part in parts]
    return [min(monitors, key=lambda monitor: math.dist(monitor[:2], screen[:2])) for screen in screens]
