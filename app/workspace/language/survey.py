"""Notices files that changed on disk. Most servers leave that to their client."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from app.workspace.ignores import NEVER_SEARCHED, Ignores
from app.workspace.language.catalogue import Language
from app.workspace.workspace import is_secret

CREATED, CHANGED, DELETED = 1, 2, 3
_MOST_ENTRIES = 30_000


class Survey:
    """It looks when asked, so it costs nothing while idle and needs no watches from the system."""

    def __init__(self, root: Path, language: Language) -> None:
        self._root = root
        self._language = language
        self._stamps: dict[str, int] = {}

    def changes(self) -> dict[Path, int]:
        """Since the last call. Blocks."""
        before, now = self._stamps, {}
        watched = (str(path) for pattern in self._language.watched for path in self._root.glob(pattern))
        with suppress(OSError):
            for name in chain(filter(None, islice(self._sources(), _MOST_ENTRIES)), watched):
                with suppress(OSError):
                    status = os.stat(name)  # noqa: PTH116
                    now[name] = hash((status.st_mtime_ns, status.st_size, status.st_ino))
        self._stamps = now
        found = dict.fromkeys(before.keys() - now.keys(), DELETED)
        for name, stamp in now.items():
            if stamp != before.get(name):
                found[name] = CHANGED if name in before else CREATED
        return {path: how for name, how in found.items() if not is_secret(path := Path(name))}

    def _sources(self) -> Iterator[str | None]:
        """Shallowest first, with None for every other entry, so that those count towards the limit."""
        ignores, suffixes = Ignores(self._root), tuple(self._language.suffixes)
        folders = [self._root]
        for folder in folders:
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    searched = not entry.name.startswith(".") and entry.name not in NEVER_SEARCHED
                    is_folder = searched and entry.is_dir(follow_symlinks=False)
                    if is_folder and not ignores.hides(Path(entry.path), True):
                        folders.append(Path(entry.path))
                    yield entry.path if entry.name.lower().endswith(suffixes) else None
