"""Gives the keyboard to a window of ours. Systems refuse a program that merely asks, while it is in the background."""

import sys
import threading
from contextlib import closing, suppress


def take_keyboard(window: int) -> None:
    """`window` is the system's id of a window that is showing: on Windows, or else on X11. It blocks."""
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        user32 = ctypes.WinDLL("user32")
        user32.GetForegroundWindow.restype = wintypes.HWND
        theirs = user32.GetWindowThreadProcessId(wintypes.HWND(user32.GetForegroundWindow()), None)
        # The thread that asks has to share their input, and that is not the window's own.
        ours = threading.get_native_id()
        user32.AttachThreadInput(ours, theirs, True)
        user32.SetForegroundWindow(wintypes.HWND(window))
        user32.AttachThreadInput(ours, theirs, False)
    else:
        from Xlib import X
        from Xlib.display import Display
        from Xlib.error import DisplayError
        from Xlib.protocol.event import ClientMessage

        with suppress(DisplayError), closing(Display()) as display:
            # Source 2 says that the user asked for it, which a window manager does not second-guess.
            kind, data = display.intern_atom("_NET_ACTIVE_WINDOW"), (32, [2, X.CurrentTime, 0, 0, 0])
            display.screen().root.send_event(
                ClientMessage(window=window, client_type=kind, data=data),
                event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask,
            )
            display.sync()
