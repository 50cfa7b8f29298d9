"""The hotkey on X11. pynput hears it, even while a menu is open; a grab keeps it from other programs."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Thread
from typing import Any

from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import BadAccess, CatchError, ConnectionClosedError, DisplayError

from app.host.hotkey import Hotkey, Modifier
from app.host.keys.refusal import ANOTHER_KEY, BIND_IT_YOURSELF, refusal

_MASKS: dict[Modifier, int] = {
    "Ctrl": X.ControlMask,
    "Alt": X.Mod1Mask,
    "Shift": X.ShiftMask,
    "Super": X.Mod4Mask,
}
_WAKINGS = 20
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
def _recording(display: Display, sift: Callable[[Any], None]) -> Iterator[None]:
    # Importing it connects to the server.
    from pynput.keyboard import Listener

    class RawListener(Listener):
        """pynput names keys by what they type, so Shift or a layout switch would leave a modifier held for good."""

        def _handle_message(self, _display: Display, event: Any, _injected: bool) -> None:
            sift(event)

    with RawListener() as listener:
        try:
            yield
        finally:
            # Its own `stop` takes effect only at the next key. It may not have begun to record yet, or have ended.
            display.set_error_handler(lambda *_: None)
            for _ in range(_WAKINGS):
                if listener.is_alive():
                    display.record_disable_context(listener._context)  # type: ignore[attr-defined]
                    display.sync()
                    Thread.join(listener, 0.05)
