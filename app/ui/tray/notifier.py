"""Tells the user something while they are in another window, by the best means that the desktop has."""

import asyncio
import sys
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from app.host.threads import in_thread
from app.ui.tray.activity import News

if TYPE_CHECKING:
    from app.host.notification_service import NotificationService


class Notifier:
    def __init__(self, window: QWidget, icon: QSystemTrayIcon, clicked: Callable[[str], None]) -> None:
        self._window = window
        self._icon = icon
        self._clicked = clicked
        self._service: NotificationService | None = None
        self._wanted: News | None = None
        self._changed = asyncio.Event()
        icon.messageClicked.connect(lambda: clicked(""))

    def tell(self, news: News) -> None:
        self._wanted = news
        self._changed.set()

    def withdraw(self, *, only_question: bool = False) -> None:
        if self._wanted and (self._wanted.question or not only_question):
            self._wanted = None
            self._changed.set()

    async def run(self) -> None:
        """Until cancelled."""
        task = asyncio.current_task()
        try:
            # jeepney may swallow a cancellation, or turn it into another error.
            while task and not task.cancelling():
                await self._changed.wait()
                self._changed.clear()
                if self._wanted:
                    await self._show(self._wanted)
                elif self._service:
                    await self._service.withdraw()
        finally:
            if self._service:
                await self._service.withdraw()
                await self._service.close()

    async def _show(self, news: News) -> None:
        if self._window.isVisible():
            QApplication.alert(self._window)
        if sys.platform not in ("win32", "darwin"):
            if self._service is None:
                module = await in_thread(lambda: import_module("app.host.notification_service"))
                self._service = module.NotificationService(self._clicked)
            if await self._service.show(news.title, news.text, lasting=news.question):
                return
        if self._icon.isVisible():
            self._icon.showMessage(news.title, news.text, self._icon.icon())
