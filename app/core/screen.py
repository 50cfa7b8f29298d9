"""One question about the screen, with its follow-ups."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from app.agent.glimpse import Glimpse
from app.core.agents import SessionOptions
from app.core.application import Maxwell
from app.host.files import explain
from app.protocol.errors import MaxwellError
from app.protocol.events import RunFinished
from app.vision.places import Place
from app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from PIL.Image import Image

GENERAL_QUESTION = "What is on my screen? If it shows an error, name it and say how to fix it."


class ScreenQuestion:
    """Follow the answer in `maxwell.events`, by `session.conversation`. Stop it with `session.stop`.

    What is asked here gets words only. What is then sent through a session in the usual way may use tools.
    """

    def __init__(
        self, maxwell: Maxwell, workspace: Path | None, options: SessionOptions | None = None
    ) -> None:
        self._model = maxwell.agents.model
        self._workspace = Workspace(workspace, maxwell.agents.open_files) if workspace else None
        root = self._workspace.root if self._workspace else _neutral_folder(maxwell)
        self.session = maxwell.new_session(root, options=options)
        self._glimpse: Glimpse | None = None
        self._typed = ""
        self._changing: asyncio.Task[None] | None = None

    @property
    def places(self) -> list[Place]:
        """The workspace's lines that the screen names, the likeliest fault first. Known once the answer begins."""
        return self._glimpse.places if self._glimpse else []

    def look(self, image: "Image") -> None:
        """This is what the question is about, in place of any earlier picture. Do not change it afterwards."""
        old, self._glimpse = self._unsent, Glimpse(image, self._model, self._workspace)
        self._changing = asyncio.create_task(self._change(old, self._changing))

    def draft(self, text: str) -> None:
        """Call it at every key."""
        self._typed = text
        if self._changing is None:
            self.session.draft_about(text, self._unsent)

    async def ask(self, text: str) -> RunFinished | None:
        """Run the turn to its end. A picture that could not be sent stays for the next try."""
        await self._settled()
        self._typed, glimpse = "", self._unsent
        return await self.session.ask_about(
            GENERAL_QUESTION if glimpse and not text.strip() else text, glimpse
        )

    def fix_request(self) -> str:
        """For the user to send in the main window. It holds none of the screen's own words."""
        where = f" It points at line {self.places[0].line} of `{self.places[0].name}`." if self.places else ""
        return f"Fix the error that was on my screen.{where}"

    async def close(self) -> None:
        """Stops the answer. What was asked stays stored, and what was not leaves no trace."""
        await self._settled()
        await self.session.close()
        if glimpse := self._unsent:
            await self._drop(glimpse)

    @property
    def _unsent(self) -> Glimpse | None:
        return self._glimpse if self._glimpse and not self._glimpse.sent else None

    async def _change(self, old: Glimpse | None, earlier: asyncio.Task[None] | None) -> None:
        """Nothing of the new picture is read ahead until the old one is gone."""
        try:
            if old:
                await self._drop(old)
            if earlier:
                await earlier
        finally:
            if self._changing is asyncio.current_task():
                self._changing = None
        self.draft(self._typed)

    async def _drop(self, glimpse: Glimpse) -> None:
        try:
            with suppress(MaxwellError):
                await self.session.drop_unsent()
        finally:
            await glimpse.reading.close()

    async def _settled(self) -> None:
        while self._changing:
            await asyncio.shield(self._changing)


def _neutral_folder(maxwell: Maxwell) -> Path:
    folder = maxwell.folders.home / "screen"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise explain(error, folder) from error
    return folder.resolve()
