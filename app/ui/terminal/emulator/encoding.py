"""What a program is sent for a key, a click or a paste. The codes are xterm's."""

import re
from enum import IntEnum, IntFlag

from pyte import modes

from app.ui.terminal.emulator.screen import MOUSE_MODES, Mode, Screen


class Held(IntFlag):
    NOTHING = 0
    SHIFT = 1
    ALT = 2
    CONTROL = 4


class Button(IntEnum):
    LEFT = 0
    MIDDLE = 1
    RIGHT = 2
    NONE = 3
    WHEEL_UP = 64
    WHEEL_DOWN = 65


_CURSOR_KEYS = {"Up": "A", "Down": "B", "Right": "C", "Left": "D", "End": "F", "Home": "H"}
_LETTERED_KEYS = _CURSOR_KEYS | {"F1": "P", "F2": "Q", "F3": "R", "F4": "S"}
_NUMBERED_KEYS = {"Insert": 2, "Delete": 3, "PageUp": 5, "PageDown": 6} | {
    f"F{key}": number for key, number in enumerate((15, 17, 18, 19, 20, 21, 23, 24), 5)
}
_TEXT_KEYS = {"Return": "\r", "Enter": "\r", "Tab": "\t", "Escape": "\x1b", "Backspace": "\x7f"}
NAMED_KEYS = (*_LETTERED_KEYS, *_NUMBERED_KEYS, *_TEXT_KEYS, "Backtab")

_CONTROLLED = dict(zip(" 2345678/-?", "\0\0\x1b\x1c\x1d\x1e\x1f\x7f\x1f\x1f\x7f", strict=True))
_NOT_PASTED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def named_key(screen: Screen, name: str, held: Held = Held.NOTHING) -> str:
    if name == "Backtab" or (name == "Tab" and Held.SHIFT in held):
        return "\x1b[Z"
    if name in _NUMBERED_KEYS:
        return f"\x1b[{_NUMBERED_KEYS[name]};{held + 1}~" if held else f"\x1b[{_NUMBERED_KEYS[name]}~"
    if letter := _LETTERED_KEYS.get(name):
        if held:
            return f"\x1b[1;{held + 1}{letter}"
        return (
            "\x1b[" if name in _CURSOR_KEYS and not screen.has(Mode.APPLICATION_CURSOR) else "\x1bO"
        ) + letter
    text = "\b" if name == "Backspace" and Held.CONTROL in held else _TEXT_KEYS[name]
    if text == "\r" and modes.LNM in screen.mode:
        text = "\r\n"
    return typed(text, held & Held.ALT)


def typed(text: str, held: Held) -> str:
    if Held.CONTROL in held and len(text) == 1:
        text = chr(ord(text) & 0x1F) if "@" <= text <= "~" else _CONTROLLED.get(text, text)
    return "\x1b" + text if text and Held.ALT in held else text


def pasted(screen: Screen, text: str) -> str:
    """Control characters are dropped, so the text can neither end the bracket nor act as a key."""
    text = _NOT_PASTED.sub("", text).replace("\r\n", "\r").replace("\n", "\r")
    return f"\x1b[200~{text}\x1b[201~" if screen.has(Mode.BRACKETED_PASTE) else text


def wants_mouse(screen: Screen) -> bool:
    return any(map(screen.has, MOUSE_MODES))


def mouse_report(
    screen: Screen,
    button: Button,
    column: int,
    line: int,
    held: Held,
    *,
    moved: bool = False,
    up: bool = False,
) -> bytes:
    """Empty if the program has not asked for this. `column` and `line` count from 0."""
    if (
        moved
        and not screen.has(Mode.MOUSE_MOVES)
        and (button is Button.NONE or not screen.has(Mode.MOUSE_DRAGS))
    ):
        return b""
    if screen.has(Mode.MOUSE_PRESSES):
        if up:
            return b""
        held = Held.NOTHING
    extras = 4 * held.value + 32 * moved
    if screen.has(Mode.MOUSE_DECIMAL):
        return f"\x1b[<{button + extras};{column + 1};{line + 1}{'m' if up else 'M'}".encode()
    numbers = (32 + (Button.NONE if up else button) + extras, 33 + column, 33 + line)
    return b"\x1b[M" + bytes(numbers) if max(numbers) < 256 else b""
