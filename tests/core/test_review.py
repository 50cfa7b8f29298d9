import asyncio
import threading

import pytest

from app.core.review import Review
from app.protocol.errors import MaxwellError
from app.workspace.checkpoints.decision import Scope
from tests.support.driving import extends, until
from tests.support.scripted import Say, call
from tests.support.undoing import fill, picture


@pytest.fixture
def review(maxwell, trusting):
    return Review(maxwell.agents, maxwell.events, maxwell.database, trusting)


async def test_max_hears_of_a_rejection_without_a_new_prefix(server, trusting, review, project):
    fill(project, {"a.txt": "1\n2\n3\n"})
    server.script(call("bash", command="sed -i s/3/three/ a.txt; touch b"), "Done.", "I see.")
    await trusting.send("spell it")
    (turn,) = await review.turns()
    await review.decide(Scope(turn.id, "b"), "accepted")
    assert (await trusting.history())[-1].kind == "assistant"
    await review.decide(Scope(turn.id), "rejected")
    assert (project / "a.txt").read_text() == "1\n2\n3\n"
    await trusting.send("and now?")
    assert extends(server.requests[2], server.requests[1])
    assert "rejected your changes to a.txt (near line 3)." in server.requests[2]["messages"][-3]["content"]


async def test_turns_of_other_conversations_have_their_requests_until_deleted(
    server, maxwell, trusting, review, project
):
    other = await maxwell.open_session(project)
    for session, name in ((trusting, "a"), (other, "b"), (trusting, "c")):
        server.script(call("write", path=name, content="1"), "Done.")
        await session.send(f"make {name}")
    assert [turn.request for turn in await review.turns()] == ["make c", "make b", "make a"]
    first = (await review.turns())[-1]
    await review.travel(await review.plan(await review.checkpoint(first.id, after=False)))
    assert picture(project) == {}
    assert "Removed: a, b, c." in (await other.history())[-1].text
    await maxwell.delete_conversation(other.conversation)
    assert [turn.request for turn in await review.turns()] == ["make c", None, "make a"]


async def test_while_max_works_changes_can_only_be_accepted(server, maxwell, trusting, review, project):
    server.script(
        call("write", path="a", content="1"), Say("Done.", wait_before=(go_on := threading.Event()))
    )
    run = asyncio.create_task(trusting.send("go"))
    await until(lambda: len(server.requests) == 2)
    elsewhere = Review(maxwell.agents, maxwell.events, maxwell.database, await maxwell.open_session(project))
    (turn,) = await review.turns()
    for each in (review, elsewhere):
        with pytest.raises(MaxwellError, match="still working"):
            await each.decide(Scope(turn.id), "rejected")
        with pytest.raises(MaxwellError, match="still working"):
            await each.travel(await each.plan(frozenset()))
    await review.decide(Scope(turn.id), "accepted")
    go_on.set()
    await run
    assert ((await review.turns())[0].summary.tally.pending, (project / "a").exists()) == (0, True)
