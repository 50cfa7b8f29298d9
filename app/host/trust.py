"""Whether a workspace's own .maxwell folder may take effect.

Whatever comes from there (settings, hooks, plugins, language servers) must be read through `Trust.files`.
"""

import hashlib
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Literal

from app.host.files import explain
from app.host.permissions import Permissions
from app.host.settings import Settings
from app.host.settings_file import SettingsFile
from app.protocol.errors import MaxwellError

_SETTINGS = "settings.toml"
_MOST_ENTRIES = 1000
_MOST_BYTES = 20_000_000


class Trust:
    """It covers the folder's exact contents, so it lapses when a pull or a command changes them. Blocks."""

    def __init__(self, permissions: Permissions, workspace: Path) -> None:
        self.folder = workspace / ".maxwell"
        self._permissions = permissions

    def state(self) -> Literal["empty", "untrusted", "changed", "trusted"]:
        files, trusted = self.offered(), self._permissions.load().trusted
        if not files:
            return "empty"
        return "untrusted" if trusted is None else "trusted" if trusted == _digest(files) else "changed"

    def files(self) -> Mapping[str, bytes]:
        """The very bytes that were trusted, by relative path; nothing unless the folder is still just that."""
        try:
            trusted = self._permissions.load().trusted if self.folder.is_dir() else None
            files = self.offered() if trusted else {}
        except MaxwellError:
            return {}
        return files if _digest(files) == trusted else {}

    def settings(self, base: Settings) -> Settings:
        data = self.files().get(_SETTINGS)
        return base if data is None else SettingsFile(self.folder / _SETTINGS).laid_over(base, data)

    def give(self, files: Mapping[str, bytes]) -> None:
        """Trust these contents, which the user has been shown."""
        self._permissions.set_trusted(_digest(files))

    def withdraw(self) -> None:
        self._permissions.set_trusted(None)

    def offered(self) -> dict[str, bytes]:
        """What the folder holds now, trusted or not."""
        try:
            entries = list(islice(self.folder.rglob("*"), _MOST_ENTRIES + 1))
            paths = sorted(path for path in entries if path.is_file())
            if len(entries) > _MOST_ENTRIES or sum(path.stat().st_size for path in paths) > _MOST_BYTES:
                raise MaxwellError(f"{self.folder} is over 1,000 files or 20 MB, too much to trust.")
            return {path.relative_to(self.folder).as_posix(): path.read_bytes() for path in paths}
        except OSError as error:
            raise explain(error, self.folder) from error


def _digest(files: Mapping[str, bytes]) -> str:
    listing = [(name, hashlib.sha256(data).hexdigest()) for name, data in sorted(files.items())]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()
