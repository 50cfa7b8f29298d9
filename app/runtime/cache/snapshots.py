"""KV snapshots on disk. They are a cache: any of them may vanish or be damaged, and that costs only time.

A file is named `maxwell.IDENTITY.KEY.FAMILY.CHECKSUM.kv`, so one rename makes it and its checksum appear together.
The snapshots of one family begin with the same tokens.
All methods block, and touch no file that Maxwell did not name: the folder may be the user's own.
"""

import hashlib
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

import xxhash

from app.host.files import free_bytes

# Snapshots never take the last of a disk.
RESERVE_BYTES = 2 * 1024**3
_ABANDONED_SECONDS = 300


def _checksum(path: Path) -> str:
    with path.open("rb", buffering=0) as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def _last_use(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


class SnapshotFolder:
    def __init__(self, path: Path, limit_bytes: int, reserve_bytes: int = RESERVE_BYTES) -> None:
        self.path = path
        self._limit = limit_bytes
        self._reserve = reserve_bytes

    def prepare(self) -> None:
        """Create the folder, and clear away writes that a crash cut short. Raises OSError."""
        self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
        for unfinished in self.path.glob("maxwell.*.part"):
            # A recent one may be another Maxwell's, still being written.
            if time.time() - unfinished.stat().st_mtime > _ABANDONED_SECONDS:
                _remove(unfinished)

    def begin(self) -> Path:
        """Where the engine should write. Raises OSError if there is no room."""
        self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._evict()
        if free_bytes(self.path) < self._reserve:
            raise OSError("the disk is nearly full")
        return self.path / f"maxwell.{uuid.uuid4().hex}.part"

    def commit(self, written: Path, identity: str, key: str, family: str) -> None:
        """Make a finished write the key's snapshot. There is no fsync: the checksum exposes a torn file."""
        try:
            if written.stat().st_size > self._limit:
                raise OSError("one would be larger than snapshots.disk_limit")
            final = self.path / f"maxwell.{identity}.{key}.{family}.{_checksum(written)}.kv"
            written.replace(final)
        finally:
            _remove(written)
        for older in self._files(identity, key):
            if older != final:
                _remove(older)
        self._evict()

    def abandon(self, written: Path) -> None:
        _remove(written)

    def find(self, identity: str, key: str, family: str | None = None) -> Path | None:
        """The key's snapshot, or else the family's last used. A damaged one would abort the engine, and is deleted."""
        relatives = self._files(identity, f"*.{family}") if family else []
        for path in (*self._files(identity, key), *sorted(relatives, key=_last_use, reverse=True)):
            with suppress(OSError):
                if _checksum(path) == path.name.split(".")[-2]:
                    with suppress(OSError):
                        os.utime(path)
                    return path
            _remove(path)
        return None

    def delete(self, key: str) -> None:
        """For every model, and with the keys that extend this one by a dash."""
        for path in (*self._files("*", key), *self._files("*", f"{key}-*")):
            _remove(path)

    def _files(self, identity: str, key: str) -> list[Path]:
        return list(self.path.glob(f"maxwell.{identity}.{key}.*.kv"))

    def _evict(self) -> None:
        """Least recently used first."""
        files = sorted(
            ((path.stat(), path) for path in self._files("*", "*")), key=lambda f: f[0].st_mtime_ns
        )
        excess = max(
            sum(stat.st_size for stat, _ in files) - self._limit, self._reserve - free_bytes(self.path)
        )
        for stat, path in files:
            if excess <= 0:
                break
            _remove(path)
            excess -= stat.st_size
