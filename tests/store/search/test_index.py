"""The index as a cache, and deleting as a purge."""

import asyncio
import random
import re
import shutil
import threading
from contextlib import closing

import apsw
import pytest

from app.protocol.messages import UserMessage
from app.store.log import ConversationLog
from app.store.migrations import MIGRATIONS
from tests.support.history import found, say, stored_bytes


def run_sql(path, statement, *values):
    with closing(apsw.Connection(str(path))) as db:
        return db.execute(statement, values).fetchall()


async def test_a_database_from_before_the_index_is_searched(open_database, tmp_path):
    old = open_database(migrations={"conversations": MIGRATIONS["conversations"]})
    rows = (
        "INSERT INTO conversations VALUES ('c', '/w', NULL, 'Old', 1, 0);"
        "INSERT INTO entries VALUES (1, 'c', NULL, 0, ?)"
    )
    await old.write(lambda db: db.execute(rows, (UserMessage(text="an old needle").model_dump_json(),)).get)
    assert await found(open_database(), "needle") == ["an old needle"]


async def test_it_follows_changes_that_another_program_makes(database, tmp_path):
    await say(database, "needle one", "needle secrettwo", "needle secretthree")
    assert len(await found(database, "needle")) == 3
    run_sql(
        tmp_path / "maxwell.db",
        "DELETE FROM entries WHERE id = 2;"
        "UPDATE entries SET body = json_set(body, '$.text', 'needle changed') WHERE id = 3;"
        "INSERT INTO entries SELECT NULL, conversation, 3, 0, body FROM entries WHERE id = 1",
    )
    assert await found(database, "needle") == ["needle one", "needle changed", "needle one"]
    assert b"secret" not in b"".join(path.read_bytes() for path in tmp_path.glob("maxwell-search.db*"))


def overwrite(path, start):
    content = path.read_bytes()
    path.write_bytes(content[:start] + b"\xa5" * (len(content) - start))


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: overwrite(path, 0),
        lambda path: overwrite(path, 8192),
        lambda path: path.write_bytes(path.read_bytes()[:10_000]),
        lambda path: run_sql(path, "DROP TABLE said"),
        lambda path: run_sql(path, "DELETE FROM position"),
        lambda path: run_sql(path, "DELETE FROM said_data WHERE id > 10"),
        lambda path: run_sql(path, "UPDATE migrations SET name = 'format-99'"),
    ],
)
@pytest.mark.parametrize("deleting", [False, True])
async def test_a_damaged_index_is_built_again(open_database, tmp_path, damage, deleting):
    first = open_database()
    await say(first, "a needle")
    doomed = await say(first, "secret")
    await first.index.update()
    await first.close()
    damage(tmp_path / "maxwell-search.db")
    second = open_database()
    if deleting:
        await ConversationLog(second).delete(doomed)
        assert b"secret" not in stored_bytes(tmp_path)
    assert await found(second, "needle") == ["a needle"]


async def test_the_index_of_another_database_is_not_used(open_database, tmp_path):
    first = open_database()
    await say(first, "needle kept")
    await first.scrub()
    shutil.copy(tmp_path / "maxwell.db", tmp_path / "backup")
    await say(first, "needle secret")
    await first.index.update()
    await first.close()
    shutil.copy(tmp_path / "backup", tmp_path / "maxwell.db")
    restored = open_database()
    await say(restored, "newer")
    assert await found(restored, "needle OR newer") == ["needle kept", "newer"]
    assert b"secret" not in stored_bytes(tmp_path)


async def test_two_processes_may_build_it_at_once(open_database):
    one, two = open_database(patience=60), open_database(patience=60)
    await say(one, *(f"needle {number}" for number in range(1600)))
    await asyncio.gather(one.index.update(), two.index.update())
    assert len(await found(two, "needle")) == 1600


async def test_deleted_words_are_in_none_of_the_files(database, tmp_path):
    chance, log = random.Random(5), ConversationLog(database)

    def message(mark):
        # Kept and deleted words take turns in the alphabet, so that they share the index's pages.
        return " ".join(f"w{chance.randrange(200)}{mark}{chance.randrange(10**5)}" for _ in range(30))

    doomed = []
    for _ in range(15):
        await say(database, *(message("zkept") for _ in range(10)))
        doomed.append(await say(database, *(message("zgone") for _ in range(10))))
        await say(database, message("zkept"), message("zcut"), message("zold"))
        await database.index.update()
    before = [text for text in await found(database, "w*") if "zkept" in text]
    assert all(mark in stored_bytes(tmp_path) for mark in (b"zgone", b"zcut", b"zold"))

    for conversation in doomed:
        await log.delete(conversation)
    assert b"zgone" not in stored_bytes(tmp_path)
    edit = (
        "DELETE FROM entries WHERE body LIKE '%zcut%';"
        "UPDATE entries SET body = json_set(body, '$.text', 'new') WHERE body LIKE '%zold%'"
    )
    await database.write(lambda db: db.execute(edit).get)
    await database.scrub()
    assert not re.findall(b"zcut|zold", stored_bytes(tmp_path))

    run_sql(tmp_path / "maxwell-search.db", "INSERT INTO said (said) VALUES ('integrity-check')")
    for text in before[::5]:
        assert any(text.split()[1] in each for each in await found(database, text.split()[1]))
    assert len(await found(database, "new")) == 15


async def test_no_deleted_word_lives_on_as_the_key_of_an_index_page(database, tmp_path):
    chance = random.Random(1)
    texts = [
        " ".join(f"w{chance.randrange(1000)}{mark}{chance.randrange(99)}" for _ in range(10))
        for mark in ["good", "gone"] * 1000
    ]
    await say(database, *texts)
    await database.index.update()
    await database.write(lambda db: db.execute("DELETE FROM entries WHERE id % 2 = 0").get)
    await database.scrub()
    assert not re.findall(rb"\dgone", stored_bytes(tmp_path))
    run_sql(tmp_path / "maxwell-search.db", "INSERT INTO said (said) VALUES ('integrity-check')")
    for text in texts[::20]:
        assert text in await found(database, text)


async def test_a_cancelled_read_is_broken_off(database):
    started = threading.Event()

    def endless(db):
        started.set()
        return db.execute(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
        ).get

    reading = asyncio.create_task(database.read(endless))
    await asyncio.to_thread(started.wait)
    reading.cancel()
    await say(database, "still works")
    assert await found(database, "works") == ["still works"]


async def test_a_busy_index_holds_up_no_write(open_database, tmp_path):
    database = open_database(patience=60)
    await database.index.update()
    await say(database, "needle one")
    with closing(apsw.Connection(str(tmp_path / "maxwell-search.db"))) as other:
        other.execute("BEGIN IMMEDIATE")
        searching = asyncio.create_task(found(database, "needle"))
        await say(database, "needle two")
        assert not searching.done()
    assert await searching == ["needle one", "needle two"]
