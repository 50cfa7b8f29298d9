"""A stand-in for xdg-desktop-portal, on a bus of the test's own."""

import asyncio
import subprocess
from contextlib import asynccontextmanager, suppress

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.asyncio import open_dbus_connection

PATH = "/org/freedesktop/portal/desktop"
SIGNATURES = {
    "org.freedesktop.host.portal.Registry.Register": "sa{sv}",
    "org.freedesktop.portal.Screenshot.Screenshot": "sa{sv}",
    "org.freedesktop.portal.GlobalShortcuts.CreateSession": "a{sv}",
    "org.freedesktop.portal.GlobalShortcuts.BindShortcuts": "oa(sa{sv})sa{sv}",
}
# With no service folders, it cannot start a real portal that is installed here.
CONFIG = """<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


class Portal:
    def __init__(self, connection):
        self.connection = connection
        self.calls = []
        self.lacks = set()
        self.declines = set()
        self.file = None
        self.bound = asyncio.Queue()
        """The session and the shortcut's id, for each that it has bound."""

    async def serve(self):
        while True:
            message = await self.connection.receive()
            if message.header.message_type == MessageType.method_call:
                await self._answer(message)

    async def activate(self, session, shortcut):
        await self.emit(PATH, "GlobalShortcuts", "Activated", "osta{sv}", (session, shortcut, 0, {}))

    async def emit(self, path, interface, member, signature, body):
        signal = new_signal(
            DBusAddress(path, interface=f"org.freedesktop.portal.{interface}"), member, signature, body
        )
        signal.header.fields[HeaderFields.destination] = self._client
        await self.connection.send(signal)

    async def _answer(self, message):
        fields, body = message.header.fields, message.body
        member, self._client = fields[HeaderFields.member], fields[HeaderFields.sender]
        self.calls.append((member, body))
        expected = SIGNATURES.get(f"{fields[HeaderFields.interface]}.{member}")
        if member in self.lacks or fields[HeaderFields.signature] != expected:
            await self.connection.send(new_error(message, "org.freedesktop.DBus.Error.UnknownMethod"))
            return
        if member == "Register":
            await self.connection.send(new_method_return(message))
            return
        sender = self._client[1:].replace(".", "_")
        handle = f"{PATH}/request/{sender}/{body[-1]['handle_token'][1]}"
        if member == "Screenshot":
            results = {"uri": ("s", self.file.as_uri())}
        elif member == "CreateSession":
            results = {
                "session_handle": ("s", f"{PATH}/session/{sender}/{body[-1]['session_handle_token'][1]}")
            }
        else:
            results = {"shortcuts": ("a(sa{sv})", [(name, {}) for name, _ in body[1]])}
        # The response may overtake the reply.
        await self.emit(
            handle, "Request", "Response", "ua{sv}", (1, {}) if member in self.declines else (0, results)
        )
        await self.connection.send(new_method_return(message, "o", (handle,)))
        if member == "BindShortcuts":
            self.bound.put_nowait((body[0], body[1][0][0]))


@asynccontextmanager
async def wayland_desktop(folder, monkeypatch):
    config = folder / "bus.conf"
    config.write_text(CONFIG)
    command = ["dbus-daemon", f"--config-file={config}", "--nofork", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as bus:
        try:
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", bus.stdout.readline().strip())
            monkeypatch.setenv("WAYLAND_DISPLAY", str(folder / "no-compositor"))
            monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
            async with await open_dbus_connection() as connection:
                await connection.send(message_bus.RequestName("org.freedesktop.portal.Desktop"))
                while (await connection.receive()).header.message_type != MessageType.method_return:
                    pass
                portal = Portal(connection)
                serving = asyncio.create_task(portal.serve())
                try:
                    yield portal
                finally:
                    serving.cancel()
                    with suppress(asyncio.CancelledError, EOFError):
                        await serving
        finally:
            bus.terminate()
