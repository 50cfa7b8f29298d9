"""Which keys are the terminal's, and what each sends."""

import sys

from PySide6.QtCore import Qt
from PySide6.QtGui import QInputEvent, QKeyEvent

from app.ui.terminal.emulator.encoding import NAMED_KEYS, Held, named_key, typed
from app.ui.terminal.emulator.screen import Screen

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_MAC = sys.platform == "darwin"
# On macOS Qt calls the Command key Control, and the Control key Meta.
_CONTROL, _SYSTEM = (
    (_Modifier.MetaModifier, _Modifier.ControlModifier)
    if _MAC
    else (_Modifier.ControlModifier, _Modifier.MetaModifier)
)
_HELD = ((_Modifier.ShiftModifier, Held.SHIFT), (_Modifier.AltModifier, Held.ALT), (_CONTROL, Held.CONTROL))
_NAMES: dict[int, str] = {_Key[f"Key_{name}"]: name for name in NAMED_KEYS}
_WINDOWS_WITH_CONTROL = {
    *(_Key.Key_QuoteLeft, _Key.Key_PageUp, _Key.Key_PageDown, _Key.Key_Tab, _Key.Key_Insert),
    *(() if _MAC else (_Key.Key_J, _Key.Key_Comma, *range(_Key.Key_1, _Key.Key_9 + 1))),
}
# What Cmd does in every macOS text field, said in the shell's own keys.
_MAC_EDITING: dict[int, str] = {_Key.Key_Left: "\x01", _Key.Key_Right: "\x05", _Key.Key_Backspace: "\x15"}


def held_in(event: QInputEvent) -> Held:
    return Held(sum(held for modifier, held in _HELD if modifier in event.modifiers()))


def is_the_windows(screen: Screen, event: QKeyEvent) -> bool:
    """Whether a shortcut of the window comes first. If it has none, the terminal gets the key after all."""
    held, key = held_in(event), event.key()
    return (
        _SYSTEM in event.modifiers()
        or Held.CONTROL | Held.SHIFT in held
        or key in (_Key.Key_F1, _Key.Key_F6)
        or (held == Held.CONTROL and key in _WINDOWS_WITH_CONTROL)
        # At a prompt, a file's name and Enter after it would run the last command with that name on its end.
        or (held == Held.CONTROL and key == _Key.Key_P and not _MAC and not screen.alternate)
        or (held == Held.SHIFT and key == _Key.Key_Insert)
    )


def text_for(screen: Screen, event: QKeyEvent) -> str:
    held, key, text = held_in(event), event.key(), event.text()
    if _SYSTEM in event.modifiers():
        return _MAC_EDITING.get(key, "") if _MAC else ""
    if key in _NAMES:
        return named_key(screen, _NAMES[key], held)
    # AltGr, which Windows reports as Ctrl+Alt, and Option on macOS both make characters.
    composes = held & ~Held.SHIFT == (Held.ALT if _MAC else Held.CONTROL | Held.ALT)
    if composes and text and text.isprintable() and sys.platform != "linux":
        return text
    if Held.CONTROL in held and _Key.Key_Space <= key <= _Key.Key_AsciiTilde:
        text = chr(key)
    return typed(text, held)
