import pytest

from app.store.database import Database


@pytest.fixture
async def open_database(tmp_path):
    opened = []

    def make(**options):
        opened.append(Database(tmp_path / "maxwell.db", **options))
        return opened[-1]

    yield make
    for database in opened:
        await database.close()


@pytest.fixture
def database(open_database):
    return open_database()
