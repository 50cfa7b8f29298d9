"""What the window remembers from one run to the next. Losing it costs only convenience."""

from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from app.ui.chat.composer import Draft
from app.ui.theme import MODES, Mode
from app.ui.window import MainWindow


class WindowState:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._file = QSettings(str(home / "window.ini"), QSettings.Format.IniFormat)

    @property
    def theme(self) -> Mode:
        """A copy of the setting, so that the first frame has the right colours before settings are read."""
        return next((mode for mode in MODES if mode == self._file.value("theme")), "system")

    def first_time(self, occasion: str) -> bool:
        """True once for each home."""
        first = not self._file.contains(f"seen/{occasion}")
        self._file.setValue(f"seen/{occasion}", True)
        return first

    def restore(self, window: MainWindow) -> None:
        if isinstance(geometry := self._file.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)
        if isinstance(layout := self._file.value("layout"), QByteArray):
            window.restoreState(layout)
        if isinstance(text := self._file.value("draft"), str):
            window.chat.composer.put_back(Draft(text))

    def save(self, window: MainWindow) -> None:
        with suppress(OSError):
            self._home.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._file.setValue("theme", window.theme.mode)
        self._file.setValue("geometry", window.saveGeometry())
        self._file.setValue("layout", window.layout_in_use())
        self._file.setValue("draft", window.chat.composer.draft().text)
        self._file.sync()
