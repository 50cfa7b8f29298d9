"""A stored history to search in."""

from pathlib import Path

from app.protocol.messages import UserMessage
from app.store.log import ConversationLog, ConversationRef
from app.store.search.history import search
from app.store.search.query import parse

HERE = Path("/some/folder")


async def say(database, *said, workspace=HERE):
    """Store a new conversation. A string is a message of the user's."""
    conversation = ConversationRef.of(workspace)
    entries = [UserMessage(text=each) if isinstance(each, str) else each for each in said]
    await ConversationLog(database).append(conversation, entries)
    return conversation.id


async def found(database, query, workspace=None):
    """The excerpts, oldest first."""
    page, total = await search(database, parse(query), workspace, limit=10_000)
    assert total == len(page)
    return [hit.excerpt for hit in reversed(page)]


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.glob("maxwell*.db*"))
