import pytest

from app.protocol.messages import Setup
from app.store.database import Database
from tests.support.history import say

SETUP = Setup(system="")


@pytest.fixture
def store(folders, project):
    """`await store("one", ["two", "more"])` stores two conversations, and returns their ids."""

    async def store(*conversations, workspace=project):
        database = Database(folders.database)
        try:
            return [
                await say(database, SETUP, *([each] if isinstance(each, str) else each), workspace=workspace)
                for each in conversations
            ]
        finally:
            await database.close()

    return store
