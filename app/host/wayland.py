"""Whether the desktop is a Wayland one, where X11's ways to see the screen and the keys show nothing."""

import os
import sys


def is_wayland() -> bool:
    return sys.platform not in ("win32", "darwin") and bool(os.environ.get("WAYLAND_DISPLAY"))
