import threading

from hypothesis import given
from hypothesis import strategies as st

from app.agent.guards import without_runaway
from app.llm.wire import NO_REPLY
from tests.support.driving import results, until
from tests.support.scripted import Say, call


async def test_c19_a_repeated_call_is_warned_at_the_third_and_then_stopped(server, trusting):
    server.otherwise = call("bash", command="echo same; exit 1")
    finished = await trusting.send("go")
    assert ["three times" in text for text in results(server.requests[-1])] == [False, False, True]
    assert finished.status == "failed"
    assert "Run echo same; exit 1" in finished.text


async def test_c19_so_are_two_that_alternate(server, trusting):
    server.otherwise = lambda request: call("bash", command="echo " + "ab"[len(results(request)) % 2])
    assert (await trusting.send("go")).status == "failed"
    assert len(server.requests) <= 9


async def test_c19_edit_test_edit_test_is_progress(server, trusting):
    for attempt in range(6):
        server.script(call("write", path="f", content=str(attempt)), call("bash", command="exit 1"))
    server.script("I give up.")
    assert (await trusting.send("go")).status == "done"
    assert not any("three times" in text for text in results(server.requests[-1]))


async def test_c20_a_runaway_reply_is_ended_and_its_repeats_left_out(server, session):
    server.script(Say("Well. " + "I will check the file. " * 300, wait_after=threading.Event()), "ok")
    finished = await session.send("go")
    assert (finished.status, "repeating" in finished.text) == ("failed", True)
    await until(server.hung_up.is_set)
    await session.send("again")
    assert server.requests[1]["messages"][2]["content"].count("I will check") == 1


async def test_c12_an_empty_reply_is_asked_for_again_once(server, session):
    server.script(Say(reasoning='I could call bash("rm x")'), "Here.", "", "")
    assert (await session.send("one")).text == "Here."
    finished = await session.send("two")
    assert (finished.status, "empty reply" in finished.text, len(server.requests)) == ("failed", True, 4)


async def test_c12_a_call_left_in_the_reasoning_does_not_run(server, trusting, project):
    considered = '<tool_call>{"name": "bash", "arguments": {"command": "touch made"}}</tool_call>'
    server.script(Say(reasoning=considered), "Here.")
    assert (await trusting.send("one")).text == "Here."
    assert not (project / "made").exists()
    assert server.requests[1]["messages"] == server.requests[0]["messages"]


@given(st.text(max_size=200), st.text(min_size=1, max_size=300))
def test_any_repeated_passage_is_found(opening, passage):
    text = opening + passage * (2000 // len(passage) + 7)
    kept = without_runaway(text)
    assert text.startswith(kept)
    assert len(kept) <= len(opening) + len(passage)


def test_a_long_varied_text_is_no_runaway():
    assert without_runaway("".join(f"assert f({n}) == {n}\n" for n in range(400))) is None


async def test_the_placeholder_for_an_empty_reply_is_no_answer(server, session):
    server.script(NO_REPLY.text, "Here it is.")
    assert (await session.send("go")).text == "Here it is."
