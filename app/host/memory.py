"""Returns freed memory to the system."""

import ctypes
import sys


def trim_memory() -> None:
    """glibc keeps what threads have freed, which after a few pictures is tens of megabytes. It blocks."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
