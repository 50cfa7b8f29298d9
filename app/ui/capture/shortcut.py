"""Keeps the hotkey of the settings registered."""

import asyncio
from collections.abc import Awaitable, Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from app.host.hotkey import Hotkey, parse_hotkey
from app.host.keys.watch import watch_hotkey
from app.host.threads import cancel_and_wait
from app.protocol.errors import MaxwellError
from app.ui.capture.hotkey_field import HotkeyField
from app.ui.stage import Stage

Watch = Callable[[Hotkey, Callable[[], object]], Awaitable[None]]


async def watch_desktop(hotkey: Hotkey, pressed: Callable[[], object]) -> None:
    """A program that runs off screen takes no key from whatever desktop there may be."""
    if QGuiApplication.platformName() != "offscreen":
        await watch_hotkey(hotkey, pressed)


class Shortcut:
    def __init__(self, stage: Stage, watch: Watch, pressed: Callable[[], object]) -> None:
        self._stage, self._watch, self._pressed = stage, watch, pressed
        self._wanted = stage.maxwell.settings.desktop.hotkey
        self._problem = ""
        self._watching: asyncio.Task[None] | None = None
        stage.window.requests.settings_changed.connect(self._follow_settings)

    def register(self) -> None:
        earlier = self._watching
        self._watching = self._stage.jobs.start(lambda: self._hold(self._wanted, earlier))

    def _follow_settings(self) -> None:
        if (wanted := self._stage.maxwell.settings.desktop.hotkey) != self._wanted:
            self._wanted = wanted
            self.register()

    async def _hold(self, text: str, earlier: "asyncio.Task[None] | None") -> None:
        await cancel_and_wait(earlier)
        notices = self._stage.window.chat.notices
        if self._problem:
            notices.withdraw(self._problem)
        try:
            if text.strip():
                hotkey = parse_hotkey(text)
                await self._watch(hotkey, lambda: self._hear(hotkey))
        except MaxwellError as error:
            self._problem = f"{error} Ask About the Screen, in the Chat menu, works without it."
            notices.report(self._problem, self.register)

    def _hear(self, hotkey: Hotkey) -> None:
        # The key never reaches a field that is waiting to record it.
        if isinstance(field := QApplication.focusWidget(), HotkeyField):
            field.record(str(hotkey))
        else:
            self._pressed()
