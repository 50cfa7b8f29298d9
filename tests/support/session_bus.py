"""A session bus of a test's own, with GNOME Keyring or a stand-in notification service on it."""

import os
import subprocess
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path

from jeepney import DBusAddress, HeaderFields, MessageType, message_bus, new_method_return, new_signal
from jeepney.io.blocking import open_dbus_connection

from tests.support.display import until

# It names no service folder, so nothing starts on demand: no keyring, and no unlock prompt.
_CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={socket}</listen>
  <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


class SessionBus:
    def __init__(self):
        # A test's own folder is too long for a socket's path.
        self._scratch = tempfile.TemporaryDirectory(dir="/tmp")
        self.folder = Path(self._scratch.name)
        (self.folder / "bus.conf").write_text(_CONFIG.format(socket=self.folder / "bus"))
        command = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={self.folder / 'bus.conf'}"]
        self._daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.address = self._daemon.stdout.readline().strip()
        self.keyring = None

    def has(self, name):
        with open_dbus_connection(self.address) as connection:
            return connection.send_and_get_reply(message_bus.NameHasOwner(name)).body[0]

    def start_keyring(self, home):
        """Unlocked, with its files in `home`."""
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(self.folder),
            "DBUS_SESSION_BUS_ADDRESS": self.address,
        }
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        quiet = subprocess.DEVNULL
        self.keyring = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
        )
        self.keyring.stdin.write(b"a password")
        self.keyring.stdin.close()
        until(lambda: self.has("org.freedesktop.secrets"))
        until(lambda: list(home.rglob("login.keyring")))

    def secrets(self):
        from secretstorage import Collection

        with open_dbus_connection(self.address) as connection:
            return sorted(item.get_secret().decode() for item in Collection(connection).get_all_items())

    def lock_keyring(self):
        from secretstorage import Collection

        with open_dbus_connection(self.address) as connection:
            Collection(connection).lock()

    def close(self):
        if self.keyring:
            self.keyring.kill()
            self.keyring.wait()
        self._daemon.terminate()
        self._daemon.communicate()
        self._scratch.cleanup()


class Notifications:
    """It ends with the bus."""

    _NAME = "org.freedesktop.Notifications"

    def __init__(self, bus, abilities=("actions", "body", "body-markup")):
        self.shown = []
        """The title and body of each. Its id is its place here, from 1."""
        self.closed = []
        self._abilities = list(abilities)
        self._connection = open_dbus_connection(bus.address)
        self._connection.send_and_get_reply(message_bus.RequestName(self._NAME))
        threading.Thread(target=self._serve, daemon=True).start()

    def click(self, number):
        origin = DBusAddress("/org/freedesktop/Notifications", interface=self._NAME)
        self._connection.send(new_signal(origin, "ActionInvoked", "us", (number, "default")))

    def _serve(self):
        with closing(self._connection) as connection, suppress(OSError):
            while True:
                message = connection.receive()
                if message.header.message_type == MessageType.method_call:
                    connection.send(new_method_return(message, *self._answer(message)))

    def _answer(self, message):
        match message.header.fields[HeaderFields.member]:
            case "GetCapabilities":
                return "as", (self._abilities,)
            case "Notify" if "default" in message.body[5]:
                self.shown.append(message.body[3:5])
                return "u", (len(self.shown),)
            case "CloseNotification":
                self.closed.append(message.body[0])
        return ()
