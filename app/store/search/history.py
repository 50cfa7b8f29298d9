"""The one search that every front end offers."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from app.host.threads import in_thread
from app.protocol.record import Record
from app.store.database import Database
from app.store.filing import SHOWN_TITLE
from app.store.log import workspace_key
from app.store.search.excerpts import Span, excerpt
from app.store.search.index import SAID, Progress
from app.store.search.query import Query, wanted


class Hit(Record):
    conversation: str
    message: int
    """The entry's id."""
    excerpt: str
    marks: tuple[Span, ...]
    """Where the matches start and end in the excerpt."""
    role: Literal["user", "assistant"]
    time: datetime
    title: str
    workspace: str
    archived: bool


class Hits(NamedTuple):
    page: list[Hit]
    total: int


async def search(
    database: Database,
    query: Query,
    workspace: Path | None = None,
    *,
    limit: int,
    offset: int = 0,
    progress: Progress | None = None,
) -> Hits:
    """Newest first; with no workspace, in all of them. `progress` hears of indexing that has to come first."""
    scope = workspace and workspace_key(workspace)
    entries, total = await database.index.find(query, scope, limit, offset, progress)
    select = f"""
        SELECT entries.id, conversation, {SAID} AS said, body ->> 'kind', created, {SHOWN_TITLE}, workspace, archived
        FROM entries JOIN conversations ON conversations.id = conversation
        WHERE entries.id IN (SELECT value FROM json_each(?)) AND said IS NOT NULL ORDER BY entries.id DESC
    """
    rows = await database.read(lambda db: list(db.execute(select, (str(entries),))))
    terms = list(wanted(query))

    def hits() -> Iterator[Hit]:
        for entry, conversation, text, role, created, title, folder, archived in rows:
            shown, marks = excerpt(text, terms)
            yield Hit(
                conversation=conversation,
                message=entry,
                excerpt=shown,
                marks=marks,
                role=role,
                time=datetime.fromtimestamp(created, UTC),
                title=title,
                workspace=folder,
                archived=archived,
            )

    return Hits(await in_thread(lambda: list(hits())), total)
