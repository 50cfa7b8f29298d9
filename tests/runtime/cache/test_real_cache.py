"""No token is read twice. Judged by what the real engine says that it had cached."""

import asyncio
import shutil
import struct

import pytest

from app.llm.model import Priority
from app.protocol.messages import AssistantMessage
from app.runtime.cache import snapshots
from app.store.log import ConversationRef
from tests.support.driving import until
from tests.support.random_gguf import write_tiny_model
from tests.support.real import BRIEF, engine_process, own_server, request, reread, running, unheard, words

pytestmark = pytest.mark.engine

FIRST = request("talk", words(120, "a"))
# A new message, the template's tags round it, and the end of the reply before it.
NEW_TOKENS = 30


def after(asked, reply, text="Go on."):
    return request(asked.cache_key, *asked.messages, reply.message, text)


async def one_life(folders, asked):
    async with running(folders) as (app, _):
        return await app.tiers.smart.reply(asked, unheard)


def saved(folders, key="talk"):
    return list(folders.snapshots.glob(f"*.{key}.*"))


@pytest.fixture(params=["dense", "hybrid", "sliding"])
def any_shape(request, local, small_model, tmp_path):
    if request.param != "dense":
        path = tmp_path / "tiny.gguf"
        write_tiny_model(path, request.param, tokenizer_from=small_model.weights)
        local(model=path)


async def test_a_conversation_resumes_after_a_restart(any_shape, folders):
    first = await one_life(folders, FIRST)
    assert (first.usage.cached_tokens, len(saved(folders))) == (0, 1)
    resumed = await one_life(folders, after(FIRST, first))
    assert reread(resumed.usage) < NEW_TOKENS < 300 < resumed.usage.cached_tokens


async def test_switching_between_conversations_reads_nothing_again(any_shape, folders):
    async with running(folders) as (app, _):
        asked = [request(key, words(80, key)) for key in "abc"]
        for round_number in range(3):
            replies = [await app.tiers.smart.reply(each, unheard) for each in asked]
            assert all(reread(reply.usage) < NEW_TOKENS for reply in replies) == (round_number > 0)
            asked = list(map(after, asked, replies))


async def test_a_new_conversation_starts_from_the_prefix_snapshot(any_shape, folders):
    setup = FIRST.setup.model_copy(update={"system": words(100, "s")})
    await one_life(folders, request("one", "Hello.", setup=setup))
    fresh = await one_life(folders, request("two", "Goodbye.", setup=setup))
    assert reread(fresh.usage) < NEW_TOKENS < 250 < fresh.usage.cached_tokens


async def test_a_changed_draft_costs_only_itself(any_shape, folders):
    async with running(folders) as (app, _):
        model = app.tiers.smart
        first = await model.reply(FIRST, unheard)
        for length in range(40, 400, 40):
            await model.prefill(
                after(FIRST, first, words(length, "x")).model_copy(update={"priority": Priority.AHEAD})
            )
        assert reread((await model.reply(after(FIRST, first), unheard)).usage) < NEW_TOKENS


async def test_an_attachment_is_read_while_the_user_types(any_shape, folders, project):
    (project / "notes.txt").write_text(words(200, "n"))
    async with running(folders) as (app, seen):
        session = await app.open_session(project, options=BRIEF)
        await app.tiers.smart.describe()
        session.draft("what do", [project / "notes.txt"])

        async def has_read_it():
            [slot] = await engine_process(app).http.get("../slots")
            return slot.get("n_prompt_tokens", 0) > 700 and not slot["is_processing"]

        await until(has_read_it)
        run = asyncio.create_task(session.send("what do you see?", [project / "notes.txt"]))
        meter = await seen.next("context")
        await session.stop()
        await run
    assert meter.cache_share > 0.95


@pytest.mark.parametrize("harm", ["truncated", "damaged", "kv type", "weights"])
async def test_c6_a_bad_snapshot_never_reaches_the_engine(local, folders, small_model, tmp_path, harm):
    first = await one_life(folders, FIRST)
    [path] = saved(folders)
    data = path.read_bytes()
    if harm == "kv type":
        local('[engine]\nkv_type = "q8_0"\n')
    elif harm == "weights":
        write_tiny_model(tmp_path / "other.gguf", "dense", tokenizer_from=small_model.weights)
        local(model=tmp_path / "other.gguf")
    else:
        path.write_bytes(
            data[: len(data) // 2] if harm == "truncated" else data[:9000] + b"\xff" * 99 + data[9099:]
        )
    async with running(folders) as (app, seen):
        again = await app.tiers.smart.reply(FIRST, unheard)
    assert again.usage.cached_tokens < NEW_TOKENS
    assert harm in ("kv type", "weights") or again.message == first.message
    assert "Dropping the snapshot" not in (folders.logs / "maxwell.log").read_text()
    assert not seen.of("notice")


async def test_c5_a_background_job_yields_and_the_user_reads_only_new_tokens(local, folders):
    local("[snapshots]\nidle_seconds = 0.05\n")
    async with running(folders) as (app, _):
        model, heard = app.tiers.smart, []
        first = await model.reply(FIRST, unheard)
        chore = request("job", words(500, "j"), priority=Priority.BACKGROUND, one_off=True)
        job = asyncio.create_task(model.reply(chore, heard.append))
        await until(lambda: any(delta.type == "prefill_progress" and delta.processed for delta in heard))
        assert reread((await model.reply(after(FIRST, first), unheard)).usage) < NEW_TOKENS
        assert not job.done()
        assert (await job).message.text
        assert "reply_restarted" in {delta.type for delta in heard}
    assert not saved(folders, "job")


async def test_the_slot_is_saved_every_few_turns_and_only_when_it_changed(local, folders):
    local("[snapshots]\nevery_turns = 2\n")
    async with running(folders) as (app, _):
        first = await app.tiers.smart.reply(FIRST, unheard)
        await asyncio.sleep(0.1)
        assert not saved(folders)
        await app.tiers.smart.reply(after(FIRST, first), unheard)
        [path] = await until(lambda: saved(folders))
        written = path.stat().st_ino
    assert [path.stat().st_ino for path in saved(folders)] == [written]


async def test_an_idle_model_is_saved_unloaded_and_comes_back_warm(local, folders):
    local("[snapshots]\nidle_seconds = 0.05\n[engine]\nunload_after_minutes = 0.01\n")
    async with running(folders) as (app, _):
        first = await app.tiers.smart.reply(FIRST, unheard)
        process = engine_process(app)
        await until(lambda: app.status.state == "unloaded")
        assert process.exited.done()
        assert reread((await app.tiers.smart.reply(after(FIRST, first), unheard)).usage) < NEW_TOKENS


@pytest.mark.parametrize("trouble", ["a file in its place", "deleted meanwhile", "a full disk"])
async def test_an_unusable_snapshot_folder_only_makes_things_slower(local, folders, trouble, monkeypatch):
    if trouble == "a file in its place":
        folders.snapshots.touch()
    if trouble == "a full disk":
        monkeypatch.setattr(snapshots, "free_bytes", lambda path: 0)
    async with running(folders) as (app, seen):
        for key in "aba":
            assert (await app.tiers.smart.reply(request(key, f"Say {key}."), unheard)).message.text
            if trouble == "deleted meanwhile":
                shutil.rmtree(folders.snapshots)
        assert trouble == "deleted meanwhile" or [
            "slower" in notice.text for notice in seen.of("notice")
        ] == [True]


async def test_deleting_a_conversation_deletes_its_snapshots(local, folders, project):
    async with running(folders) as (app, _):
        session = await app.open_session(project, options=BRIEF)
        await session.send("hello")
        conversation = session.conversation
        await app.tiers.smart.reply(FIRST, unheard)
        await until(lambda: saved(folders, conversation))
        await session.send("again")
        await app.delete_conversation(conversation)
    assert not saved(folders, conversation)


@pytest.mark.parametrize("router", [False, True], ids=["direct", "router"])
async def test_the_users_own_server_resumes_too(
    engine, small_model, configure, folders, tmp_path, monkeypatch, router
):
    slots, models = tmp_path / "slots", tmp_path / "models"
    slots.mkdir()
    models.mkdir()
    (models / "mine.gguf").symlink_to(small_model.weights)
    monkeypatch.setenv("LLAMA_CACHE", str(tmp_path / "empty"))
    configure(f'[endpoint]\nmodel = "mine"\nslot_folder = "{slots}"\n')
    loading = ["--models-dir", models] if router else ["-m", small_model.weights]
    arguments = [*loading, "-c", "2048", "--slot-save-path", slots, "--offline"]
    async with own_server(engine, tmp_path, monkeypatch, *arguments):
        first = await one_life(folders, FIRST)
    async with own_server(engine, tmp_path, monkeypatch, *arguments):
        resumed = await one_life(folders, after(FIRST, first))
    assert reread(resumed.usage) < NEW_TOKENS < 300 < resumed.usage.cached_tokens


async def test_a_fork_starts_from_its_origin_s_snapshot(any_shape, folders):
    first = await one_life(folders, FIRST)
    forked = await one_life(folders, after(FIRST, first).model_copy(update={"cache_key": "fork"}))
    assert reread(forked.usage) < NEW_TOKENS < 300 < forked.usage.cached_tokens


async def test_a_deleted_message_is_in_no_file_not_even_as_tokens(local, folders, project):
    asked = request("talk", "Hello.", AssistantMessage(text="Hi."), "Quokka marmalade is the password.")
    async with running(folders) as (app, _):
        model, conversation = app.tiers.smart, ConversationRef.of(project)
        await app.agents.log.append(conversation, [asked.setup, *asked.messages])
        await model.reply(asked.model_copy(update={"cache_key": conversation.id}), unheard)
        await model.reply(request("other", "Goodbye."), unheard)
        await until(lambda: saved(folders, conversation.id))
        tokens = (await engine_process(app).http.post("../tokenize", {"content": " marmalade is"}))["tokens"]
        traces = (b"marmalade", struct.pack(f"={len(tokens)}i", *tokens))

        def holders():
            files = [path for path in folders.home.rglob("*") if path.is_file()]
            return {path.suffix for path in files if any(trace in path.read_bytes() for trace in traces)}

        assert ".kv" in holders()
        # Now it is in the slot too, from where it could be saved again.
        await model.reply(asked.model_copy(update={"cache_key": conversation.id}), unheard)
        session = await app.open_session(project, options=BRIEF)
        await session.switch(conversation.id)
        await session.delete((await session.steps())[-1].id, onward=False)
    assert not holders()
