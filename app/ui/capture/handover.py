"""What goes from the answer's panel to the main window, which it brings forward."""

import asyncio
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from app.core.session import Session
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.capture.focus import bring_forward
from app.ui.chat.project_files import ProjectFiles
from app.ui.chat.wishes import OpenFile
from app.ui.requests import Place
from app.ui.stage import Stage
from app.workspace.workspace import Workspace

if TYPE_CHECKING:
    from app.core.screen import ScreenQuestion

_OPENING_SECONDS = 30


class Handover:
    def __init__(self, stage: Stage) -> None:
        self._window, self._jobs = stage.window, stage.jobs
        self.session: Session | None = None
        """The main window's."""
        self._entered = asyncio.Event()

    def enter(self, session: Session) -> None:
        self.session = session
        self._entered.set()

    async def carry_on(self, question: "ScreenQuestion", *, fix: bool) -> None:
        """Show the conversation there. With `fix`, Max sets to work on the code that the screen named."""
        # Going to another conversation or folder would stop the run.
        if self.session is not None and self.session.busy:
            raise MaxwellError("Max is still working in the main window.", "Wait for him, or stop him there.")
        session = await self._session_in(question.session.workspace)
        await session.switch(question.session.conversation)
        if fix:
            self._window.requests.open_place.emit(Place(question.places[0].path, question.places[0].line))
            self._jobs.start(partial(session.send, question.fix_request()))
        await bring_forward(self._window)
        self._window.chat_dock.reveal()

    async def open_file(self, workspace: Path, file: OpenFile) -> None:
        path = await ProjectFiles(await in_thread(partial(Workspace, workspace))).find(file.name)
        if path is None:
            raise MaxwellError(f"There is no file {file.name} in this folder.")
        await bring_forward(self._window)
        self._window.requests.open_place.emit(Place(path, file.line, file.column))

    async def insert(self, code: str) -> None:
        await bring_forward(self._window)
        self._window.requests.insert_code.emit(code)

    async def _session_in(self, workspace: Path) -> Session:
        if self.session is None or self.session.workspace != workspace:
            self._window.requests.open_folder.emit(workspace)
        try:
            async with asyncio.timeout(_OPENING_SECONDS):
                while self.session is None or self.session.workspace != workspace:
                    self._entered.clear()
                    await self._entered.wait()
        except TimeoutError:
            raise MaxwellError(f"{workspace} did not open.", "The main window says why.") from None
        return self.session
