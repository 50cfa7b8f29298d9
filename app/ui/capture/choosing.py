"""From a shot to a question: shows the overlay, and lets the model read ahead while the user is busy with it."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QRect

from app.host.threads import cancel_and_wait, in_thread, uninterrupted
from app.ui.capture.focus import bring_forward
from app.ui.capture.overlay import Overlay
from app.vision.framing import Cut
from app.vision.shot import Shot

if TYPE_CHECKING:
    from app.core.screen import ScreenQuestion

# The overlay's first frame goes ahead, and a held arrow key does not start the reading again at each step.
_SETTLE_SECONDS = 0.15


class Asked(NamedTuple):
    question: "ScreenQuestion"
    """It has seen the final picture."""
    text: str
    room: QRect
    region: QRect


class Choosing:
    def __init__(
        self, overlay: Overlay, shot: Shot, begin: Callable[[], Awaitable["ScreenQuestion"]]
    ) -> None:
        self._overlay, self._shot, self._begin = overlay, shot, begin
        self._question: ScreenQuestion | None = None
        self._seen: Cut | None = None

    async def run(self) -> Asked | None:
        """None if the user gives up. Either way the overlay is gone afterwards."""
        overlay, changed = self._overlay, asyncio.Event()
        outcomes: asyncio.Queue[bool] = asyncio.Queue()
        overlay.changed.connect(lambda: changed.set())
        overlay.asked.connect(lambda: outcomes.put_nowait(True))
        overlay.cancelled.connect(lambda: outcomes.put_nowait(False))
        overlay.field.textChanged.connect(lambda text: self._question.draft(text) if self._question else None)
        overlay.show()
        reading = asyncio.create_task(self._read_ahead(changed))
        try:
            await bring_forward(overlay.active)
            wanted = await outcomes.get()
            cut, text, place = overlay.cut, overlay.field.text(), overlay.region_on_screen()
        finally:
            overlay.discard()
            # Whatever made it fail happens again below, where the user hears of it.
            await cancel_and_wait(reading)
        if not wanted:
            return None
        question, self._question = await self._look(cut), None
        return Asked(question, text, *place)

    async def close(self) -> None:
        """Frees the shot, and drops what was read ahead for a question that was not asked."""
        del self._shot
        if self._question is not None:
            await uninterrupted(self._question.close())

    async def _read_ahead(self, changed: asyncio.Event) -> None:
        while True:
            await asyncio.sleep(_SETTLE_SECONDS)
            if not changed.is_set():
                question = await self._look(self._overlay.cut)
                question.draft(self._overlay.field.text())
                await changed.wait()
            changed.clear()

    async def _look(self, cut: Cut) -> "ScreenQuestion":
        self._question = question = self._question or await self._begin()
        if cut != self._seen:
            question.look(await in_thread(partial(self._shot.image, *cut)))
            self._seen = cut
        return question
