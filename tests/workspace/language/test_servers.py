import asyncio

import psutil
import pytest

from app.workspace.language.connection import Unanswered
from app.workspace.language.messages import Position, path_of
from tests.support.driving import until
from tests.support.languages import INSTALLED, Scripted, span

START = Position(line=0, character=0)


def running(project):
    return [each for each in psutil.process_iter(["cwd"]) if each.info["cwd"] == str(project)]


@pytest.mark.parametrize("manner", ["push", "twice", "pull"])
async def test_the_editor_and_max_share_a_server(serve, project, manner):
    servers, path = await serve(Scripted(project, manner).command), project / "a b.py"
    seen = servers.watcher
    servers.service(path).show(path, "BAD_open")
    await until(lambda: seen.problems.get(path) == ["BAD_open is <b>wrong</b>"])

    told = await servers.remarks(path, "BAD_old\n", "MEH\nBAD_new\nBAD_old\n")

    assert told == "It brought a new error:\nline 2: BAD_new is <b>wrong</b>"
    servers.service(path).show(path, "MEH_later")
    await until(lambda: seen.problems[path] == ["MEH_later is <b>wrong</b>"])
    assert not any("BAD_stale" in each for each in seen.ever)
    servers.service(path).hide(path)
    assert seen.problems[path] == []


async def test_a_file_that_only_max_changed_is_closed_again_and_never_shown(serve, project):
    scripted = Scripted(project)
    servers = await serve(scripted.command)
    assert "line 1: BAD" in await servers.remarks(project / "a.py", None, "BAD")
    await until(lambda: scripted.heard("textDocument/didClose"))
    assert servers.watcher.ever == []


async def test_mending_the_syntax_does_not_make_hidden_errors_his(serve, project, monkeypatch):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", INSTALLED)
    servers, path = await serve(), project / "a.py"
    assert await servers.remarks(path, "x = 1\n", "x = (missing\n") == ""
    told = await servers.remarks(path, 'x = """\nprint(old)\n', "x = new\nprint(old)\n")
    assert "`new`" in told
    assert "`old`" not in told


async def test_max_does_not_wait_long_for_a_silent_server(serve, project, monkeypatch):
    monkeypatch.setattr("app.workspace.language.servers.CHECK_SECONDS", 0.2)
    servers = await serve(Scripted(project, "silent").command)
    assert await servers.remarks(project / "a.py", None, "BAD") == ""


async def test_secrets_and_files_elsewhere_start_no_server(serve, project, tmp_path):
    servers = await serve(Scripted(project).command)
    assert await servers.remarks(project / ".env.py", None, "BAD") == ""
    assert await servers.remarks(tmp_path / "a.py", None, "BAD") == ""
    assert servers.service(project / ".env.py") is None
    assert not running(project)


async def test_its_requests_are_answered_and_it_is_asked_to_leave(serve, project):
    scripted = Scripted(project)
    servers = await serve(scripted.command)
    servers.service(project / "a.py")
    await until(lambda: len(scripted.heard()) == 4)
    configuration, registration, edit, unknown = scripted.heard()
    assert configuration["result"] == [None, {}]
    assert registration == {"jsonrpc": "2.0", "id": "b", "result": None}
    assert edit["result"]["applied"] is False
    assert unknown["error"]["code"] == -32601
    await servers.close()
    assert scripted.heard("shutdown")
    await until(lambda: not running(project))


async def test_a_cancelled_request_is_withdrawn_and_its_silence_is_no_hang(serve, project, monkeypatch):
    scripted, path = Scripted(project), project / "a.py"
    scripted.answer(textDocument_hover=None)
    server = await (await serve(scripted.command)).service(path).server_for(path)
    await until(lambda: len(scripted.heard()) == 4)
    monkeypatch.setattr(server._connection, "_patience", 0.1)
    asking = asyncio.create_task(server.hover(path, START))
    await asyncio.sleep(0)
    monkeypatch.setattr(server._connection, "_patience", 60)
    asking.cancel()
    await until(lambda: scripted.heard("$/maxwell/ping"))
    assert (
        scripted.heard("$/cancelRequest")[0]["params"]["id"] == scripted.heard("textDocument/hover")[0]["id"]
    )
    assert await server.definitions(path, START) == []


async def test_refusals_and_malformed_answers_spoil_only_themselves(serve, project):
    scripted, path = Scripted(project), project / "a.py"
    link = {"targetUri": path.as_uri(), "targetSelectionRange": span(3, 1, 2)}
    scripted.answer(
        textDocument_hover={"error": {"code": 1, "message": "no"}},
        textDocument_definition={"result": [{"uri": 5}, link]},
        textDocument_completion={"result": [{"label": None}, {"label": "good", "detail": None}]},
    )
    server = await (await serve(scripted.command)).service(path).server_for(path)
    with pytest.raises(Unanswered, match="answered: no"):
        await server.hover(path, START)
    assert [each.range.start.line for each in await server.definitions(path, START)] == [3]
    assert [each.label for each in (await server.complete(path, START)).items] == ["good"]


@pytest.mark.parametrize(
    ("fault", "fate"), [("CRASH", "stopped."), ("BABBLE", "sent something"), ("HANG", "answering")]
)
async def test_a_failed_server_is_reported_and_started_again(serve, project, monkeypatch, fault, fate):
    servers, path = await serve(Scripted(project, "pull").command), project / "a.py"
    service, seen = servers.service(path), servers.watcher
    service.show(path, "BAD_one")
    await until(lambda: seen.problems.get(path))
    if fault == "HANG":
        monkeypatch.setattr((await service.server_for(path))._connection, "_patience", 0.3)
    service.show(path, fault)
    await until(lambda: seen.problems[path] == [])
    service.show(path, "BAD_two")
    await until(lambda: seen.problems[path] == ["BAD_two is <b>wrong</b>"])
    (trouble,) = seen.troubles
    assert fate in trouble


async def test_one_that_keeps_crashing_stays_off_until_a_reset(serve, project):
    scripted, path = Scripted(project), project / "a.py"
    servers = await serve(scripted.command)
    servers.service(path).show(path, "CRASH")
    await until(lambda: servers.service(path).status.state == "failed")
    assert len(scripted.heard("initialize")) == 4
    assert ["stays off" in each for each in servers.watcher.troubles] == [False, True]
    assert await servers.remarks(path, None, "BAD") == ""
    servers.reset()
    assert await servers.remarks(path, None, "BAD")


async def test_one_that_never_starts_is_reported_in_its_own_words(serve, project):
    servers, path = await serve(Scripted(project, "stillborn").command), project / "a.py"
    assert await servers.service(path).server_for(path) is None
    (trouble,) = servers.watcher.troubles
    assert trouble.endswith("stopped. It wrote: error: no toolchain")


async def test_one_that_counts_positions_otherwise_is_not_used(serve, project):
    scripted, path = Scripted(project), project / "a.py"
    scripted.answer(initialize={"result": {"capabilities": {"positionEncoding": "utf-8"}}})
    service = (await serve(scripted.command)).service(path)
    assert await service.server_for(path) is None
    assert "counts positions in utf-8" in service.status.detail


async def test_a_real_server_answers_and_hears_of_files_made_behind_its_back(serve, project, monkeypatch):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", INSTALLED)
    servers, path = await serve(), project / "a.py"
    text = 'from shapes import area\nprint("😀😀😀😀😀😀", area.__name__)\n'
    path.write_text(text)
    service = servers.service(path)
    service.show(path, text)
    await until(lambda: "shapes" in "".join(servers.watcher.problems.get(path, ())))

    (project / "shapes.py").write_text(
        'def area(side: int) -> int:\n    """Of a square."""\n    return side\n'
    )
    await service.look_at_disk()

    await until(lambda: servers.watcher.problems[path] == [])
    server = await service.server_for(path)
    assert "Of a square." in await server.hover(path, Position(line=1, character=23))
    (place,) = await server.definitions(path, Position(line=1, character=23))
    assert path_of(place.uri) == project / "shapes.py"
    assert "__name__" in [
        each.label for each in (await server.complete(path, Position(line=1, character=27))).items
    ]
