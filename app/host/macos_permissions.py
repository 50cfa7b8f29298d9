"""What macOS must allow. Without it a shot has no windows in it, and the hotkey is silent, with no error."""

import ctypes
from collections.abc import Callable

from app.protocol.errors import MaxwellError

_FRAMEWORK = "/System/Library/Frameworks/ApplicationServices.framework/ApplicationServices"


def _call(name: str) -> bool:
    function = ctypes.CDLL(_FRAMEWORK)[name]
    function.restype = ctypes.c_bool
    return bool(function())


def require_screen(system: Callable[[str], bool] = _call) -> None:
    # A request shows the system's question the first time, and puts the program in the list.
    if not (system("CGPreflightScreenCaptureAccess") or system("CGRequestScreenCaptureAccess")):
        raise _missing("see the screen", "Screen & System Audio Recording")


def require_keyboard(system: Callable[[str], bool] = _call) -> None:
    missing = []
    if not (system("AXIsProcessTrusted") or system("CGRequestPostEventAccess")):
        missing.append("Accessibility")
    if not (system("CGPreflightListenEventAccess") or system("CGRequestListenEventAccess")):
        missing.append("Input Monitoring")
    if missing:
        raise _missing("hear the hotkey", " and ".join(missing))


def _missing(purpose: str, lists: str) -> MaxwellError:
    return MaxwellError(
        f"macOS does not let Maxwell {purpose}.",
        f"In System Settings, open Privacy & Security. Under {lists}, turn on Maxwell, or the terminal that "
        "you start it from. Then start Maxwell again.",
    )
