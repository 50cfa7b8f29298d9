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
