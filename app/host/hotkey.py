"""A key combination that works from any program, as `desktop.hotkey` spells it."""

import string
from typing import Literal, NamedTuple, get_args

from app.protocol.errors import MaxwellError

Modifier = Literal["Ctrl", "Alt", "Shift", "Super"]
"""The physical keys, on macOS too: Control, Option, Shift and Command."""

MODIFIERS: tuple[Modifier, ...] = get_args(Modifier)
_MODIFIER_NAMES: dict[str, Modifier] = {name.lower(): name for name in MODIFIERS} | {
    "control": "Ctrl",
    "option": "Alt",
    "cmd": "Super",
    "command": "Super",
    "meta": "Super",
    "win": "Super",
}
_ALONE = (*(f"F{number}" for number in range(1, 21)), "Print", "Pause")
"""These type nothing, so they need no modifier."""
KEYS = (*string.ascii_uppercase, *string.digits, "Space", "Insert", "Home", "End", "PgUp", "PgDown", *_ALONE)
_KEY_NAMES = {name.lower(): name for name in KEYS} | {"ins": "Insert", "pageup": "PgUp", "pagedown": "PgDown"}
_KEYSYMS = {"Space": "space", "PgUp": "Prior", "PgDown": "Next"}
_EXAMPLE = "Use one such as Ctrl+Alt+M."


class Hotkey(NamedTuple):
    modifiers: frozenset[Modifier]
    key: str
    """One of `KEYS`."""

    def __str__(self) -> str:
        return "+".join((*(name for name in MODIFIERS if name in self.modifiers), self.key))

    @property
    def keysym(self) -> str:
        """The key's name in X11 and xkbcommon."""
        return self.key.lower() if len(self.key) == 1 else _KEYSYMS.get(self.key, self.key)


def parse_hotkey(text: str) -> Hotkey:
    """Case, spaces and the order of the modifiers do not matter. `str` of the result is the usual spelling."""

    def refusal(reason: str, remedy: str = _EXAMPLE) -> MaxwellError:
        return MaxwellError(f"“{text[:60]}” cannot be a hotkey: {reason}.", remedy)

    *held, last = (word.strip() for word in text.split("+"))
    for word in held:
        if word.lower() not in _MODIFIER_NAMES:
            raise refusal(f"“{word[:20]}” is not Ctrl, Alt, Shift or Super")
    if not last or last.lower() in _MODIFIER_NAMES:
        raise refusal("it does not end with a key")
    if last.lower() not in _KEY_NAMES:
        raise refusal(
            f"“{last[:20]}” is not a key that can be used",
            "End it with a letter, a digit, F1 to F20, Space, Insert, Home, End, PgUp, PgDown, Print or Pause.",
        )
    hotkey = Hotkey(frozenset(_MODIFIER_NAMES[word.lower()] for word in held), _KEY_NAMES[last.lower()])
    if hotkey.modifiers <= {"Shift"} and hotkey.key not in _ALONE:
        raise refusal("without Ctrl, Alt or Super it would go off as you type")
    return hotkey
