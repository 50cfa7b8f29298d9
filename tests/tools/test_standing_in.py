"""Calls that mean another tool than they name, and messages that call for a tool."""

import json

import pytest

from app.core.agents import SessionOptions
from app.protocol.messages import ToolCall
from app.store.log import ConversationRef
from tests.support.scripted import call


@pytest.fixture
def toolbox(maxwell, project):
    return maxwell.agents.build(ConversationRef.of(project), SessionOptions()).dispatcher.toolbox


def resolved(toolbox, name, **arguments):
    invocation = toolbox.resolve(ToolCall(id="1", name=name, arguments=json.dumps(arguments)))
    return invocation.tool.name, invocation.args.model_dump(exclude_defaults=True)


@pytest.mark.parametrize(
    ("command", "tool", "arguments"),
    [
        (
            "git add a 'b c'; git commit -m 'It && $x'",
            "git_commit",
            {"message": "It && $x", "paths": ("a", "b c")},
        ),
        ("git add -A && git commit -m Go", "git_commit", {"message": "Go", "paths": (".",)}),
        ('git commit -am "Go"', "git_commit", {"message": "Go", "paths": (".",), "new_files": False}),
        ("git commit -m Go", "git_commit", {"message": "Go", "new_files": False}),
        (
            'git commit -q -a -m "Use \\`x\\`" -m "For \\$5"',
            "git_commit",
            {"message": "Use `x`\n\nFor $5", "paths": (".",), "new_files": False},
        ),
        ("cd web\nserve '?a&b' &> log &", "start_process", {"command": "cd web\nserve '?a&b' &> log"}),
        ("git checkout -b topic/x", "git_branch", {"name": "topic/x"}),
        ("git push", "git_push", {}),
        ("git push -u origin HEAD", "git_push", {"remote": "origin"}),
        ("cd web && npm start > log 2>&1 &", "start_process", {"command": "cd web && npm start > log 2>&1"}),
    ],
)
async def test_a_habitual_command_runs_as_the_tool_that_can_do_it(toolbox, command, tool, arguments):
    assert resolved(toolbox, "bash", command=command) == (tool, arguments)


@pytest.mark.parametrize(
    "command",
    [
        "git commit --amend -m Go",
        'git commit -m "$(cat note)"',
        "git add -f .env && git commit -m Go",
        "git add . && git commit -m Go && rm -r src",
        "git add . || git commit -m Go",
        "cd other && git commit -m Go",
        "git push --force",
        "git push origin +main",
        "git push origin :main",
        "git checkout a.py",
        "server & curl localhost",
        "echo \\&",
        "ls # files &",
        "git commit -a",
    ],
)
async def test_anything_that_means_more_stays_a_command(toolbox, command):
    assert resolved(toolbox, "bash", command=command) == ("bash", {"command": command})


async def test_reading_an_address_fetches_it(toolbox):
    assert resolved(toolbox, "read", path="https://a.test/b") == ("web_fetch", {"url": "https://a.test/b"})
    assert resolved(toolbox, "read", path="http/notes.md")[0] == "read"


async def test_the_tool_that_stands_in_asks_its_own_question(server, maxwell, project, seen, monkeypatch):
    monkeypatch.setattr(maxwell.approvals, "_attended", False)
    server.script(call("read", path="http://127.0.0.1:9/"), "ok")
    await (await maxwell.open_session(project)).send("go")
    (finished,) = seen.of("tool_finished")
    assert finished.display.title == "Fetch http://127.0.0.1:9/"
    assert "needs approval" in finished.display.body


async def test_a_message_that_calls_for_a_tool_brings_its_description_once(server, session):
    server.script("a", "b", "c")
    for text in ("Fix the background colour.", "Start the dev server.", "Run it in the background."):
        await session.send(text)
    said = [request["messages"][-1]["content"] for request in server.requests]
    assert ["start_process(command):" in each for each in said] == [False, True, False]


async def test_max_hears_that_a_job_in_the_middle_of_a_command_has_ended(server, session):
    server.script(call("bash", command="sleep 60 & echo up"), call("bash", command="true & wait"), "ok")
    await session.send("go")
    results = [request["messages"][-1]["content"] for request in server.requests[1:]]
    assert ["ended with it" in each for each in results] == [True, False]
