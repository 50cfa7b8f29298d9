"""Starts and stops the desktop app. The window shows first; the core loads behind it."""

import asyncio
import builtins
import gc
import importlib
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtWidgets import QApplication

from app.host.folders import RESOURCES, Folders
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.icons import make_icon
from app.ui.loop import QtLoop, collecting_on_this_thread
from app.ui.theme import Theme
from app.ui.window import MainWindow
from app.ui.window_state import WindowState

_INTERRUPTED = 130
_FIRST_FRAME_SECONDS = 0.05


def run_desktop(workspace: Path, *, chosen: bool) -> int:
    """Run the window until the user quits, and return the exit status.

    `chosen` is False when the user named no folder, and `workspace` is merely the current one.
    """
    _remove_import_hook()
    application = QApplication(["maxwell"])
    application.setApplicationName("Maxwell")
    application.setQuitOnLastWindowClosed(False)
    application.setWindowIcon(make_icon("maxwell", sizes=(16, 32, 64, 256)))
    folders = Folders.from_environment()
    state = WindowState(folders.home)
    window = MainWindow(Theme(application, state.theme))
    state.restore(window)
    first = workspace if chosen or may_be_a_project(workspace) else None
    if first is not None:
        window.set_workspace(first.resolve())
    with collecting_on_this_thread(), asyncio.Runner(loop_factory=QtLoop) as runner:
        try:
            return runner.run(_run(window, folders, first))
        except MaxwellError as error:
            print(error, file=sys.stderr)
            return 1
        finally:
            state.save(window)


def _remove_import_hook() -> None:
    """PySide reads and keeps the source of every module imported after it, to serve `__feature__`, unused here."""
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)


def may_be_a_project(folder: Path) -> bool:
    """False for the places that a launcher starts a program in, which the user did not mean to open."""
    folder = folder.resolve()
    return folder not in (Path.home().resolve(), folder.parent, RESOURCES.parent)


async def _run(window: MainWindow, folders: Folders, workspace: Path | None) -> int:
    work = asyncio.create_task(_load_and_serve(window, folders, workspace))
    status = 0

    def leave(with_status: int = 0) -> None:
        """The first request shuts down in order. A second gives up waiting for the step in progress."""
        nonlocal status
        status = with_status
        window.hide()
        work.cancel()

    window.quit_requested.connect(leave)
    _on_signal(signal.SIGINT, lambda: leave(_INTERRUPTED))
    _on_signal(signal.SIGTERM, leave)
    window.show()
    with suppress(asyncio.CancelledError):
        await work
    return status


def _on_signal(number: signal.Signals, action: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        # Python notices it when it next runs, which the collector's timer sees to.
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(action))
    else:
        loop.add_signal_handler(number, action)


async def _load_and_serve(window: MainWindow, folders: Folders, workspace: Path | None) -> None:
    # The import competes for the interpreter, so the first frame goes ahead of it.
    await asyncio.sleep(_FIRST_FRAME_SECONDS)
    await in_thread(_import_slow_modules)
    from app.ui.capture.part import CapturePart
    from app.ui.tray.part import TrayPart
    from app.ui.workbench import serve
    from app.wizard.part import WizardPart

    # What is loaded by now stays for good. Left out of each collection, it cannot make one stall the window.
    gc.freeze()
    await serve(window, folders, workspace, (TrayPart, CapturePart, WizardPart))


def _import_slow_modules() -> None:
    """On a thread, so that the window takes typing meanwhile. None of them touches Qt."""
    for name in ("app.core.application", "markdown_it", "pygments.lexers.python"):
        importlib.import_module(name)
