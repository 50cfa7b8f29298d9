import pytest

from app.agent.conversation import Typed
from app.core.agents import SessionOptions
from app.store.log import ConversationRef
from tests.support.pictures import draw_disc
from tests.support.real import reread, running

pytestmark = pytest.mark.engine

OPTIONS = SessionOptions(approve="ask", max_tokens=20)


async def test_a_model_with_vision_reads_an_image_once_and_answers_about_it(
    local, folders, project, tmp_path
):
    local("[engine]\nthreads = 1\n", model="smolvlm-256m")
    # This shape takes the fewest tiles.
    shot, question = draw_disc(tmp_path / "a.png", "blue", (1000, 240)), "What colour is the circle?"
    async with running(folders) as (app, _):
        await app.agents.build(ConversationRef.of(project, "s"), OPTIONS).read_draft(Typed("", (shot,)))
        session = await app.open_session(project, "s", OPTIONS)
        first = await session.send(question, [shot])
        assert "blue" in first.text.lower()
        assert reread(first.usage) < 40
        counted = int((await session.context_report()).split()[1].replace(",", ""))
        assert 0 < counted - first.usage.prompt_tokens < 50
    async with running(folders) as (app, _):
        second = await (await app.open_session(project, "s", OPTIONS)).send("Is it round?")
        assert reread(second.usage) < 40 < first.usage.prompt_tokens <= second.usage.cached_tokens


async def test_a_model_without_vision_is_sent_none(local, folders, project):
    async with running(folders) as (app, _):
        session = await app.open_session(project)
        finished = await session.send("What is this?", [draw_disc(project / "a.png")])
        assert (finished.status, await session.history()) == ("failed", [])
        assert finished.text.startswith("smollm2-135m cannot see images")
