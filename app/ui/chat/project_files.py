"""The workspace's files as the chat needs them: to complete `@name`, and to find what a reply points to."""

from contextlib import suppress
from pathlib import Path

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.chat.completions import Completions
from app.workspace.finding.fuzzy import rank
from app.workspace.finding.ripgrep import MOST_FILES, Ripgrep
from app.workspace.workspace import Workspace

_MOST_OFFERS = 30


class ProjectFiles:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._names: list[str] | None = None
        """Kept only while a mention is being typed."""
        self._completing = False

    async def complete(self, completions: Completions) -> None:
        """Answer the mention. One search runs at a time, and goes round again if the typing went on."""
        if self._completing:
            return
        self._completing, answered = True, None
        try:
            while (mention := completions.mention) not in (None, answered):
                names = self._names = self._names or await self._list()
                completions.offer_files(mention, await _best(mention, names))
                answered = mention
        finally:
            self._completing = False
            if completions.mention is None:
                self._names = None

    async def find(self, name: str) -> Path | None:
        """The file of that path, or else the shallowest whose path ends so."""
        with suppress(OSError, ValueError):
            path = await in_thread(lambda: self._workspace.resolve(name))
            if await in_thread(path.is_file):
                return path
        ending = "/" + name.replace("\\", "/").removeprefix("./")
        fitting = [each for each in await self._list() if each.endswith(ending)]
        return self._workspace.root / min(fitting, key=len) if fitting else None

    async def _list(self) -> list[str]:
        workspace = self._workspace
        try:
            found = await Ripgrep(workspace).files(workspace.root)
        except MaxwellError:
            names = await in_thread(lambda: workspace.listing(workspace.root, MOST_FILES))
            return [name for name in names if not name.endswith("/")]
        return await in_thread(lambda: sorted(map(workspace.show, found.items), key=_shallow_first))


async def _best(mention: str, names: list[str]) -> list[str]:
    return await in_thread(lambda: rank(mention, names, _MOST_OFFERS))


def _shallow_first(name: str) -> tuple[bool, int]:
    return name.startswith("."), name.count("/")
