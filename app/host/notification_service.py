"""The desktop's notifications on Linux, over D-Bus. They need no tray, and unlike Qt's they can be clicked."""

import asyncio
import html
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from jeepney import DBusAddress, HeaderFields, MatchRule, message_bus, new_method_call
from jeepney.io.asyncio import DBusRouter, open_dbus_connection
from jeepney.wrappers import unwrap_msg

from app.host.folders import RESOURCES
from app.host.threads import cancel_and_wait

_log = logging.getLogger(__name__)

_NAME, _PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
_SERVICE = DBusAddress(_PATH, bus_name=_NAME, interface=_NAME)
_ANSWER_SECONDS = 5
_USUAL_TIME, _UNTIL_CLOSED = -1, 0


class NotificationService:
    """It shows one at a time: each replaces the one before. Await one call before making the next."""

    def __init__(self, clicked: Callable[[str], None]) -> None:
        """`clicked` is given the desktop's activation token, if there is one."""
        self._clicked = clicked
        self._connection = AsyncExitStack()
        self._router: DBusRouter | None = None
        self._shown = 0

    async def show(self, title: str, text: str, *, lasting: bool) -> bool:
        """False if this desktop has no such service."""
        icon = (RESOURCES / "icons" / "maxwell.svg").as_uri()
        try:
            (abilities,) = await self._call("GetCapabilities")
            body = html.escape(text, quote=False) if "body-markup" in abilities else text
            time = _UNTIL_CLOSED if lasting else _USUAL_TIME
            arguments: tuple[object, ...] = (
                "Maxwell",
                self._shown,
                icon,
                title,
                body,
                ["default", "Open"],
                {},
                time,
            )
            (self._shown,) = await self._call("Notify", "susssasa{sv}i", arguments)
        except Exception as error:
            # A missing bus, a missing service and a broken one each raise something else.
            _log.info("No notification service: %r", error)
            await self.close()
            return False
        return True

    async def withdraw(self) -> None:
        shown, self._shown = self._shown, 0
        if shown:
            try:
                await self._call("CloseNotification", "u", (shown,))
            except Exception as error:
                _log.info("A notification could not be closed: %r", error)

    async def close(self) -> None:
        self._router, self._shown = None, 0
        try:
            await self._connection.aclose()
        except Exception as error:
            _log.info("The session bus has gone: %r", error)

    async def _call(self, method: str, signature: str | None = None, body: tuple[object, ...] = ()) -> Any:
        async with asyncio.timeout(_ANSWER_SECONDS):
            router = self._router = self._router or await self._connect()
            return unwrap_msg(
                await router.send_and_get_reply(new_method_call(_SERVICE, method, signature, body))
            )

    async def _connect(self) -> DBusRouter:
        connection = await self._connection.enter_async_context(await open_dbus_connection())
        router = await self._connection.enter_async_context(DBusRouter(connection))
        rule = MatchRule(type="signal", interface=_NAME, path=_PATH)
        signals = self._connection.enter_context(router.filter(rule, bufsize=0))
        await router.send_and_get_reply(message_bus.AddMatch(rule))
        self._connection.push_async_callback(cancel_and_wait, asyncio.create_task(self._listen(signals)))
        return router

    async def _listen(self, signals: "asyncio.Queue[Any]") -> None:
        token = ""
        while True:
            signal = await signals.get()
            match signal.header.fields[HeaderFields.member], signal.body:
                case "ActivationToken", (self._shown, str(given)):
                    token = given
                case "ActionInvoked", (self._shown, _):
                    self._clicked(token)
                    token = ""
