"""Takes a shot of the desktop."""

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.vision.geometry import Rect, View
from app.vision.shot import Monitor, Shot


async def capture_screen() -> Shot:
    """Every monitor's pixels, with their places. Raises MaxwellError if the system does not allow it."""
    return await in_thread(_grab)


def _grab() -> Shot:
    import mss

    try:
        with mss.MSS() as screen:
            monitors = []
            # The first is all of them together, and the only one where the server knows no monitors.
            for place in screen.monitors[1:] or screen.monitors:
                area = Rect(place["left"], place["top"], place["width"], place["height"])
                grabbed = screen.grab(place)
                monitors.append(Monitor(View(area, *grabbed.size), grabbed.raw))
    except mss.ScreenShotError as error:
        raise MaxwellError(
            f"The screen cannot be captured: {str(error).rstrip('.')}.",
            "Take a screenshot with another program, and paste it into the message box.",
        ) from error
    return Shot(tuple(monitors))
