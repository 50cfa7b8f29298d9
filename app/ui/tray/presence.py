"""Whether the window shows. A hidden program always has a way back: the tray, or else the window returns."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog

from app.host.instance import Launch
from app.ui.window import MainWindow

# Qt has no signal for a tray that goes away.
LOOK_MS = 3000
# A panel that is restarting, or starting at login, gets this many looks.
_MISSES = 2


class Presence(QObject):
    """It is made before the core is loaded, and keeps what launches ask of the parts until those exist."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self.folder: Path | None = None
        """The one that is open, or is about to be."""
        self._window = window
        self._in_tray: Callable[[], bool] | None = None
        self._waiting: list[Launch] = []
        self._only_asking = False
        self._misses = 0
        self._state = QGuiApplication.applicationState()
        self._watch = QTimer(self, interval=LOOK_MS)
        self._watch.timeout.connect(self._look)
        window.shown.connect(self._on_shown)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._on_state)
        # Queued, so that an overlay which closes and then shows the window has done both.
        window.requests.screen_closed.connect(self._end_visit, Qt.ConnectionType.QueuedConnection)

    def begin(self, launch: Launch) -> None:
        """The launch that started the program."""
        if launch.folder:
            self.folder = Path(launch.folder)
            self._window.set_workspace(self.folder)
        if launch.question is not None:
            self._only_asking = True
            self._waiting.append(launch)
        if launch.hidden:
            self.hide()
        else:
            self._window.show()

    def take(self, launch: Launch) -> None:
        """A later launch."""
        if not launch.hidden:
            self.show(launch.activation)
        if self._in_tray:
            self._pass_on(launch)
        else:
            self._waiting.append(launch)

    def first_folder(self) -> Path | None:
        """The one for the core to start in: a launch that came meanwhile has the last word."""
        for launch in self._waiting:
            if launch.folder and launch.question is None:
                self.folder = Path(launch.folder)
        self._waiting = [launch for launch in self._waiting if launch.question is not None]
        return self.folder

    def attach(self, in_tray: Callable[[], bool]) -> None:
        """The parts exist now. `in_tray` puts the icon in the tray if there is one, and says whether it is."""
        self._in_tray = in_tray
        while self._waiting:
            self._pass_on(self._waiting.pop(0))

    def show(self, activation: str = "") -> None:
        if activation and QGuiApplication.platformName().startswith("wayland"):
            # Where Qt looks for it. Not through os.environ, which children inherit.
            os.putenv("XDG_ACTIVATION_TOKEN", activation)
        self._window.bring_up()

    def hide(self) -> None:
        self._window.put_away()
        self._misses = 0
        self._watch.start()

    def end(self) -> None:
        """The program is quitting."""
        self._watch.stop()
        self._window.put_away()

    def _pass_on(self, launch: Launch) -> None:
        if launch.question is not None:
            self._window.requests.ask_screen.emit(launch.question)
        # Opening the same folder again would stop its run and end its terminals.
        elif launch.folder and Path(launch.folder) != self.folder:
            self._window.requests.open_folder.emit(Path(launch.folder))

    def _on_shown(self) -> None:
        self._only_asking = False
        self._watch.stop()

    def _on_state(self, state: Qt.ApplicationState) -> None:
        """Qt repeats “active” only for a click on the Dock's icon. The overlay activates the program just once."""
        before, self._state = self._state, state
        if before == state == Qt.ApplicationState.ApplicationActive:
            self.show()

    def _look(self) -> None:
        if self._in_tray is None:
            # The core would not open, and the banner says why.
            if self._window.chat.banner.message:
                self.show()
        elif self._in_tray():
            self._misses = 0
            if sys.platform in ("win32", "darwin"):
                self._watch.stop()
        elif not self._only_asking:
            self._misses += 1
            if self._misses >= _MISSES:
                self._window.chat.notices.add("There is no system tray to wait in, so the window is shown.")
                self.show()

    def _end_visit(self) -> None:
        only_asking, self._only_asking = self._only_asking, False
        if only_asking and self._in_tray and not self._in_tray():
            if any(dialog.isVisible() for dialog in self._window.findChildren(QDialog)):
                self.show()
            else:
                self._window.quit_requested.emit()
