"""How the user keeps a workspace's conversations in order: titles, pins, groups and the archive."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import apsw

from app.protocol.errors import MaxwellError
from app.store.database import Database
from app.store.log import workspace_key

NAME_LENGTH = 120
SHOWN_TITLE = "coalesce(given_title, name, title)"
"""SQL for what a conversation is called."""


class Filed(NamedTuple):
    id: str
    title: str
    updated: float
    pinned: bool = False
    archived: bool = False
    group: int | None = None


class Group(NamedTuple):
    id: int
    name: str


class Listing(NamedTuple):
    conversations: list[Filed]
    """Newest first."""
    groups: list[Group]
    """By name."""


class Filing:
    """None of this changes a conversation's date."""

    def __init__(self, database: Database, workspace: Path) -> None:
        self._database = database
        self._workspace = workspace_key(workspace)

    async def listing(self) -> Listing:
        def query(db: apsw.Connection) -> Listing:
            rows = db.execute(
                f"SELECT id, {SHOWN_TITLE}, updated, pinned, archived, in_group FROM conversations"
                " WHERE workspace = ? ORDER BY updated DESC",
                (self._workspace,),
            )
            return Listing([Filed(*row) for row in rows], self._groups(db))

        return await self._database.read(query)

    async def title(self, conversation: str) -> str | None:
        """None if nothing of it is stored yet."""
        query = f"SELECT {SHOWN_TITLE} FROM conversations WHERE id = ?"
        title: str | None = await self._database.read(lambda db: db.execute(query, (conversation,)).get)
        return title

    async def rename(self, conversation: str, title: str) -> None:
        """No automatic title replaces this one. An empty one brings the automatic title back."""
        await self._set([conversation], "given_title = ?", _tidy(title) or None)

    async def pin(self, conversations: Collection[str], pinned: bool) -> None:
        await self._set(conversations, "pinned = ?1, archived = archived AND NOT ?1", pinned)

    async def archive(self, conversations: Collection[str], archived: bool) -> None:
        """A conversation keeps its pin and its group for when it comes back."""
        await self._set(conversations, "archived = ?", archived)

    async def move(self, conversations: Collection[str], group: int | None) -> None:
        """Into the group, or out of any. That is where they then show, so they leave the pins and the archive."""
        try:
            await self._set(conversations, "in_group = ?, pinned = 0, archived = 0", group)
        except apsw.ConstraintError as error:
            raise MaxwellError("That group has been removed.") from error

    async def add_group(self, name: str) -> int:
        def change(db: apsw.Connection) -> int:
            db.execute(
                "INSERT INTO groups (workspace, name) VALUES (?, ?)", (self._workspace, self._free(db, name))
            )
            return db.last_insert_rowid()

        return await self._database.write(change)

    async def rename_group(self, group: int, name: str) -> None:
        statement = "UPDATE groups SET name = ? WHERE id = ?"
        await self._database.write(lambda db: db.execute(statement, (self._free(db, name, group), group)).get)

    async def remove_group(self, group: int) -> None:
        """Its conversations stay."""
        await self._database.write(lambda db: db.execute("DELETE FROM groups WHERE id = ?", (group,)).get)

    def _groups(self, db: apsw.Connection) -> list[Group]:
        rows = db.execute("SELECT id, name FROM groups WHERE workspace = ?", (self._workspace,))
        return sorted((Group(*row) for row in rows), key=lambda group: group.name.casefold())

    def _free(self, db: apsw.Connection, name: str, own: int | None = None) -> str:
        if not (name := _tidy(name)):
            raise MaxwellError("A group needs a name.")
        if any(each.name.casefold() == name.casefold() and each.id != own for each in self._groups(db)):
            raise MaxwellError(f"There is already a group called {name}.", "Choose another name.")
        return name

    async def _set(self, conversations: Collection[str], assignment: str, value: str | int | None) -> None:
        statement = f"UPDATE conversations SET {assignment} WHERE id = ?2"
        rows = [(value, conversation) for conversation in conversations]
        await self._database.write(lambda db: db.executemany(statement, rows).fetchall())


def _tidy(name: str) -> str:
    name = " ".join(name.encode(errors="replace").decode().split())
    if len(name) > NAME_LENGTH:
        raise MaxwellError(f"A name may have {NAME_LENGTH} characters at most.")
    return name
