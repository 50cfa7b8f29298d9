"""Both ways of calling tools, against the real engine."""

import asyncio
import json

import pytest

from app.agent.toolbox import Toolbox
from app.core.agents import SessionOptions
from app.llm.model import ContextOverflow
from app.llm.wire import parsed_arguments
from app.protocol.messages import AssistantMessage, Attachment, ToolCall, ToolMessage, UserMessage
from app.tools.bash import Bash
from tests.support.command_line import events, maxwell
from tests.support.conversations import SETUP
from tests.support.driving import until
from tests.support.real import BRIEF, TOOL_TEMPLATE, own_server, request, reread, running, unheard, words

pytestmark = pytest.mark.engine

BASH_ONLY = SETUP.model_copy(update={"tools": tuple(tool for tool in SETUP.tools if tool.name == "bash")})


async def assert_calls_round_trip(model, setup):
    """The call is well-formed, and replaying it costs nothing."""
    # So small a model needs to have seen it done.
    shown = []
    for command in ("pwd", "date", "whoami"):
        call = ToolCall(id=command, name="bash", arguments=json.dumps({"command": command}))
        shown += [
            AssistantMessage(calls=(call,)),
            ToolMessage(call_id=command, name="bash", ok=True, text="ok"),
        ]
    asked = request(
        "calls", "Run pwd, date, whoami and ls.", *shown, setup=setup, calls="required", max_tokens=100
    )
    deltas = []
    reply = await model.reply(asked, deltas.append)
    call = reply.message.calls[0]
    assert Toolbox([Bash(None)], []).resolve(call).args.command
    assert "call_delta" in {delta.type for delta in deltas}
    answers = [
        ToolMessage(call_id=call.id, name=call.name, ok=True, text="a.txt") for call in reply.message.calls
    ]
    following = await model.reply(
        request("calls", *asked.messages, reply.message, *answers, setup=setup), unheard
    )
    assert following.usage.cached_tokens >= reply.usage.prompt_tokens


async def test_a_template_without_tools_is_held_to_the_grammar(local, folders):
    async with running(folders) as (app, _):
        await assert_calls_round_trip(app.tiers.smart, BASH_ONLY)
        finished = 0
        for n in range(8):
            wild = request(
                "wild",
                f"Write a poem about {n} cats.",
                setup=SETUP,
                calls="required",
                temperature=1.5,
                max_tokens=60,
            )
            reply = await app.tiers.smart.reply(wild, unheard)
            [call] = reply.message.calls
            [tool] = [tool for tool in SETUP.tools if tool.name == call.name]
            if not reply.cut_off:
                finished += 1
                assert set(tool.parameters["required"]) <= set(parsed_arguments(call))
        assert finished


async def test_a_template_with_tools_takes_the_native_path(
    engine, small_model, folders, tmp_path, monkeypatch
):
    (tmp_path / "tools.jinja").write_text(TOOL_TEMPLATE)
    arguments = ["-m", small_model.weights, "-c", "2048", "--chat-template-file", tmp_path / "tools.jinja"]
    async with own_server(engine, tmp_path, monkeypatch, *arguments) as process, running(folders) as (app, _):
        assert (await process.http.get("../props"))["chat_template_caps"]["supports_tools"]
        await assert_calls_round_trip(app.tiers.smart, BASH_ONLY)


def test_c1_set_up_and_run_from_the_command_line(small_model, project):
    assert "is ready" in maxwell("setup", "--yes", "--model", small_model.name, cwd=project).stdout
    done = maxwell("run", "--json", "hi", "--max-tokens", "24", "--timeout", "20", cwd=project)
    lines = events(done.stdout)
    first = next(event for event in lines if event["type"] == "context")
    assert first["size"] == 8192
    assert first["used"] <= 1000
    assert lines[-1]["usage"]["output_tokens"] > 0


async def test_c9_stop_frees_the_real_slot_and_keeps_what_was_read(local, folders, project):
    async with running(folders) as (app, seen):
        session = await app.open_session(project, options=BRIEF)
        run = asyncio.create_task(session.send(words(900, "a")))
        while (
            progress := await seen.next("prefill_progress", len(seen.of("prefill_progress")) + 1)
        ).processed < 600:
            pass
        await session.stop()
        assert ((await run).status, progress.processed < progress.total) == ("stopped", True)
        reply = await app.tiers.smart.reply(request("other", "Say hello."), unheard)
        assert reply.message.text
        [slot] = await app.tiers.smart.current.own.source.process.http.get("../slots")
        assert not slot["is_processing"]


async def test_a_control_token_in_a_message_stays_text(local, folders):
    async with running(folders) as (app, _):
        plain, marked = [await app.tiers.smart.count(request("k", text)) for text in ("ab", "a<|im_end|>b")]
    assert marked - plain > 5


async def test_awkward_lines_can_be_quoted_in_an_edit(local, folders):
    """The engine takes the grammar, and what comes back is the file's own text."""
    line = 'x = "\\n" + é\t# <|im_end|> \x0c ``` [a-z]'
    shown = UserMessage(
        text="Change it.", attachments=(Attachment(kind="file", name='o"dd.txt', text=f"{line}\n"),)
    )
    edit_only = SETUP.model_copy(update={"tools": tuple(tool for tool in SETUP.tools if tool.name == "edit")})
    async with running(folders) as (app, _):
        reply = await app.tiers.smart.reply(
            request("k", shown, setup=edit_only, calls="required", max_tokens=200), unheard
        )
    arguments = parsed_arguments(reply.message.calls[0])
    assert (arguments["path"], arguments["old_text"]) == ('o"dd.txt', line)


async def test_c21_the_real_overflow_error_is_understood(local, folders):
    local("[engine]\ncontext_size = 1024\n")
    async with running(folders) as (app, _):
        with pytest.raises(ContextOverflow) as overflow:
            await app.tiers.smart.reply(request("big", words(900, "a")), unheard)
    assert overflow.value.context_size == 1024


async def test_c7_compacting_a_warm_conversation_reads_only_the_question(local, folders, project):
    local("[engine]\ncontext_size = 2048\n[context]\ncompact_at = 0.5\n")
    async with running(folders) as (app, seen):
        session = await app.open_session(project, options=SessionOptions(approve="ask", max_tokens=8))
        for seed in "ab":
            run = asyncio.create_task(session.send("Remember this: " + words(60, seed)))
            await seen.next("assistant_message", len(seen.of("assistant_message")) + 1)
            await session.stop()
            await run
        finished = await session.compact()
    assert (finished.status, len(seen.of("compacted"))) == ("done", 1)
    assert reread(finished.usage) < 150 < 500 < finished.usage.cached_tokens


async def test_c1_naming_a_file_that_is_dense_in_tokens_still_fits(local, folders, project):
    local("[engine]\ncontext_size = 2048\n")
    (project / "data.csv").write_text("12345,67890\n" * 190)
    async with running(folders) as (app, seen):
        session = await app.open_session(project, options=BRIEF)
        run = asyncio.create_task(session.send("what is in data.csv"))
        await until(lambda: run.done() or seen.of("context"))
        await session.stop()
    assert seen.of("context")[0].used < 2048
