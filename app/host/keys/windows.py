"""The hotkey on Windows."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pynput.keyboard import Listener

from app.host.hotkey import Hotkey, Modifier
from app.host.keys.refusal import ANOTHER_KEY, refusal

assert sys.platform == "win32"

_NAMED = {"Pause": 0x13, "Space": 0x20, "PgUp": 0x21, "PgDown": 0x22, "End": 0x23, "Home": 0x24}
_NAMED |= {"Print": 0x2C, "Insert": 0x2D} | {f"F{number}": 0x6F + number for number in range(1, 21)}
_FLAGS: dict[Modifier, int] = {"Alt": 1, "Ctrl": 2, "Shift": 4, "Super": 8}
# AltGr arrives as Ctrl with the right Alt, and on some layouts it types a character.
_RIGHT_ALT = 0xA5
_KEYS: dict[Modifier, tuple[int, ...]] = {
    "Shift": (0x10,),
    "Ctrl": (0x11,),
    "Alt": (0x12,),
    "Super": (0x5B, 0x5C),
}
_KEY_DOWN = (0x100, 0x104)
_UNASSIGNED, _DOWN_THEN_UP = 0xE8, (0, 2)
_user32 = ctypes.WinDLL("user32")


@contextmanager
def listening(hotkey: Hotkey, pressed: Callable[[], object]) -> Iterator[None]:
    """Entering and leaving block. `pressed` is called on another thread."""
    code = _NAMED.get(hotkey.key) or ord(hotkey.key)
    # A hook would hear the key whoever owns it, so ask first whether it is free.
    if not _user32.RegisterHotKey(None, 1, sum(_FLAGS[name] for name in hotkey.modifiers), code):
        raise refusal(hotkey, "Windows or another program has it", ANOTHER_KEY)
    _user32.UnregisterHotKey(None, 1)

    def sift(message: int, data: Any) -> bool:
        if data.vkCode == code and message in _KEY_DOWN and _is_held(hotkey):
            # With no key between its press and its release, Super opens Start, and Alt a menu bar.
            for flags in _DOWN_THEN_UP:
                _user32.keybd_event(_UNASSIGNED, 0, flags, None)
            pressed()
            listener.suppress_event()  # type: ignore[attr-defined]
        # So that pynput does nothing more with any key.
        return False

    listener = Listener(win32_event_filter=sift)
    with listener:
        yield


def _is_held(hotkey: Hotkey) -> bool:
    def down(code: int) -> bool:
        return bool(_user32.GetAsyncKeyState(code) & 0x8000)

    held = {name for name, codes in _KEYS.items() if any(map(down, codes))}
    return held == hotkey.modifiers and not ("Ctrl" in held and down(_RIGHT_ALT))
