"""Takes a shot of the desktop."""

import importlib
import io
import sys
from functools import partial
from typing import TYPE_CHECKING

from app.host.macos_permissions import require_screen
from app.host.threads import in_thread
from app.host.wayland import is_wayland
from app.protocol.errors import MaxwellError
from app.vision.geometry import Rect, View
from app.vision.shot import Monitor, Shot

if TYPE_CHECKING:
    from mss import MSS

_MOST_MONITORS = 32
_PASTE_IT = "Take a screenshot with another program, and paste it into the message box."


async def capture_screen() -> Shot:
    """Every monitor's pixels, with their places. Raises MaxwellError if the system does not allow it."""
    if not is_wayland():
        return await in_thread(_grab)
    portals = await in_thread(partial(importlib.import_module, "app.host.portals"))
    return await in_thread(partial(_decode, await portals.take_screenshot()))


def load_capture() -> None:
    """Import what the first capture would have to wait for. It blocks, and captures nothing."""
    if not is_wayland():
        backend = {"win32": "mss.windows.gdi", "darwin": "mss.darwin"}.get(
            sys.platform, "mss.linux.xshmgetimage"
        )
        for name in (backend, "app.vision.windows"):
            importlib.import_module(name)


def _grab() -> Shot:
    import mss

    from app.vision.windows import list_windows

    if sys.platform == "darwin":
        from mss import darwin

        require_screen()
        # Otherwise a Retina screen comes at half its resolution, too coarse to read small text from.
        darwin.IMAGE_OPTIONS &= ~darwin.kCGWindowImageNominalResolution
    try:
        with mss.MSS() as screen:
            monitors = []
            for area in _monitor_areas(screen):
                grabbed = screen.grab(area.box)
                monitors.append(Monitor(View(area, *grabbed.size), grabbed.raw))
    except mss.ScreenShotError as error:
        raise MaxwellError(f"The screen cannot be captured: {str(error).rstrip('.')}.", _PASTE_IT) from error
    return Shot(tuple(monitors), list_windows())


def _monitor_areas(screen: "MSS") -> list[Rect]:
    if sys.platform == "darwin":
        import Quartz

        # mss swaps the sides of a monitor that stands upright, though these bounds allow for that already.
        _, displays, _ = Quartz.CGGetActiveDisplayList(_MOST_MONITORS, None, None)
        bounds = map(Quartz.CGDisplayBounds, displays)
        return [
            Rect(*map(round, (each.origin.x, each.origin.y, each.size.width, each.size.height)))
            for each in bounds
        ]
    # The first is all of them together, and the only one where the server knows no monitors.
    places = screen.monitors[1:] or screen.monitors
    return [Rect(each["left"], each["top"], each["width"], each["height"]) for each in places]


def _decode(file: bytes) -> Shot:
    from PIL import Image

    try:
        image = Image.open(io.BytesIO(file)).convert("RGBA")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise MaxwellError("The desktop's screenshot is damaged, or is no image.", _PASTE_IT) from error
    image.putalpha(255)
    return Shot((Monitor(View(Rect(0, 0, *image.size), *image.size), image.tobytes("raw", "BGRA")),))
