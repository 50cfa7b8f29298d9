"""The user's switch over all work that nobody asked for."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from app.host.threads import cancel_and_wait

T = TypeVar("T")


class Pause:
    def __init__(self) -> None:
        self._lifted = asyncio.Event()
        self._lifted.set()
        self._running: set[asyncio.Future[Any]] = set()

    @property
    def on(self) -> bool:
        return not self._lifted.is_set()

    def turn(self, on: bool) -> None:
        if not on:
            self._lifted.set()
        elif not self.on:
            self._lifted.clear()
            for task in self._running:
                task.cancel()

    async def run(
        self, work: Callable[[], Coroutine[None, None, T]], restarted: Callable[[], None] = lambda: None
    ) -> T:
        """Run `work` while the pause is off. If it comes on, the work is cancelled, and later called anew."""

        while True:
            while self.on:
                await self._lifted.wait()
            task = asyncio.create_task(work())
            self._running.add(task)
            try:
                await asyncio.wait([task])
            finally:
                self._running.discard(task)
                await cancel_and_wait(task)
            if not task.cancelled():
                return task.result()
            restarted()
