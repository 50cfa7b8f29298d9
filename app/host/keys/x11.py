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
        chord = _Chord(display, hotkey, pressed)
        chord.reserve()
        # Importing it connects to the server.
        from pynput.keyboard import Listener

        with Listener(on_press=chord.press, on_release=chord.release) as listener:
            try:
                yield
            finally:
                _wake(display, listener)


def _wake(display: Display, listener: Any) -> None:
    """pynput's own `stop` takes effect only at the next key. It may not have begun to record yet, or have ended."""
    display.set_error_handler(lambda *_: None)
    for _ in range(_WAKINGS):
        if not listener.is_alive():
            return
        display.record_disable_context(listener._context)
        display.sync()
        Thread.join(listener, 0.05)


class _Chord:
    """Compares key codes, since Shift changes what a key is called. It remembers only modifiers."""

    def __init__(self, display: Display, hotkey: Hotkey, pressed: Callable[[], object]) -> None:
        self._display, self._hotkey, self._pressed = display, hotkey, pressed
        self._code = display.keysym_to_keycode(XK.string_to_keysym(hotkey.keysym))
        self._mask = sum(_MASKS[name] for name in hotkey.modifiers)
        self._masks = {
            code: 1 << bit
            for bit, codes in enumerate(display.get_modifier_mapping())
            for code in codes
            if code and 1 << bit in _MASKS.values()
        }
        self._held: set[int] = set()
        self._down = False

    def reserve(self) -> None:
        if not self._code:
            raise refusal(self._hotkey, f"this keyboard has no {self._hotkey.key}", ANOTHER_KEY)
        taken, root = CatchError(BadAccess), self._display.screen().root
        for locks in _LOCKS:
            root.grab_key(self._code, self._mask | locks, False, X.GrabModeAsync, X.GrabModeAsync, taken)
        self._display.sync()
        if taken.get_error():
            raise refusal(self._hotkey, "another program has it", ANOTHER_KEY)

    def press(self, key: Any) -> None:
        code = self._code_of(key)
        if code in self._masks:
            self._held.add(code)
        elif (
            code == self._code and not self._down and sum({self._masks[c] for c in self._held}) == self._mask
        ):
            self._down = True
            self._pressed()
            # The grab delivers the key too, and unread events would pile up.
            while self._display.pending_events():
                self._display.next_event()

    def release(self, key: Any) -> None:
        code = self._code_of(key)
        self._held.discard(code)
        self._down &= code != self._code

    def _code_of(self, key: Any) -> int:
        keysym = getattr(getattr(key, "value", key), "vk", None)
        return int(self._display.keysym_to_keycode(keysym)) if keysym else 0
