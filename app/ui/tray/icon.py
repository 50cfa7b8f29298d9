"""The icon in the tray. Its states differ in shape as well as in colour."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QSystemTrayIcon

from app.ui.icons import paint_icon
from app.ui.tray.activity import State

_SIZES = (16, 22, 24, 32, 48, 64)
_TIPS = {"idle": "idle", "working": "Max is working", "approval": "Max needs your approval"}


class TrayIcon(QSystemTrayIcon):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.present("idle", paused=False)

    def present(self, state: State, *, paused: bool) -> None:
        tip = f"Maxwell: {_TIPS[state]}" + (", background work paused" if paused else "")
        if tip != self.toolTip():
            self.setToolTip(tip)
            self.setIcon(_drawn("paused" if paused and state == "idle" else state))

    def settle(self) -> bool:
        """Go into the tray. False if there is none."""
        if available := QSystemTrayIcon.isSystemTrayAvailable():
            self.show()
        return available


def _drawn(badge: str) -> QIcon:
    icon = QIcon()
    for size in _SIZES:
        pixmap = QPixmap(size, size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            for name in ("maxwell",) if badge == "idle" else ("maxwell", f"tray-{badge}"):
                paint_icon(painter, pixmap.rect(), name, "", size)
        icon.addPixmap(pixmap)
    return icon
