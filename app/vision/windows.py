"""Where the windows of all programs are."""

import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

from app.vision.geometry import Point, Rect


def list_windows() -> tuple[Rect, ...]:
    """Those that are showing, with their frames, the topmost first. It blocks."""
    return tuple(rect for rect in _windows() if rect.width > 1 and rect.height > 1)


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _FRAME_BOUNDS, _CLOAKED = 9, 14
    _EXTENDED_STYLE, _CLICK_THROUGH = -20, 0x20

    def _windows() -> Iterator[Rect]:
        user32, dwm = ctypes.WinDLL("user32"), ctypes.WinDLL("dwmapi")
        found: list[wintypes.HWND] = []

        def note(window: int, _: int) -> bool:
            found.append(wintypes.HWND(window))
            return True

        user32.EnumWindows(ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)(note), 0)
        for window in found:
            if user32.IsWindowVisible(window) and not user32.IsIconic(window):
                box, cloaked = wintypes.RECT(), wintypes.DWORD()
                for attribute, value in ((_FRAME_BOUNDS, box), (_CLOAKED, cloaked)):
                    dwm.DwmGetWindowAttribute(window, attribute, ctypes.byref(value), ctypes.sizeof(value))
                if not cloaked.value and not user32.GetWindowLongW(window, _EXTENDED_STYLE) & _CLICK_THROUGH:
                    yield Rect.between(Point(box.left, box.top), Point(box.right, box.bottom))

elif sys.platform == "darwin":
    import Quartz

    def _windows() -> Iterator[Rect]:
        options = Quartz.kCGWindowListOptionOnScreenOnly | Quartz.kCGWindowListExcludeDesktopElements
        for window in Quartz.CGWindowListCopyWindowInfo(options, Quartz.kCGNullWindowID) or ():
            if window["kCGWindowLayer"] == 0 and window["kCGWindowAlpha"] > 0:
                yield Rect(*(round(window["kCGWindowBounds"][key]) for key in ("X", "Y", "Width", "Height")))

else:
    from Xlib import X
    from Xlib.display import Display
    from Xlib.error import XError

    def _windows() -> Iterator[Rect]:
        with closing(Display()) as display:
            root = display.screen().root

            def numbers(window: Any, name: str) -> list[int]:
                found = window.get_full_property(display.get_atom(name), X.AnyPropertyType)
                return list(found.value) if found else []

            def margins(window: Any, name: str) -> list[int]:
                return [*numbers(window, name), 0, 0, 0, 0][:4]

            for key in reversed(numbers(root, "_NET_CLIENT_LIST_STACKING")):
                window = display.create_resource_object("window", key)
                # It may close meanwhile.
                with suppress(XError):
                    if window.get_attributes().map_state != X.IsViewable:
                        continue
                    size, origin = window.get_geometry(), root.translate_coords(window, 0, 0)
                    # A window that draws its own frame draws its shadow too.
                    frame, shadow = (
                        margins(window, "_NET_FRAME_EXTENTS"),
                        margins(window, "_GTK_FRAME_EXTENTS"),
                    )
                    left, right, top, bottom = (out - back for out, back in zip(frame, shadow, strict=True))
                    yield Rect.between(
                        Point(origin.x - left, origin.y - top),
                        Point(origin.x + size.width + right, origin.y + size.height + bottom),
                    )
