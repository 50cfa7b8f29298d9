"""The last page: it waits for the model, and shows its first reply as it comes, and then its speed."""

import asyncio

from PySide6.QtWidgets import QFrame

from app.core.setup.brain import brain_of
from app.core.setup.greeting import greet
from app.core.setup.interview import BRAIN, HELLO
from app.llm.model import Delta
from app.protocol.errors import MaxwellError
from app.protocol.events import PrefillProgress, ReplyRestarted, TextDelta
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import Glyph, button, column, row, styled
from app.wizard.page import PageView, Sitting


class HelloPage(PageView):
    def __init__(self, sitting: Sitting) -> None:
        super().__init__(HELLO, sitting)
        self._again = asyncio.Event()
        self._card, self._reply = styled(QFrame(), "card"), Paragraph(look="")
        self._reply.setAccessibleName("First reply")
        column(self._card, (16, 14, 16, 14)).addWidget(self._reply)
        self._card.hide()
        self._glyph, self._state = Glyph(sitting.theme, "busy"), Paragraph(look="muted")
        self._retry, self._other = button("Try again"), button("Choose a model")
        self._retry.clicked.connect(lambda: self._again.set())
        self._other.clicked.connect(lambda: self.wanted.emit(BRAIN))
        state, ways = row(), row()
        state.addWidget(self._glyph)
        state.addWidget(self._state, 1)
        for way in (self._retry, self._other):
            ways.addWidget(way)
            way.hide()
        ways.addStretch(1)
        self.content.addWidget(self._card)
        self.content.addLayout(state)
        self.content.addLayout(ways)

    async def fill(self) -> None:
        brain = self.sitting.brain
        brain.listeners.append(self._again.set)
        try:
            while True:
                self._again.clear()
                await self._try()
                await self._again.wait()
        finally:
            brain.listeners.remove(self._again.set)

    async def _try(self) -> None:
        maxwell, download = self.sitting.maxwell, self.sitting.brain.download
        chosen = brain_of(maxwell.settings)
        self._retry.hide()
        self._other.setVisible(not (chosen or download))
        if download and download.state == "running":
            self._tell(
                "busy", "Max will speak here once his model is ready. It keeps coming if you close this."
            )
        elif not chosen:
            self._tell("info", "Max needs a model before he can speak.")
        else:
            self._tell("busy", f"Waking {chosen}…")
            self._show_reply("")
            try:
                greeting = await greet(maxwell, self._hear)
            except MaxwellError as error:
                self._tell("error", str(error))
                self._retry.show()
                self._other.show()
            else:
                self._show_reply(greeting.text)
                self._tell("tick", greeting.speed)

    def _hear(self, delta: Delta) -> None:
        self._state.say("Max is reading…" if isinstance(delta, PrefillProgress) else "Max is writing…")
        if isinstance(delta, TextDelta):
            self._show_reply((self._reply.text() + delta.text).lstrip())
        elif isinstance(delta, ReplyRestarted):
            self._show_reply("")

    def _show_reply(self, text: str) -> None:
        self._reply.say(text)
        self._card.setVisible(bool(text))

    def _tell(self, icon: str, text: str) -> None:
        self._glyph.set_icon(icon, "good" if icon == "tick" else "bad" if icon == "error" else "muted")
        self._state.say(text)
