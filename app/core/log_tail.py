"""Follows a log file as it grows, and as a new one takes its place."""

import codecs
import os
from pathlib import Path
from typing import NamedTuple

from app.host.files import explain

_MOST_BYTES = 48_000


class Growth(NamedTuple):
    text: str
    afresh: bool
    """Whether it replaces what was read before."""


class LogTail:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._file_id: int | None = None
        self._offset = 0
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def read(self) -> Growth:
        """What is new since the last call, or just the end if that is much. Blocks."""
        try:
            with self.path.open("rb") as file:
                status = os.fstat(file.fileno())
                afresh = (
                    status.st_ino != self._file_id or not 0 <= status.st_size - self._offset <= _MOST_BYTES
                )
                if afresh:
                    self._file_id, self._offset = status.st_ino, max(0, status.st_size - _MOST_BYTES)
                    self._decoder.reset()
                file.seek(self._offset)
                data = file.read(_MOST_BYTES)
        except FileNotFoundError:
            return Growth("", False)
        except OSError as error:
            raise explain(error, self.path) from error
        in_mid_line = afresh and self._offset > 0
        self._offset += len(data)
        return Growth(self._decoder.decode(data[data.find(b"\n") + 1 :] if in_mid_line else data), afresh)
