"""A field that records a hotkey as the user presses it."""

import sys
from contextlib import suppress

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QLineEdit

from app.host.hotkey import Modifier, parse_hotkey
from app.protocol.errors import MaxwellError

_KEY, _HELD = Qt.Key, Qt.KeyboardModifier
# On macOS, Qt calls Command "Control", and Control "Meta".
_MODIFIERS: dict[Qt.KeyboardModifier, Modifier] = {
    _HELD.ControlModifier: "Super" if sys.platform == "darwin" else "Ctrl",
    _HELD.AltModifier: "Alt",
    _HELD.ShiftModifier: "Shift",
    _HELD.MetaModifier: "Ctrl" if sys.platform == "darwin" else "Super",
}
_MODIFIER_KEYS = (
    *(_KEY.Key_Control, _KEY.Key_Alt, _KEY.Key_AltGr, _KEY.Key_Shift, _KEY.Key_Meta),
    *(_KEY.Key_Super_L, _KEY.Key_Super_R, _KEY.Key_CapsLock, _KEY.Key_NumLock),
)
_FOR_THE_DIALOG = (_KEY.Key_Escape, _KEY.Key_Return, _KEY.Key_Enter, _KEY.Key_Tab, _KEY.Key_Backtab)


def _held(event: QKeyEvent) -> list[Modifier]:
    return [name for flag, name in _MODIFIERS.items() if event.modifiers() & flag]


def _hotkey_of(event: QKeyEvent) -> str:
    hotkey = parse_hotkey("+".join((*_held(event), QKeySequence(event.key()).toString())))
    # A Ctrl+V out of habit would take pasting from the whole desktop.
    if event.modifiers() == _HELD.ControlModifier and _KEY.Key_A <= event.key() <= _KEY.Key_Z:
        raise MaxwellError(f"Other programs need {hotkey}.", "Hold Alt or Shift as well.")
    return str(hotkey)


class HotkeyField(QLineEdit):
    """`text()` is the hotkey in the form of `desktop.hotkey`. Backspace empties it, which means no key."""

    changed = Signal(str)
    refused = Signal(str)
    """Why what was pressed cannot be a hotkey. The field keeps what it had."""

    def __init__(self, hotkey: str = "") -> None:
        super().__init__(hotkey)
        self.setAccessibleName("Hotkey")
        self.setAccessibleDescription("Press the keys that you want. Backspace means no hotkey.")
        self.setToolTip(self.accessibleDescription())
        self.setPlaceholderText("No key. Press the keys that you want")
        self.setReadOnly(True)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)

    def record(self, hotkey: str) -> None:
        self.setText(hotkey)
        self.changed.emit(hotkey)

    def event(self, event: QEvent) -> bool:
        """A key that cannot be a hotkey stays a shortcut of the dialog."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            with suppress(MaxwellError):
                _hotkey_of(event)
                event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        held = _held(event)
        if event.key() in _MODIFIER_KEYS or (event.key() in _FOR_THE_DIALOG and not held):
            event.ignore()
        elif event.key() in (_KEY.Key_Backspace, _KEY.Key_Delete) and not held:
            self.record("")
        else:
            try:
                self.record(_hotkey_of(event))
            except MaxwellError as error:
                self.refused.emit(str(error))
