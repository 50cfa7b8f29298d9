"""The errors that Max's edits bring go back to him."""

import psutil
import pytest

from app.core.application import open_maxwell
from tests.support.driving import results, until
from tests.support.languages import INSTALLED, Scripted
from tests.support.scripted import call


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr("app.workspace.language.servers.CHECK_SECONDS", 50)


async def test_a_real_server_finds_just_the_new_error_and_ends_with_maxwell(
    server, folders, project, monkeypatch
):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", INSTALLED)
    (project / "a.py").write_bytes(b"\xef\xbb\xbfx = 1\r\nprint(old_fault)\r\n")
    server.script(
        call("edit", path="a.py", old_text="x = 1", new_text="y = 2\nx = new_fault"),
        call("edit", path="a.py", old_text="new_fault", new_text="y"),
        "done",
    )
    async with open_maxwell(folders, background_jobs=False) as maxwell:
        await (await maxwell.open_session(project)).send("go")
        (ty,) = [each for each in psutil.Process().children(recursive=True) if each.name() == "ty"]
    broke, mended = results(server.requests[-1])
    assert broke.startswith("Saved a.py.\nIt brought a new error:\nline 2: ")
    assert "new_fault" in broke
    assert "old_fault" not in broke
    assert mended == "Saved a.py."
    await until(lambda: not ty.is_running() or ty.status() == psutil.STATUS_ZOMBIE)


async def test_a_workspaces_own_server_runs_only_while_it_is_trusted(
    server, maxwell, session, project, monkeypatch
):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", "")
    scripted, trust = Scripted(project), maxwell.agents.trust(project)
    trust.folder.mkdir()
    (trust.folder / "settings.toml").write_text(scripted.setting)

    async def told(name):
        server.script(call("write", path=name, content="BAD\n"), "done")
        await session.send("go")
        return results(server.requests[-1])[-1]

    assert await told("a.py") == "Saved a.py."
    assert not scripted.heard("initialize")
    trust.give(trust.offered())
    assert "line 1: BAD" in await told("b.py")
    trust.withdraw()
    assert await told("c.py") == "Saved c.py."
    await until(lambda: scripted.heard("shutdown"))
