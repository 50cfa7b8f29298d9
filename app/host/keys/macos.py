"""The hotkey on macOS."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import Quartz
from pynput import keyboard
from pynput._util.darwin_vks import SYMBOLS  # type: ignore[import-not-found]

from app.host.hotkey import Hotkey, Modifier
from app.host.keys.refusal import ANOTHER_KEY, refusal
from app.host.macos_permissions import require_keyboard

_NAMES = {"PgUp": "page_up", "PgDown": "page_down"}
_FLAGS: dict[Modifier, int] = {
    "Ctrl": Quartz.kCGEventFlagMaskControl,
    "Alt": Quartz.kCGEventFlagMaskAlternate,
    "Shift": Quartz.kCGEventFlagMaskShift,
    "Super": Quartz.kCGEventFlagMaskCommand,
}


class _Tap(keyboard.Listener):
    """pynput's own reads the keyboard layout and makes NSEvents on its thread, which crashes beside Qt."""

    _EVENTS = Quartz.CGEventMaskBit(Quartz.kCGEventKeyDown)

    port: Any = None
    """None if macOS has refused the tap."""

    def _create_event_tap(self) -> Any:
        self.port = super()._create_event_tap()  # type: ignore[misc]
        return self.port

    def _run(self) -> None:
        super(keyboard.Listener, self)._run()

    def _handle_message(self, *_: object) -> None:
        pass


@contextmanager
def listening(hotkey: Hotkey, pressed: Callable[[], object]) -> Iterator[None]:
    """Entering and leaving block. `pressed` is called on another thread."""
    require_keyboard()
    code = _code_of(hotkey)

    def sift(kind: int, event: Any) -> Any:
        # macOS turns off a tap that was slow once, as on a machine that is loading a model.
        if kind == Quartz.kCGEventTapDisabledByTimeout:
            Quartz.CGEventTapEnable(tap.port, True)
        if kind != Quartz.kCGEventKeyDown:
            return event
        held = {name for name, flag in _FLAGS.items() if Quartz.CGEventGetFlags(event) & flag}
        key = Quartz.CGEventGetIntegerValueField(event, Quartz.kCGKeyboardEventKeycode)
        if key != code or held != hotkey.modifiers:
            return event
        pressed()
        return None

    tap = _Tap(darwin_intercept=sift)
    with tap:
        if tap.port is None:
            raise refusal(hotkey, "macOS has not yet applied its permissions", "Start Maxwell again.")
        try:
            yield
        finally:
            # pynput leaves it on, and every key would wait for a thread that has ended.
            Quartz.CGEventTapEnable(tap.port, False)


def _code_of(hotkey: Hotkey) -> int:
    """A letter or digit is the key at its place on a US keyboard."""
    if len(hotkey.key) == 1:
        return int(min(code for code, symbol in SYMBOLS.items() if symbol == hotkey.key.lower()))
    named = keyboard.Key.__members__.get(_NAMES.get(hotkey.key, hotkey.key.lower()))
    if named is None or named.value.vk is None:
        raise refusal(hotkey, f"a Mac has no {hotkey.key} key", ANOTHER_KEY)
    return named.value.vk
