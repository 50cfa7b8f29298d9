"""Reads a folder's turns again whenever they may have changed, in this process or in another."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from app.core.review import Review, ReviewedTurn
from app.host.threads import in_thread
from app.protocol.bus import EventBus
from app.protocol.errors import MaxwellError
from app.protocol.events import ConversationSwitched, HeadMoved, RunFinished, RunStarted

_SETTLE_MILLISECONDS = 400

Preference = Callable[[Sequence[ReviewedTurn]], ReviewedTurn | None]


def latest(turns: Sequence[ReviewedTurn]) -> ReviewedTurn | None:
    return turns[0] if turns else None


def latest_unreviewed(turns: Sequence[ReviewedTurn]) -> ReviewedTurn | None:
    return next((turn for turn in turns if turn.pending), latest(turns))


class TurnWatch(QObject):
    read = Signal()
    failed = Signal(str)
    run_changed = Signal()

    def __init__(self, review: Review, events: EventBus, wanted: Callable[[], bool]) -> None:
        """Changes of the store are followed only while `wanted` says so. The end of a run always is."""
        super().__init__()
        self.turns: Sequence[ReviewedTurn] = ()
        self._review = review
        self._events = events
        self._stale = asyncio.Event()
        self._settle = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settle.timeout.connect(lambda: self.refresh() if wanted() else None)
        self._files = QFileSystemWatcher(self)
        self._files.fileChanged.connect(lambda _: self._settle.start())
        self._files.directoryChanged.connect(lambda _: self._settle.start())

    def refresh(self) -> None:
        self._stale.set()

    async def follow_runs(self) -> None:
        """Until cancelled."""
        with self._events.subscribe() as events:
            async for event in events:
                if isinstance(event, RunStarted | RunFinished):
                    self.run_changed.emit()
                # Deleting a message moves the head, and deleting a conversation leaves it. The requests must go too.
                if isinstance(event, RunFinished | ConversationSwitched | HeadMoved):
                    self.refresh()

    async def keep_reading(self) -> None:
        """Until cancelled."""
        while True:
            self._stale.clear()
            await self._watch_store()
            try:
                self.turns = await self._review.turns()
                self.read.emit()
            except MaxwellError as error:
                self.failed.emit(str(error))
            await self._stale.wait()

    async def _watch_store(self) -> None:
        """Until it exists, the nearest folder above it that does."""
        store = self._review.store_file
        with contextlib.suppress(OSError):
            nearest = str(
                await in_thread(lambda: next(path for path in (store, *store.parents) if path.exists()))
            )
            if (watched := [*self._files.files(), *self._files.directories()]) != [nearest]:
                self._files.addPath(nearest)
                for path in set(watched) - {nearest}:
                    self._files.removePath(path)
