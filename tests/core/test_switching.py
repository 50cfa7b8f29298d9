import asyncio
import threading

import pytest

from app.protocol.errors import MaxwellError
from app.protocol.events import ReplyRestarted
from tests.support.driving import alive, answered, until
from tests.support.random_gguf import write_tiny_model
from tests.support.real import engine_process, request, reread, running, unheard, words
from tests.support.scripted import Say, ScriptedServer, call


@pytest.fixture
def servers(configure):
    """Two, of which the settings file names the first."""
    first, second = ScriptedServer(), ScriptedServer()
    configure(f'[endpoint]\nbase_url = "{first.url}"\nmodel = "first"\n')
    yield first, second
    first.close()
    second.close()


def pointing_at(server):
    return {"endpoint.base_url": server.url, "endpoint.model": "second"}


async def test_the_very_next_turn_goes_to_the_new_server(servers, folders, project):
    first, second = servers
    first.script("One.")
    second.script("Two.")
    async with running(folders) as (app, _):
        session = await app.open_session(project)
        assert (await session.send("a")).text == "One."
        await app.save_settings(**pointing_at(second))
        assert (await session.send("b")).text == "Two."
        assert (app.status.state, app.status.model) == ("ready", "second")


async def test_a_run_ends_on_the_model_that_it_began_with(servers, folders, project):
    first, second = servers
    gate = threading.Event()
    first.script(Say(calls=[("read", {"path": "."})], wait_before=gate), "Finished here.")
    async with running(folders) as (app, seen):
        run = asyncio.create_task((await app.open_session(project)).send("a"))
        await until(lambda: first.requests)
        await app.save_settings(**pointing_at(second))
        assert app.switch_pending
        assert "when Max has finished" in (await seen.next("notice")).text
        gate.set()
        assert (await run).text == "Finished here."
        await until(lambda: app.status.model == "second")
        assert not app.switch_pending


async def test_a_request_outside_a_run_starts_again_on_the_new_model(servers, folders):
    first, second = servers
    first.script(Say("Half a title", wait_after=threading.Event()))
    second.script("A title")
    async with running(folders) as (app, _):
        heard = []
        job = asyncio.create_task(app.tiers.fast.reply(request("job", "hi"), heard.append))
        await until(lambda: heard)
        await app.save_settings(**pointing_at(second))
        assert (await job).message.text == "A title"
        assert ReplyRestarted() in heard


async def test_only_the_tier_whose_settings_changed_is_replaced(servers, folders):
    first, second = servers
    second.script("Fast.")
    first.script("Smart again.")
    async with running(folders) as (app, _):
        smart = app.tiers.smart.current
        await app.save_settings(**{"theme": "dark", "engine.threads": 1, "fast.base_url": second.url})
        assert (await app.tiers.fast.reply(request("a", "hi"), unheard)).message.text == "Fast."
        await app.save_settings(**{"fast.base_url": None})
        assert (await app.tiers.fast.reply(request("a", "hi"), unheard)).message.text == "Smart again."
        assert app.tiers.smart.current is smart


async def test_an_edit_by_hand_holds_from_the_next_turn_and_a_broken_one_changes_nothing(
    maxwell, session, seen, server, configure, project
):
    told = []
    maxwell.settings_listeners.append(lambda: told.append(maxwell.settings.approve))
    configure('approve = "ask"')
    await maxwell.reload_settings()
    await maxwell.reload_settings()
    configure("approve = ")
    with pytest.raises(MaxwellError, match="not valid TOML"):
        await maxwell.reload_settings()
    server.script(call("write", path="a.txt", content="x"), "Very well.")
    await answered(maxwell, session, seen, "deny")
    assert told == ["ask"]
    assert not (project / "a.txt").exists()


async def test_unloading_is_refused_during_a_run_and_the_model_comes_back_after_it(maxwell, session, server):
    gate = threading.Event()
    server.otherwise = Say("Here.", wait_before=gate)
    run = asyncio.create_task(session.send("a"))
    await until(lambda: server.requests)
    with pytest.raises(MaxwellError, match="still working"):
        await maxwell.unload_model()
    gate.set()
    await run
    await maxwell.unload_model()
    assert maxwell.status.state == "unloaded"
    assert (await session.send("b")).text == "Here."
    assert maxwell.status.state == "ready"


@pytest.mark.engine
async def test_a_real_switch_ends_the_old_engine_and_keeps_its_cache(
    local, small_model, folders, tmp_path, monkeypatch
):
    monkeypatch.setattr("app.core.loading.OWNER_SECONDS", 0)
    tiny = str(write_tiny_model(tmp_path / "tiny.gguf", "dense", tokenizer_from=small_model.weights))
    asked = request("talk", words(40, "a"))
    async with running(folders) as (app, _), running(folders) as (guest, guest_saw):
        first = await app.tiers.smart.reply(asked, unheard)
        old = engine_process(app).pid
        await guest.tiers.smart.describe()

        await guest.save_settings(model=tiny)
        assert "Another Maxwell runs smollm2-135m" in (await guest_saw.next("notice")).text
        with pytest.raises(MaxwellError, match="Another Maxwell"):
            await guest.unload_model()
        await app.reload_settings()
        assert [(await each.tiers.smart.describe()).name for each in (app, guest)] == [tiny, tiny]
        assert not alive(old)

        await app.save_settings(model=small_model.name)
        resumed = await app.tiers.smart.reply(
            request("talk", *asked.messages, first.message, "Go on."), unheard
        )
        assert reread(resumed.usage) < 30 < 100 < resumed.usage.cached_tokens
        last = engine_process(app).pid
        await app.unload_model()
        assert not alive(last)
