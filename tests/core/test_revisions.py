"""Edit, regenerate, fork, delete and export, through the session."""

import asyncio
import json
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from pydantic import TypeAdapter

from app.agent.artifacts import names_in
from app.core.export import as_markdown
from app.protocol.errors import MaxwellError
from app.protocol.fences import fenced
from app.protocol.messages import AssistantMessage, Entry, Summary, UserMessage
from app.runtime.served import ServedModel
from app.store.branches import Branches
from app.store.log import ConversationRef
from tests.support.driving import extends, results, until
from tests.support.scripted import Fail, Say, call

SECRET = "zebraquux"


def turns(server):
    return [request for request in server.requests if request.get("tools")]


async def said(session):
    return [entry.text for entry in await session.history() if entry.kind in ("user", "assistant")]


async def step(session, text):
    return next(each for each in await session.steps() if text == getattr(each.entry, "text", None))


async def converse(session, server, *texts):
    for question, answer in zip(texts[::2], texts[1::2], strict=True):
        server.script(answer)
        assert (await session.send(question)).status == "done"


def traces(folders):
    files = (file for file in folders.home.rglob("*") if file.is_file())
    return [file.name for file in files if SECRET.encode() in file.read_bytes()]


async def test_an_edit_keeps_the_prefix_and_the_old_version_with_all_that_followed(session, server):
    await converse(session, server, "q1", "a1", "q2", "a2", "q3", "a3")
    server.script("b2")
    await session.resend((await step(session, "q2")).id, "p2")
    assert await said(session) == ["q1", "a1", "p2", "b2"]
    assert turns(server)[-1]["messages"][:-1] == turns(server)[1]["messages"][:-1]
    old, new = (await step(session, "p2")).versions
    await session.show(old)
    assert await said(session) == ["q1", "a1", "q2", "a2", "q3", "a3"]
    await converse(session, server, "q4", "a4")
    assert extends(turns(server)[-1], turns(server)[2])
    await session.show(new)
    assert await said(session) == ["q1", "a1", "p2", "b2"]


async def test_regenerating_repeats_the_request_and_says_that_files_stay(session, server, seen, project):
    server.script(call("write", path="new.txt", content="x"), "a1", "a2")
    await session.send("q")
    await session.submit("/regenerate")
    assert turns(server)[-1]["messages"] == turns(server)[0]["messages"]
    assert await said(session) == ["q", "a2"]
    assert len((await step(session, "a2")).versions) == 2
    assert "not taken back" in seen.of("notice")[-1].text
    assert (project / "new.txt").exists()


async def test_a_regeneration_that_fails_or_is_stopped_leaves_the_old_answer(session, server):
    await converse(session, server, "q1", "a1", "q2", "a2")
    first = (await step(session, "a1")).id
    server.script(Fail(400, {"message": "no"}), Say("never", wait_before=Event()))
    assert (await session.regenerate(first)).status == "failed"
    assert await said(session) == ["q1", "a1", "q2", "a2"]
    waiting = asyncio.create_task(session.regenerate(first))
    await until(lambda: len(turns(server)) == 4)
    with pytest.raises(MaxwellError, match="still working"):
        await session.delete(first, onward=True)
    await session.stop()
    assert (await waiting).status == "stopped"
    assert await said(session) == ["q1", "a1", "q2", "a2"]


async def test_a_crash_before_the_new_version_is_stored_loses_nothing(maxwell, session, server, project):
    await converse(session, server, "q1", "a1")
    await Branches(maxwell.database, session.conversation).move_head((await step(session, "q1")).id)
    later = await maxwell.open_session(project)
    await later.switch(session.conversation)
    assert await said(later) == ["q1", "a1"]


@pytest.mark.parametrize("command", ["/regenerate", "/fork", "/export"])
async def test_an_empty_conversation_is_refused_plainly(session, command):
    with pytest.raises(MaxwellError, match="yet"):
        await session.submit(command)


@pytest.mark.parametrize(("onward", "left"), [(False, ["q3", "a3"]), (True, [])])
async def test_a_deleted_message_is_nowhere_in_the_home_folder(
    maxwell, trusting, server, folders, project, monkeypatch, onward, left
):
    session, forgotten = trusting, []

    async def forget(_, key):
        forgotten.append(key)

    monkeypatch.setattr(ServedModel, "forget", forget)
    server.script(call("bash", command=f"yes {SECRET} | head -n 9000"), f"I saw {SECRET}", f"Again {SECRET}")
    assert (await session.send(f"my key is {SECRET}")).status == "done"
    await maxwell.agents.log.set_title(session.conversation, f"About {SECRET}")
    await session.regenerate()
    await converse(session, server, "q3", "a3")
    summary = Summary(text=f"The key is {SECRET}", kept=2)
    await maxwell.agents.log.append(ConversationRef(session.conversation, project), [summary])
    await maxwell.database.index.update()
    assert any("search" in name for name in traces(folders))
    assert set(names_in(json.dumps(turns(server)[1]))) < set(traces(folders))

    await session.delete((await step(session, f"my key is {SECRET}")).id, onward=onward)
    assert traces(folders) == []
    assert session.conversation in forgotten
    assert await said(session) == left
    assert [info.title for info in await session.siblings()] == left[:1]
    await converse(session, server, "q4", "a4")
    assert SECRET not in json.dumps(turns(server)[-1])
    assert turns(server)[-1]["messages"][0]["role"] == "system"


async def test_deleting_one_version_brings_back_the_other_and_keeps_its_artifacts(trusting, server, folders):
    server.script(call("bash", command="seq 30000"), "a1", f"{SECRET}")
    await trusting.send("q")
    await trusting.regenerate()
    await trusting.delete((await step(trusting, SECRET)).id, onward=False)
    assert await said(trusting) == ["q", "", "a1"]
    assert traces(folders) == []
    assert len(list((folders.artifacts / trusting.conversation).iterdir())) == 1
    with pytest.raises(MaxwellError, match="no longer"):
        await trusting.delete(10_000, onward=False)


async def test_deleting_a_version_with_instructions_of_its_own_keeps_the_other(session, server, project):
    await converse(session, server, "q1", "a1")
    (project / "AGENTS.md").write_text("Use tabs.")
    server.script("b1")
    await session.resend((await step(session, "q1")).id, "p1")
    await session.delete((await step(session, "p1")).id, onward=False)
    assert await said(session) == ["q1", "a1"]


async def test_a_fork_outlives_its_origin_with_its_artifacts(maxwell, trusting, server):
    server.script(call("bash", command="seq 30000"), "a1")
    await trusting.send("q1")
    await converse(trusting, server, "q2", "a2")
    origin = trusting.conversation
    await trusting.fork((await step(trusting, "q1")).id)
    fork_title, title = (info.title for info in await trusting.siblings())
    assert fork_title == f"Fork of {title}"
    await maxwell.delete_conversation(origin)
    assert await said(trusting) == ["q1", "", "a1"]
    (name,) = names_in(results(turns(server)[1])[0])
    server.script(call("read", path=f"artifact:{name}", offset=15000, limit=1), "a3")
    await trusting.send("q3")
    assert "15000" in results(turns(server)[-1])[-1]


async def test_export_writes_both_formats_and_replaces_no_file(session, server, project, seen):
    server.script(Say("Looking.", [("write", {"path": "a.txt", "content": "```\n"})], "Hmm"), "Done é.")
    await session.send("the task")
    await session.submit("/export out/log.json")
    exported = json.loads((project / "out/log.json").read_text(encoding="utf-8"))
    assert exported["version"] == 1
    assert TypeAdapter(list[Entry]).validate_python(exported["entries"]) == await session.history()
    for _ in range(2):
        await session.submit("/export")
    first, _ = project.glob("*.md")
    text = first.read_text(encoding="utf-8")
    assert "## You\n\nthe task\n\n## Max\n\n> **Reasoning**\n>\n> Hmm\n\nLooking." in text
    assert "**Tool:** Write a.txt\n\n````diff\n" in text
    assert "Today is" not in text
    for name, complaint in (("out/log.json", "exists already"), ("log.pdf", "End it in")):
        with pytest.raises(MaxwellError, match=complaint):
            await session.submit(f"/export {name}")


def test_a_reply_that_stops_inside_code_does_not_swallow_the_next_message():
    text = as_markdown("t", [AssistantMessage(text="```py\nx ="), UserMessage(text="next")])
    assert "<h2>You</h2>" in MarkdownIt().render(text)


@given(st.text("`~ \na"))
def test_no_text_can_end_its_own_fence(text):
    (block,) = MarkdownIt().parse(fenced(text))
    assert block.content == text.strip("\n") + "\n"
