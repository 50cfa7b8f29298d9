"""Who listens on this machine's TCP ports. These block."""

from collections.abc import Sequence
from contextlib import suppress

import psutil


def listeners() -> dict[int, set[int | None]]:
    """The processes on each port; None for one that cannot be told."""
    found: dict[int, set[int | None]] = {}
    with suppress(psutil.Error, OSError):
        for each in psutil.net_connections("tcp"):
            if each.status == psutil.CONN_LISTEN and each.laddr:
                found.setdefault(each.laddr.port, set()).add(each.pid)
    return found


def ports_of(roots: Sequence[int]) -> list[int]:
    """Those on which only these processes and their descendants listen, at whatever address."""
    family = set(roots)
    for pid in roots:
        with suppress(psutil.Error):
            family.update(child.pid for child in psutil.Process(pid).children(recursive=True))
    return [port for port, pids in listeners().items() if pids <= family] if family else []
