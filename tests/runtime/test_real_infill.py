"""Filling in the middle, on the real engine. No starter model has the tokens for it, so a tiny one is lent some."""

import asyncio
import json

import gguf
import pytest

from app.llm.model import Infill, Priority
from tests.support.random_gguf import write_tiny_model
from tests.support.real import engine_process, own_server, request, reread, running, unheard, words

pytestmark = pytest.mark.engine

GAP = Infill(file="a.py", earlier="import os\n", prefix="def add(a, b):\n    return", suffix="\n")
TALK = request("talk", words(120, "a"))
FIM_IDS = {f"tokenizer.ggml.fim_{part}_token_id": n for n, part in enumerate(("pre", "suf", "mid"), 3)}


@pytest.fixture(scope="module")
def infiller(small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("infiller")
    writer = gguf.GGUFWriter(folder / "tokenizer.gguf", "llama")
    for key, value in gguf.GGUFReader(small_model.weights).fields.items():
        if key.startswith("tokenizer."):
            writer.add_key_value(key, value.contents(), *value.types)
    for key, token in FIM_IDS.items():
        writer.add_uint32(key, token)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return write_tiny_model(folder / "tiny.gguf", "hybrid", tokenizer_from=folder / "tokenizer.gguf")


async def test_an_infill_wakes_nothing_waits_for_nothing_and_costs_no_cache(local, infiller, folders):
    local(model=infiller)
    async with running(folders) as (owner, _), running(folders) as (guest, _):
        model = owner.tiers.smart
        assert await model.infill(GAP) is None
        assert owner.status.state == "unloaded"
        assert (await model.describe()).infills

        meanwhile = []

        def interrupt(_):
            meanwhile[:] = meanwhile or [asyncio.create_task(model.infill(GAP))]

        first = await model.reply(TALK, interrupt)
        assert await meanwhile[0] is None

        assert await guest.tiers.smart.infill(GAP)
        second = await model.reply(request("talk", *TALK.messages, first.message, "Go on."), unheard)
        assert reread(second.usage) < 60 < 300 < second.usage.cached_tokens

        filling = asyncio.create_task(model.infill(GAP.model_copy(update={"earlier": words(400, "e")})))
        await asyncio.sleep(0)
        await model.reply(request("other", "Hello."), unheard)
        assert await filling is None
        assert "error" not in engine_process(owner).log_tail()


async def test_with_no_snapshots_only_a_background_job_gives_up_the_slot(local, infiller, folders):
    local("[snapshots]\nenabled = false\nidle_seconds = 0.01\n", model=infiller)
    async with running(folders) as (app, _):
        model = app.tiers.smart
        await model.reply(request("job", "Hello.", priority=Priority.BACKGROUND), unheard)
        assert await model.infill(GAP)
        await model.reply(TALK, unheard)
        assert await model.infill(GAP) is None


async def test_a_model_without_the_tokens_is_left_alone(local, folders):
    async with running(folders) as (app, _):
        assert not (await app.tiers.smart.describe()).infills
        assert await app.tiers.smart.infill(GAP) is None


async def test_the_users_own_server_infills_in_a_spare_slot(
    engine, small_model, folders, tmp_path, monkeypatch
):
    lent = ",".join(f"{key}=int:{json.dumps(token)}" for key, token in FIM_IDS.items())
    arguments = ("-m", small_model.weights, "-c", "4096", "-np", "2", "-t", "1", "--override-kv", lent)
    async with own_server(engine, tmp_path, monkeypatch, *arguments), running(folders) as (app, _):
        first = await app.tiers.smart.reply(TALK, unheard)
        written = await app.tiers.smart.infill(GAP.model_copy(update={"one_line": True}))
        assert written is not None and "\n" not in written
        again = await app.tiers.smart.reply(request("talk", *TALK.messages, first.message, "Go on."), unheard)
        assert reread(again.usage) < 30
