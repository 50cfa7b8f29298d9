"""One language's server in one workspace, kept running and told of the files that are open."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from app.host.files import explain
from app.host.piped import PipedChild
from app.host.threads import cancel_and_wait, in_thread, uninterrupted
from app.protocol.errors import MaxwellError
from app.workspace.language.catalogue import Language
from app.workspace.language.connection import Unanswered
from app.workspace.language.launch import Launch, NoServer
from app.workspace.language.server import Diagnostics, Server
from app.workspace.language.survey import Survey

_RESTARTS = 3
_RESTART_WINDOW_SECONDS = 300
PATIENCE_SECONDS = 40.0
"""How long a server may be wholly silent while it owes an answer."""

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Status:
    state: Literal["starting", "ready", "absent", "failed"]
    name: str = ""
    detail: str = ""


class Watcher:
    """Hears what becomes of a workspace's servers. This one does nothing about it."""

    def problems_changed(self, path: Path, problems: Diagnostics) -> None:
        """Only for files in the workspace."""

    def status_changed(self) -> None:
        pass

    def was_reset(self) -> None:
        """There are no servers any more, and the next ones have to be shown the open files."""

    def trouble(self, text: str) -> None:
        """Something to tell the user, once."""


class Service:
    """It starts its server when it is made, and again after a crash or a hang, within limits."""

    def __init__(
        self, language: Language, root: Path, plan: Callable[[], Launch], watcher: Callable[[], Watcher]
    ) -> None:
        self.language = language
        self.status = Status("starting")
        self._root, self._plan, self._watcher = root, plan, watcher
        self._server: Server | None = None
        self._settled = asyncio.Event()
        self._texts: dict[Path, str] = {}
        self._troubled: set[Path] = set()
        self._survey = Survey(root, language)
        self._surveying = asyncio.Lock()
        self._lending = asyncio.Lock()
        self._lent: Path | None = None
        self._stale = asyncio.Event()
        self._task = asyncio.create_task(self._supervise())

    @property
    def triggers(self) -> tuple[str, ...]:
        """The characters after which its server has completions to offer."""
        options = self._server.capabilities.completion_provider if self._server else None
        return (options and options.trigger_characters) or ()

    def show(self, path: Path, text: str) -> None:
        """An editor has the file open, with this text."""
        if self._texts.get(path) != text:
            self._texts.pop(path, None)
            self._texts[path] = text
            self._present(path)

    def hide(self, path: Path) -> None:
        self._texts.pop(path, None)
        self._present(path)

    def saved(self, path: Path) -> None:
        if self._server:
            self._server.saved(path)

    async def look_at_disk(self) -> None:
        """Tell the server of the files that changed since it last heard."""

        async def look() -> None:
            async with self._surveying:
                if self._server and (changes := await in_thread(self._survey.changes)) and self._server:
                    self._server.changed_on_disk(changes)
                    self._stale.set()

        # Changes that were seen must be passed on, even if nobody waits any more.
        await asyncio.shield(look())

    async def server_for(self, path: Path) -> Server | None:
        """Once it has started, and has the editor's text of this file. None if there is no server."""
        await self._settled.wait()
        if self._lent == path:
            async with self._lending:
                pass
        return self._server

    @asynccontextmanager
    async def trying(self, path: Path) -> AsyncIterator[Callable[[str], Awaitable[Diagnostics]] | None]:
        """Gives a way to have other texts of a file judged, of which the editor sees nothing."""

        async def judge(server: Server, text: str) -> Diagnostics:
            server.show(path, self._kind(path), text)
            return await server.diagnose(path)

        await self._settled.wait()
        await self.look_at_disk()
        async with self._lending:
            self._lent = path
            try:
                yield partial(judge, self._server) if self._server else None
            finally:
                self._lent = None
                self._present(path)
                self.saved(path)
                if self._server and self._server.has_judged(path):
                    self._announce(path)

    async def close(self) -> None:
        await cancel_and_wait(self._task)
        self._settled.set()

    def _kind(self, path: Path) -> str:
        return self.language.suffixes[path.suffix.lower()]

    def _present(self, path: Path) -> None:
        if self._server is None or self._lent == path:
            return
        if path in self._texts:
            self._server.show(path, self._kind(path), self._texts[path])
        else:
            self._server.hide(path)
        self._stale.set()

    def _announce(self, path: Path) -> None:
        if self._lent == path or not path.is_relative_to(self._root):
            return
        problems = self._server.problems(path) if self._server else ()
        if problems or path in self._troubled:
            (self._troubled.add if problems else self._troubled.remove)(path)
            self._watcher().problems_changed(path, problems)

    def _become(self, status: Status) -> None:
        self.status = status
        (self._settled.clear if status.state == "starting" else self._settled.set)()
        self._watcher().status_changed()

    async def _supervise(self) -> None:
        crashes: list[float] = []
        name = ""
        try:
            while True:
                launch = await in_thread(self._plan)
                name = launch.name
                self._become(Status("starting", name))
                fate = await self._run(launch)
                recent = time.monotonic() - _RESTART_WINDOW_SECONDS
                first = not crashes
                crashes = [*(each for each in crashes if each > recent), time.monotonic()]
                if len(crashes) > _RESTARTS:
                    raise MaxwellError(f"{fate} It keeps failing, so it stays off.")
                if first:
                    self._watcher().trouble(f"{fate} Maxwell is starting it again.")
        except NoServer as absence:
            self._become(Status("absent", detail=str(absence)))
        except MaxwellError as error:
            _log.info("%s", error)
            self._become(Status("failed", name, str(error)))
            self._watcher().trouble(str(error))
        except Exception as error:
            _log.exception("A language server's supervisor failed")
            self._become(Status("failed", name, f"Maxwell met a bug of its own ({error!r})."))

    async def _run(self, launch: Launch) -> str:
        """Until the server ends, and says how. Raises if it never got to work."""
        async with self._surveying:
            await in_thread(self._survey.changes)
        try:
            child = PipedChild(
                launch.arguments, cwd=self._root, env=launch.environment, withheld=launch.withheld
            )
        except OSError as error:
            raise explain(error) from error
        server = Server(launch, child, self._root, PATIENCE_SECONDS, self._announce, self._stale.set)
        pulling = None
        try:
            await server.greet()
            self._server = server
            for path in self._texts:
                self._present(path)
            pulling = asyncio.create_task(self._keep_pulling(server))
            self._become(Status("ready", launch.name, "It runs in the sandbox." if launch.confined else ""))
            fate = await server.ended()
            self._become(Status("starting", launch.name))
        except Unanswered as error:
            fate = error.cause
        finally:
            self._server = None
            for path in list(self._troubled):
                self._announce(path)
            if pulling:
                pulling.cancel()
            said = await uninterrupted(server.stop())
        _log.info("%s %s. It last wrote:\n%s", launch.name, fate, "\n".join(said))
        story = f"The language server {launch.name} {fate.rstrip('.')}."
        if pulling is None:
            telling = [line for line in said if "error" in line.lower()] or said
            raise MaxwellError(story, f"It wrote: {telling[-1].strip()[:300]}" if said else "")
        return story

    async def _keep_pulling(self, server: Server) -> None:
        """A change to one file can bring errors to another, so all are asked about, the latest changed first."""
        while await self._stale.wait():
            self._stale.clear()
            for path in reversed(list(self._texts)):
                with suppress(Unanswered):
                    await server.pull(path)
                if self._stale.is_set():
                    break
