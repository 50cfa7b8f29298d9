"""The operating system's own store of secrets. Every call may block for as long as an unlock prompt is up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from app.protocol.errors import MaxwellError

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend


class KeyringError(MaxwellError):
    """Its cause is a clause without a full stop, for the caller to go on from."""


class SystemKeyring:
    def __init__(self, service: str) -> None:
        self._service = service

    def describe(self) -> str:
        """Which keyring there is. It unlocks nothing."""
        with _opened():
            names = {"win32": "Windows Credential Manager", "darwin": "The macOS Keychain"}
            return names.get(sys.platform, "The Secret Service")

    def read(self, name: str) -> str:
        with _opened() as backend:
            return backend.get_password(self._service, name) or ""

    def write(self, name: str, secret: str) -> None:
        with _opened() as backend:
            backend.set_password(self._service, name, secret)

    def delete(self, name: str) -> None:
        with _opened() as backend:
            # The back ends report a missing entry and a failure with one and the same error.
            if backend.get_password(self._service, name) is not None:
                backend.delete_password(self._service, name)


@contextmanager
def _opened() -> Iterator["KeyringBackend"]:
    # Named outright: left to choose, the library takes any installed back end, plain text files included.
    from keyring.errors import InitError, KeyringLocked

    if sys.platform == "win32":
        from keyring.backends.Windows import WinVaultKeyring as Backend
    elif sys.platform == "darwin":
        from keyring.backends.macOS import Keyring as Backend
    else:
        from keyring.backends.SecretService import Keyring as Backend

    if not Backend.viable:
        raise KeyringError("This system has no keyring", "Start one, such as GNOME Keyring or KWallet.")
    try:
        yield Backend()  # type: ignore[no-untyped-call]
    except KeyringLocked:
        raise KeyringError("The keyring is locked", "Unlock it and try again.") from None
    except InitError:
        raise KeyringError("The keyring is not set up", "Create a default keyring in it.") from None
    except Exception as error:
        # Each system has errors of its own. Their texts are left out, since one might quote the secret.
        raise KeyringError(f"The keyring failed ({type(error).__name__})", "Try again.") from None
