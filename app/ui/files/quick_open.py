"""Going to a file by a few letters of its name."""

import asyncio
import os
import re
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from app.host.threads import cancel_and_wait, in_thread
from app.ui.picker import SHOWN, Entry, pick
from app.ui.requests import Place
from app.ui.window import MainWindow
from app.workspace.finding.fuzzy import rank
from app.workspace.finding.ripgrep import Ripgrep
from app.workspace.workspace import Workspace

_PLACE = re.compile(r"(.*?)(?::(\d{0,9}))?(?::(\d{0,9}))?", re.DOTALL)


async def quick_open(
    window: MainWindow, workspace: Workspace, recent: Sequence[Path], current: Path | None
) -> None:
    """`name:12:5` goes to that line and column, and `:12` stays in the `current` file.

    With nothing typed, the `recent` files come first.
    """

    async def names() -> dict[str, Path]:
        found = await Ripgrep(workspace, secrets=True).files(workspace.root)
        paths = chain(filter(os.path.exists, recent), found.items)
        return await in_thread(lambda: {workspace.show(path): path for path in paths})

    def choose(query: str, paths: dict[str, Path]) -> dict[str, Path]:
        """A whole path, as pasted from some output, also reaches a file that is not listed."""
        named = Path(os.path.normpath(workspace.root / query))
        # `Path.is_file` raises for a name that is too long.
        exact = {workspace.show(named): named} if os.path.isfile(named) else {}  # noqa: PTH113
        return exact | {name: paths[name] for name in rank(query, paths, SHOWN)}

    listing = asyncio.create_task(names())

    async def source(typed: str) -> list[Entry[Place]]:
        query, line, column = (
            match.groups() if (match := _PLACE.fullmatch(typed.strip())) else (typed, "", "")
        )
        if current and not query and line is not None:
            chosen = {workspace.show(current): current}
        else:
            chosen = await in_thread(partial(choose, query, await asyncio.shield(listing)))
        entries = []
        for name, path in chosen.items():
            folder, _, own = name.rpartition("/")
            entries.append(Entry(own, Place(path, int(line or 0), int(column or 1)), folder))
        return entries

    try:
        if place := await pick(window, "Go to a file. Add :12 for a line", source):
            window.requests.open_place.emit(place)
    finally:
        await cancel_and_wait(listing)
