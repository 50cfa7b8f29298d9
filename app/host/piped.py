"""A child process to talk with, through its standard input and output."""

import contextlib
import os
import subprocess
import sys
import threading
import uuid
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import IO, cast

import psutil

from app.host.processes import _CREATE_SUSPENDED, _LIFELINE, _TAG_VARIABLE, Child, child_environment

if sys.platform == "win32":
    from app.host.windows_job import Job
else:
    import fcntl

_KEPT_LINES = 40
_LONGEST_LINE = 1000


class PipedChild(Child):
    """Like any `Child` it ends with Maxwell. Whoever uses `input` and `output` closes them."""

    def __init__(
        self, command: Sequence[str], *, cwd: Path, env: Mapping[str, str], withheld: Collection[str] = ()
    ) -> None:
        """The command names its program by an absolute path."""
        self.tag = uuid.uuid4().hex
        self._ending = threading.Lock()
        self._ended = False
        environment = child_environment({**env, _TAG_VARIABLE: self.tag}, withheld)
        theirs, ours = os.pipe()
        self.input: IO[bytes] = os.fdopen(ours, "wb")
        try:
            if sys.platform == "win32":
                self._job = Job()
                self._process = subprocess.Popen(
                    command,
                    cwd=cwd,
                    env=environment,
                    stdin=theirs,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    creationflags=subprocess.CREATE_NO_WINDOW | _CREATE_SUSPENDED,
                )
                self._job.add(self.pid)
                psutil.Process(self.pid).resume()
            else:
                # The lifeline uses descriptor 3.
                low, theirs = theirs, fcntl.fcntl(theirs, fcntl.F_DUPFD_CLOEXEC, 4)
                os.close(low)
                # Standard input is taken by the lifeline, so the real one is put in its place after that.
                connect = ["/bin/sh", "-c", f'exec "$@" </dev/fd/{theirs}', "maxwell"]
                self._process = subprocess.Popen(
                    ["/bin/sh", "-c", _LIFELINE, "maxwell", *connect, *command],
                    cwd=cwd,
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    pass_fds=(theirs,),
                    start_new_session=True,
                )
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
