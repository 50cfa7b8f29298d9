"""The hotkey on X11. The RECORD extension hears it, even while a menu is open; a grab keeps it from other programs.

pynput does the same, but on Linux it needs evdev, which cannot be installed without a C compiler.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Event, Thread
from typing import Any

import Xlib.threaded  # noqa: F401 (two threads use one connection)
from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import BadAccess, CatchError, ConnectionClosedError, DisplayError
from Xlib.ext import record
from Xlib.protocol import rq

from app.host.hotkey import Hotkey, Modifier
from app.host.keys.refusal import ANOTHER_KEY, BIND_IT_YOURSELF, refusal

_MASKS: dict[Modifier, int] = {
    "Ctrl": X.ControlMask,
    "Alt": X.Mod1Mask,
    "Shift": X.ShiftMask,
    "Super": X.Mod4Mask,
}
_STOP_SECONDS = 2
_LOCKS = (0, X.LockMask, X.Mod2Mask, X.LockMask | X.Mod2Mask)


@contextmanager
def listening(hotkey: Hotkey, pressed: Callable[[], object]) -> Iterator[None]:
    """Entering and leaving block. `pressed` is called on another thread."""
    try:
        display = Display()
    except DisplayError as error:
        raise refusal(hotkey, "there is no X server to ask", BIND_IT_YOURSELF) from error
    with suppress(ConnectionClosedError), closing(display):
        if not display.has_extension("RECORD"):
            raise refusal(hotkey, "the X server lacks the RECORD extension", BIND_IT_YOURSELF)
        code = display.keysym_to_keycode(XK.string_to_keysym(hotkey.keysym))
        if not code:
            raise refusal(hotkey, f"this keyboard has no {hotkey.key}", ANOTHER_KEY)
        mask = sum(_MASKS[name] for name in hotkey.modifiers)
        if not _grab(display, code, mask):
            raise refusal(hotkey, "another program has it", ANOTHER_KEY)

        def sift(event: Any) -> None:
            if (event.type, event.detail, event.state & sum(_MASKS.values())) == (X.KeyPress, code, mask):
                pressed()
                # The grab delivers the key too, and unread events would pile up.
                while display.pending_events():
                    display.next_event()

        with _recording(display, sift):
            yield


def _grab(display: Display, code: int, mask: int) -> bool:
    taken, root = CatchError(BadAccess), display.screen().root
    for locks in _LOCKS:
        root.grab_key(code, mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, taken)
    display.sync()
    return not taken.get_error()


@contextmanager
def _recording(control: Display, sift: Callable[[Any], None]) -> Iterator[None]:
    """A connection that records can do nothing else, so `control` is the one that ends it."""
    begun, nothing = Event(), (0, 0)
    presses = dict.fromkeys(("core_requests", "core_replies", "delivered_events", "errors"), nothing) | {
        "ext_requests": nothing * 2,
        "ext_replies": nothing * 2,
        "device_events": (X.KeyPress, X.KeyPress),
        "client_started": False,
        "client_died": False,
    }
    context = control.record_create_context(0, [record.AllClients], [presses])
    control.sync()

    def hear(reply: Any) -> None:
        begun.set()
        data = reply.data if reply.category == record.FromServer else b""
        while data:
            event, data = rq.EventField("").parse_binary_value(data, control.display, None, None)
            sift(event)

    def listen() -> None:
        try:
            with suppress(ConnectionClosedError), closing(Display()) as recorder:
                recorder.record_enable_context(context, hear)
        finally:
            begun.set()

    listener = Thread(target=listen, daemon=True)
    listener.start()
    begun.wait()
    try:
        yield
    finally:
        control.record_disable_context(context)
        control.sync()
        listener.join(_STOP_SECONDS)
