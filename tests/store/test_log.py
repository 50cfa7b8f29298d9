from pathlib import Path

import apsw
import pytest

from app.protocol.errors import MaxwellError
from app.protocol.messages import (
    AssistantMessage,
    Attachment,
    Setup,
    Summary,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from app.store.database import Database
from app.store.log import ConversationLog, ConversationRef, provisional_title
from app.store.migrations import MIGRATIONS

HERE = Path("/some/folder")


@pytest.fixture
def open_log(open_database):
    return lambda **options: ConversationLog(open_database(**options))


async def test_every_kind_of_entry_comes_back_as_it_was(open_log):
    entries = [
        Setup(system="s"),
        UserMessage(text="'; DROP TABLE entries; -- \0 é 🙂"),
        AssistantMessage(reasoning="r", calls=(ToolCall(id="1", name="read", arguments="{"),)),
        ToolMessage(call_id="1", name="read", ok=False, text="no"),
        Summary(text="short", kept=2),
    ]
    conversation = ConversationRef.of(HERE)
    await open_log().append(conversation, entries[:2])
    await open_log().append(conversation, entries[2:])
    assert await open_log().path(conversation.id) == entries


async def test_c27_similar_workspaces_have_separate_histories(open_log):
    log = open_log()
    for path in ("/a/b_c", "/a_b/c"):
        await log.append(ConversationRef.of(Path(path), "main"), [UserMessage(text=path)])
    for path in ("/a/b_c", "/a_b/c"):
        [only] = await log.conversations(Path(path))
        assert [entry.text for entry in await log.path(only.id)] == [path]


async def test_deleting_one_conversation_leaves_the_rest(open_log):
    log, gone, kept = open_log(), ConversationRef.of(HERE), ConversationRef.of(HERE)
    for conversation in (gone, kept, gone):
        await log.append(conversation, [UserMessage(text=conversation.id)])
    await log.delete(gone.id)
    assert [info.id for info in await log.conversations(HERE)] == [kept.id]
    assert await log.path(gone.id) == []


async def test_a_locked_database_is_explained_and_loses_nothing(open_log, tmp_path):
    log, conversation = open_log(patience=0.05), ConversationRef.of(HERE)
    await log.append(conversation, [UserMessage(text="one")])
    other = apsw.Connection(str(tmp_path / "maxwell.db"))
    assert other.pragma("journal_mode") == "wal"
    other.execute("BEGIN EXCLUSIVE")
    with pytest.raises(MaxwellError, match=r"locked by another program.*try again"):
        await log.append(conversation, [UserMessage(text="refused")])
    other.close()
    await log.append(conversation, [UserMessage(text="two")])
    assert [entry.text for entry in await log.path(conversation.id)] == ["one", "two"]


async def test_a_full_database_is_explained_and_stores_no_half_turn(tmp_path):
    database = Database(tmp_path / "maxwell.db")
    log, conversation = ConversationLog(database), ConversationRef.of(HERE)
    await log.append(conversation, [UserMessage(text="one")])
    await database.read(lambda db: db.pragma("max_page_count", 1))
    with pytest.raises(MaxwellError, match="disk is full"):
        await log.append(conversation, [UserMessage(text="two"), UserMessage(text="x" * 100_000)])
    assert [entry.text for entry in await log.path(conversation.id)] == ["one"]
    await database.close()


async def test_a_file_that_is_no_database_is_left_alone(open_log, tmp_path):
    (tmp_path / "maxwell.db").write_text("not a database " * 100)
    with pytest.raises(MaxwellError, match="damaged"):
        await open_log().conversations(HERE)
    assert (tmp_path / "maxwell.db").read_text() == "not a database " * 100


async def test_a_new_migration_runs_once_and_older_versions_then_refuse(open_log):
    conversation = ConversationRef.of(HERE)
    await open_log().append(conversation, [UserMessage(text="kept")])
    later = MIGRATIONS | {"notes": "CREATE TABLE notes (text TEXT)"}
    for _ in range(2):
        assert (await open_log(migrations=later).path(conversation.id))[0].text == "kept"
    with pytest.raises(MaxwellError, match="newer Maxwell"):
        await open_log().path(conversation.id)


async def test_a_migration_that_fails_changes_nothing(open_log):
    await open_log().conversations(HERE)
    with pytest.raises(apsw.SQLError):
        await open_log(migrations=MIGRATIONS | {"bad": "DROP TABLE conversations; nonsense"}).conversations(
            HERE
        )
    assert await open_log().conversations(HERE) == []


def test_a_message_of_files_alone_is_titled_by_their_names():
    files = [
        Attachment(kind=kind, name=name, text="x") for kind, name in (("note", "date"), ("file", "a.py"))
    ]
    assert provisional_title([UserMessage(text=" ", attachments=tuple(files))]) == "a.py"
