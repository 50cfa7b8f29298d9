"""Unsaved text, kept on disk so that neither a crash nor quitting loses it."""

import json
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter

from app.host.files import explain, write_atomically
from app.host.locks import ProcessLock
from app.workspace.editing.encoding import ENCODINGS, LINE_ENDS, Contents, Form


@dataclass(frozen=True)
class Origin:
    folder: Path | None
    """The one that was open."""
    path: Path | None
    on_disk: str
    """The digest of the file that the text was made from."""


@dataclass(frozen=True)
class Draft:
    key: str
    origin: Origin
    contents: Contents


@dataclass(frozen=True)
class _Heading:
    version: Literal[1]
    origin: Origin
    form: Form
    odd_ends: dict[int, str]


class Drafts:
    """A file each: a line of JSON, then the text. A lock keeps other windows from a draft that is in use.

    The methods block.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, ProcessLock] = {}

    @staticmethod
    def new_key() -> str:
        return uuid.uuid4().hex

    def write(self, draft: Draft) -> None:
        contents, path = draft.contents, self._path(draft.key)
        heading = _Heading(1, draft.origin, contents.form, dict(contents.odd_ends))
        text = f"{json.dumps(asdict(heading), default=str)}\n{contents.text}"
        self._take(draft.key)
        try:
            write_atomically(path, text.encode(errors="surrogatepass"), 0o600)
        except OSError as error:
            raise explain(error, path) from error

    def delete(self, key: str) -> None:
        try:
            self._path(key).unlink(missing_ok=True)
            self._release(key)
            self._path(key).with_suffix(".lock").unlink(missing_ok=True)
        except OSError as error:
            raise explain(error, self._path(key)) from error

    def claim(self, folder: Path) -> tuple[list[Draft], list[Path]]:
        """The folder's drafts and those that have no folder, and the files that cannot be read, which stay."""
        drafts, unreadable = [], []
        for path in sorted(self._folder.glob("*.draft")):
            if path.stem in self._locks or not self._take(path.stem):
                continue
            try:
                draft = _read(path, folder)
            except FileNotFoundError:
                draft = None
            except (OSError, ValueError):
                draft = None
                unreadable.append(path)
            if draft:
                drafts.append(draft)
            else:
                self._release(path.stem)
        return drafts, unreadable

    def release_all(self) -> None:
        for key in list(self._locks):
            self._release(key)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.draft"

    def _take(self, key: str) -> bool:
        if key not in self._locks and (lock := ProcessLock(self._path(key).with_suffix(".lock"))).take():
            self._locks[key] = lock
        return key in self._locks

    def _release(self, key: str) -> None:
        if lock := self._locks.pop(key, None):
            lock.release()


def _read(path: Path, folder: Path) -> Draft | None:
    """None if it waits for another folder."""
    with path.open("rb") as file:
        heading = TypeAdapter(_Heading).validate_python(json.loads(file.readline()))
        if (own := heading.origin.folder) and own != folder and own.is_dir():
            return None
        text = file.read().decode(errors="surrogatepass")
    form, odd = heading.form, heading.odd_ends
    if form.encoding not in ENCODINGS or not {form.line_end, *odd.values()} <= set(LINE_ENDS):
        raise ValueError("unknown form")
    # Whoever changed the file by hand may have taken lines away.
    ended = range(text.count("\n"))
    return Draft(path.stem, heading.origin, Contents(text, form, {n: odd[n] for n in odd if n in ended}))
