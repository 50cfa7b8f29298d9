"""The database of conversations, with the search index that belongs to it."""

from collections.abc import Mapping
from pathlib import Path

from app.store.migrations import MIGRATIONS
from app.store.search.index import SearchIndex
from app.store.sqlite import SqliteFile


class Database(SqliteFile):
    def __init__(self, path: Path, migrations: Mapping[str, str] = MIGRATIONS, patience: float = 5) -> None:
        super().__init__(path, migrations, patience)
        self.index = SearchIndex(self, path.with_name(f"{path.stem}-search.db"), patience)

    async def scrub(self) -> None:
        """Await this after deleting or changing entries. Their old text is then in none of the store's files."""
        await super().scrub()
        await self.index.purge()

    async def close(self) -> None:
        await self.index.close()
        await super().close()
