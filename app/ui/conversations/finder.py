"""Searches as the user types, and goes to the hit that they choose."""

import asyncio
from functools import partial
from pathlib import Path

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.store.log import workspace_key
from app.store.search.history import Hit, Hits, search, search_titles
from app.store.search.query import Query, QueryError, parse
from app.ui.conversations.sidebar import Sidebar
from app.ui.jobs import Latest
from app.ui.stage import Stage
from app.ui.widgets import short_path

PAGE = 30
_PAUSE_SECONDS = 0.06
# On the way to a good query lie many bad ones. Only one that the user stops at is worth a word.
_PAUSE_BEFORE_A_FAULT = 0.6


class Finder:
    def __init__(self, stage: Stage, sidebar: Sidebar) -> None:
        self._database, self._requests = stage.maxwell.database, stage.window.requests
        self._sidebar = sidebar
        self._workspace: Path | None = None
        self._searching = Latest(stage.jobs)
        self._limit = PAGE
        self._total = 0
        self._first_wanted = False
        self._offered: Hit | None = None
        self._awaited: Hit | None = None
        sidebar.box.textChanged.connect(self._start_afresh)
        sidebar.here_only.toggled.connect(self._start_afresh)
        sidebar.box.returnPressed.connect(self._open_first)
        sidebar.hits.more_wanted.connect(self._fetch_more)
        sidebar.hits.open_requested.connect(self._open)
        sidebar.offer.accept.clicked.connect(self._open_folder)

    def enter(self, workspace: Path) -> None:
        self._workspace, hit, self._awaited = workspace, self._awaited, None
        if hit is not None and hit.workspace == workspace_key(workspace):
            self._open(hit)

    def refresh(self) -> None:
        """The history may have changed."""
        if self._sidebar.box.text().strip() and self._sidebar.box.fault is None:
            self._start(_PAUSE_SECONDS)

    def _start(self, pause: float) -> None:
        self._searching.start(partial(self._search, pause))

    def _start_afresh(self, _: object) -> None:
        sidebar = self._sidebar
        self._limit, self._total, self._first_wanted = PAGE, 0, False
        sidebar.box.underline(None)
        sidebar.offer.hide()
        sidebar.hits.scrollToTop()
        sidebar.hits.set_cursor(-1)
        self._start(_PAUSE_SECONDS)

    def _fetch_more(self) -> None:
        if self._limit < self._total and not self._searching.running:
            self._limit += PAGE
            self._start(0)

    def _open_first(self) -> None:
        # The wish has to outlive this search, which a change in the history may replace.
        self._first_wanted = True
        self._start(0)

    async def _search(self, pause: float) -> None:
        """While the query is unsound, the last hits stay."""
        sidebar, text = self._sidebar, self._sidebar.box.text()
        if not text.strip():
            self._show(Hits([], 0), "", "")
            return
        try:
            # The first one loads the tables of scripts.
            query = await in_thread(partial(parse, text))
            await asyncio.sleep(pause)
            found, remark = await self._find(query), ""
            if not found.page and (started := _as_prefix(text)) and (found := await self._find(started)).page:
                remark = "No whole word matches. These begin so."
        except QueryError as fault:
            await asyncio.sleep(pause and _PAUSE_BEFORE_A_FAULT)
            sidebar.box.underline(fault)
            sidebar.note.say(str(fault), fault=not fault.unfinished)
            return
        except MaxwellError as error:
            sidebar.note.say(str(error), fault=True)
            return
        count = (
            f"{found.total:,} {'match' if found.total == 1 else 'matches'}" if found.total else "No matches"
        )
        self._show(found, count, remark)

    async def _find(self, query: Query) -> Hits:
        scope = self._workspace if self._sidebar.here_only.isChecked() else None
        messages = await search(self._database, query, scope, limit=self._limit, progress=self._indexing)
        titles = await search_titles(self._database, query, scope)
        return Hits([*titles, *messages.page], len(titles) + messages.total)

    def _indexing(self, done: int, total: int) -> None:
        self._sidebar.count.setText(f"Indexing… {done / total:.0%}")

    def _show(self, found: Hits, count: str, remark: str) -> None:
        self._total = found.total
        self._sidebar.note.say(remark)
        self._sidebar.count.setText(count)
        self._sidebar.hits.set_hits(found.page, self._here)
        wanted, self._first_wanted = self._first_wanted, False
        if wanted and found.page:
            self._sidebar.hits.setCurrentIndex(self._sidebar.hits.at(0))
            self._open(found.page[0])

    @property
    def _here(self) -> str:
        return workspace_key(self._workspace) if self._workspace else ""

    def _open(self, hit: Hit) -> None:
        offer = self._sidebar.offer
        offer.setVisible(hit.workspace != self._here)
        if hit.workspace == self._here:
            self._requests.show_message.emit(hit.conversation, 0 if hit.role == "title" else hit.message)
        else:
            self._offered = hit
            offer.note.say(f"This conversation belongs to {short_path(Path(hit.workspace))}.")
            offer.accept.setFocus()

    def _open_folder(self) -> None:
        if (hit := self._offered) is not None:
            self._awaited = hit
            self._requests.open_folder.emit(Path(hit.workspace))


def _as_prefix(text: str) -> Query | None:
    """The query with its last word taken as half typed."""
    try:
        return parse(text + "*") if text[-1].isalnum() else None
    except QueryError:
        return None
