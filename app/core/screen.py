"""One question about the screen, with its follow-ups."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from app.core.agents import SessionOptions
from app.core.application import Maxwell
from app.core.session import Session
from app.host.threads import in_thread
from app.protocol.events import RunFinished
from app.store.log import ConversationRef
from app.vision.places import Place

if TYPE_CHECKING:
    from PIL.Image import Image


class ScreenQuestion:
    """Follow the answer in `maxwell.events`, by `session.conversation`. Stop it with `session.stop`."""

    def __init__(self, maxwell: Maxwell, workspace: Path | None) -> None:
        if workspace is None:
            workspace = maxwell.folders.home / "screen"
            workspace.mkdir(parents=True, exist_ok=True)
        self.session = Session(maxwell._services, ConversationRef.of(workspace.resolve()), SessionOptions())
        maxwell._sessions.add(self.session)
        self.places: list[Place] = []
        """The workspace's lines that the screen names, the likeliest fault first. Known once `ask` returns."""
        self._image: Image | None = None

    def look(self, image: "Image") -> None:
        """This is what the question is about, in place of any earlier picture. Do not change it afterwards."""
        self._image = image

    def draft(self, text: str) -> None:
        """Call it at every key."""

    async def ask(self, text: str) -> RunFinished | None:
        """Run the turn to its end. With no text, the first question is a general one."""
        image, self._image = self._image, None
        if image is None:
            return await self.session.send(text)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "screen.png"
            await in_thread(lambda: image.save(path))
            return await self.session.send(text.strip() or "What is on my screen?", [path])

    def fix_request(self) -> str:
        """For the user to send in the main window."""
        where = f" It points at line {self.places[0].line} of `{self.places[0].name}`." if self.places else ""
        return f"Fix the error that was on my screen.{where}"

    async def close(self) -> None:
        """Stops the answer. What was asked stays stored."""
        await self.session.close()
