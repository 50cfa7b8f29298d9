"""Brings a window forward with the keyboard, while another program has it."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from app.host.foreground import take_keyboard
from app.host.threads import in_thread


async def bring_forward(window: QWidget) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.show()
    window.raise_()
    window.activateWindow()
    if QGuiApplication.platformName() in ("xcb", "windows"):
        await in_thread(partial(take_keyboard, window.winId()))
