"""The desktop at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from app.vision.geometry import Rect, View

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Monitor:
    view: View
    """Its place on the desktop, and its size in pixels."""
    pixels: bytes | bytearray = field(repr=False)
    """Blue, green, red and a spare byte for each pixel, row by row."""


@dataclass(frozen=True)
class Shot:
    monitors: tuple[Monitor, ...]
    windows: tuple[Rect, ...] = ()
    """The topmost first. Empty where the system does not tell."""

    @property
    def area(self) -> Rect:
        return Rect.around(monitor.view.area for monitor in self.monitors)

    def image(self, region: Rect | None = None, hidden: Sequence[Rect] = ()) -> "Image":
        """A new RGB image of the region, or of the whole desktop, as sharp as the sharpest monitor in it.

        The `hidden` parts are black, and so is whatever lies on no monitor. It blocks.
        """
        from PIL import Image

        region = region or self.area
        shown = [(each, part) for each in self.monitors if (part := each.view.area.overlap(region))]
        density = max((each.view.width / each.view.area.width for each, _ in shown), default=1)
        view = View(region, round(region.width * density), round(region.height * density))
        image = Image.new("RGB", (view.width, view.height))
        for monitor, part in shown:
            source = monitor.view
            whole = Image.frombytes("RGB", (source.width, source.height), monitor.pixels, "raw", "BGRX")
            # Before any scaling, which would blend what is hidden into its neighbours.
            for secret in hidden:
                if covered := secret.overlap(source.area):
                    whole.paste("black", source.from_desktop(covered).box)
            place = view.from_desktop(part)
            image.paste(whole.crop(source.from_desktop(part).box).resize(place[2:]), place[:2])
        return image
