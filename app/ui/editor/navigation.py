"""Go to a line, or to a definition in this file."""

import re
from collections.abc import Sequence
from pathlib import Path

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.editor.area import EditorArea
from app.ui.editor.page import TextPage
from app.ui.picker import Entry, pick
from app.ui.window import MainWindow
from app.workspace.code.definitions import definitions
from app.workspace.code.grammars import grammars_for

_PLACE = re.compile(r"\s*:?(\d{1,9})(?:[:,]\s*(\d{1,9})?)?\s*")
_HEADING = re.compile(r"#{1,6} +(\S.*)")


async def go_to_line(window: MainWindow, area: EditorArea, page: TextPage) -> None:
    count = page.view.blockCount()

    async def entries(typed: str) -> Sequence[Entry[tuple[int, int]]]:
        if not (found := _PLACE.fullmatch(typed)):
            return []
        line, column = min(max(int(found[1]), 1), count), max(int(found[2] or 1), 1)
        return [Entry(f"Line {line}" + (f", column {column}" if found[2] else ""), (line - 1, column - 1))]

    now = str(page.view.textCursor().blockNumber() + 1)
    place = await pick(window, f"Line or line:column, from 1 to {count:,} (now {now})", entries)
    if place and page in area.pages():
        window.return_to_editor()
        page.select(*place, 0)


async def go_to_symbol(window: MainWindow, area: EditorArea, page: TextPage) -> None:
    path, text = page.path, page.document.text()
    entries = await in_thread(lambda: _symbols(path, text)) if path else []
    line = await pick(window, "Go to a symbol" if entries else "No symbols were found in this file", entries)
    if line is not None and page in area.pages():
        window.return_to_editor()
        written = page.document.text_document.findBlockByNumber(line).text()
        page.select(line, len(written) - len(written.lstrip()), 0)


def _symbols(path: Path, text: str) -> list[Entry[int]]:
    if path.suffix.lower() in (".md", ".markdown"):
        return _headings(text)
    if not (grammars := grammars_for(path)):
        return []
    try:
        found = definitions(grammars[0], text.encode())
    except MaxwellError as error:
        raise MaxwellError(f"{path.name} is too large or too tangled to list its symbols.") from error
    return [Entry(each.name, each.line - 1, each.header, str(each.line)) for each in found]


def _headings(text: str) -> list[Entry[int]]:
    entries, fenced = [], False
    for number, line in enumerate(text.split("\n")):
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and (heading := _HEADING.match(line)):
            entries.append(Entry(heading[1], number, aside=str(number + 1)))
    return entries
