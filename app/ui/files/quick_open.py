"""Going to a file by a few letters of its name."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import Path

from app.host.threads import cancel_and_wait, in_thread
from app.ui.picker import SHOWN, Entry, pick
from app.ui.requests import Place
from app.ui.window import MainWindow
from app.workspace.finding.fuzzy import rank
from app.workspace.finding.ripgrep import Ripgrep
from app.workspace.workspace import Workspace

_PLACE = re.compile(r"(.*?)(?::(\d{0,9}))?(?::(\d{0,9}))?", re.DOTALL)


async def quick_open(window: MainWindow, workspace: Workspace, recent: Sequence[Path]) -> None:
    """`name:12:5` goes to that line and column. With nothing typed, the `recent` files come first."""

    async def names() -> dict[str, Path]:
        found = await Ripgrep(workspace, secrets=True).files(workspace.root)
        return await in_thread(lambda: {workspace.show(path): path for path in (*recent, *found.items)})

    listing = asyncio.create_task(names())

    async def source(typed: str) -> list[Entry[Place]]:
        query, line, column = (
            match.groups() if (match := _PLACE.fullmatch(typed.strip())) else (typed, "", "")
        )
        paths = await asyncio.shield(listing)
        entries = []
        for name in await in_thread(lambda: rank(query, paths, SHOWN)):
            folder, _, own = name.rpartition("/")
            entries.append(Entry(own, Place(paths[name], int(line or 0), int(column or 1)), folder))
        return entries

    try:
        if place := await pick(window, "Go to a file. Add :12 for a line", source):
            window.requests.open_place.emit(place)
    finally:
        await cancel_and_wait(listing)
