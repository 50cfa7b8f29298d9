"""A child process to talk with, through its standard input and output."""

import contextlib
import os
import subprocess
import threading
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import IO, cast

from app.host.processes import Child

_KEPT_LINES = 40
_LONGEST_LINE = 1000


class PipedChild(Child):
    """Like any `Child` it ends with Maxwell. Whoever uses `input` and `output` closes them."""

    def __init__(
        self, command: Sequence[str], *, cwd: Path, env: Mapping[str, str], withheld: Collection[str] = ()
    ) -> None:
        theirs, ours = os.pipe()
        self.input: IO[bytes] = os.fdopen(ours, "wb")
        try:
            self._start(command, cwd, env, withheld, theirs, subprocess.PIPE, subprocess.PIPE)
        except BaseException:
            self.input.close()
            raise
        finally:
            os.close(theirs)
        self.output = cast(IO[bytes], self._process.stdout)
        self._complaints: deque[bytes] = deque(maxlen=_KEPT_LINES)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def last_words(self) -> list[str]:
        """The end of what it wrote to standard error. Ask after `kill`."""
        self._listener.join(1)
        return [line.decode(errors="replace").rstrip() for line in self._complaints.copy() if line.strip()]

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stderr) as stream, contextlib.suppress(OSError):
            while line := stream.readline(_LONGEST_LINE):
                self._complaints.append(line)
