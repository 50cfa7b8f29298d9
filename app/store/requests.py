"""Finds what the user had asked for at a given moment."""

from collections.abc import Sequence

import apsw

from app.store.database import Database

_LENGTH = 400


async def requests_at(database: Database, moments: Sequence[tuple[str, float]]) -> list[str | None]:
    """For each conversation and time, the start of the user's last message. None if that has been deleted."""

    def query(db: apsw.Connection) -> list[str | None]:
        statement = f"""
            SELECT substr(body ->> 'text', 1, {_LENGTH}) FROM entries
            WHERE conversation = ? AND created <= ? AND body ->> 'kind' = 'user' AND NOT body ->> 'automatic'
            ORDER BY id DESC LIMIT 1
        """
        return [db.execute(statement, moment).get for moment in moments]

    return await database.read(query)


async def time_of_request(database: Database, entry: int) -> float | None:
    """When the user sent their last message before this entry, in its conversation."""
    statement = """
        SELECT created FROM entries
        WHERE conversation = (SELECT conversation FROM entries WHERE id = :entry) AND id <= :entry
            AND body ->> 'kind' = 'user' AND NOT body ->> 'automatic'
        ORDER BY id DESC LIMIT 1
    """
    moment: float | None = await database.read(lambda db: db.execute(statement, {"entry": entry}).get)
    return moment
