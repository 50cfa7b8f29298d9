"""Notices when the settings file is saved, by any program and in any way."""

from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

# An editor may empty or remove the file before it writes the new one.
_SETTLE_MS = 200


class FileWatcher(QObject):
    touched = Signal()
    """The file may have changed."""

    def __init__(self, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self._path = path
        self._watcher = QFileSystemWatcher(self)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._report)
        self._watcher.fileChanged.connect(lambda _: self._settling.start())
        self._watcher.directoryChanged.connect(lambda _: self._settling.start())
        self._watch()

    def stop(self) -> None:
        self._settling.stop()
        self._watcher.blockSignals(True)
        self.deleteLater()

    def _report(self) -> None:
        self._watch()
        self.touched.emit()

    def _watch(self) -> None:
        """A file that is replaced takes its watch with it."""
        if watched := self._watcher.files():
            self._watcher.removePaths(watched)
        self._watcher.addPaths([str(self._path.parent), str(self._path)])
