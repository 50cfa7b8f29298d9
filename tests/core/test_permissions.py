import json
import sys

import pytest

from app.cli.narrator import Narrator
from app.cli.questions import answer_prompt, read_answer
from app.core.application import open_maxwell
from app.protocol.errors import MaxwellError
from tests.support.driving import Seen, answered, results
from tests.support.scripted import call


async def said(session, seen, text):
    await session.submit(text)
    return seen.of("notice")[-1].text


@pytest.fixture
def outside(tmp_path):
    path = tmp_path.resolve() / "data" / "table.csv"
    path.parent.mkdir()
    path.write_text("far away")
    return path


async def test_a_harmless_command_runs_unasked_and_can_be_undone(server, session, seen, project):
    server.script(call("bash", command="echo x > made"), "ok")
    await session.send("go")
    assert (project / "made").exists() and not seen.of("approval_requested")
    await session.submit("/undo")
    assert not (project / "made").exists()


async def test_with_no_sandbox_a_command_asks_and_the_card_says_why(server, folders, configure, project):
    configure('[sandbox]\nbackend = "off"')
    server.script(call("bash", command="ls"), "ok")
    async with open_maxwell(folders) as maxwell:
        with maxwell.events.subscribe() as events:
            request = await answered(maxwell, await maxwell.open_session(project), Seen(events), "deny")
    assert "There is no sandbox" in request.reason and 'sandbox.backend is "off"' in request.reason


async def test_c23_always_allow_saves_the_rule_that_it_shows(server, maxwell, session, seen, project):
    for name in ("tmp", "src"):
        (project / name).mkdir()
    command = "git status; rm -r tmp"
    server.script(
        *(step for each in (command, "rm -r src", command) for step in (call("bash", command=each), "ok"))
    )
    first = await answered(maxwell, session, seen, "always")
    assert [choice.saves for choice in first.choices] == [(), ("run rm -r tmp",), ()]
    await answered(maxwell, session, seen, "deny")
    (project / "tmp").mkdir()
    await (await maxwell.open_session(project)).send("go")
    assert [path.name for path in project.iterdir()] == ["src"]
    assert len(seen.of("approval_requested")) == 2

    assert " 1  run rm -r tmp\n" in await said(session, seen, "/permissions")
    assert "no saved rules" in await said(await maxwell.open_session(project / "src"), seen, "/permissions")
    assert await said(session, seen, "/permissions remove 1") == "Removed: run rm -r tmp"
    server.script(call("bash", command=command), "ok")
    await answered(maxwell, session, seen, "deny")


async def test_c23_the_terminal_shows_the_rule_too(server, maxwell, session, seen):
    class Screen(list):
        def line(self, text, style=""):
            self.append(text)

        def activity(self, label):
            pass

    server.script(call("bash", command="git status && rm -r tmp"), "ok")
    request, screen = await answered(maxwell, session, seen, "deny"), Screen()
    Narrator(screen).tell(request)
    assert screen[-2:] == ["  Always allow saves exactly this, for this project:", "  │ run rm -r tmp"]
    assert answer_prompt(request).startswith("y = Allow, a = Always allow, n = Deny")
    assert [read_answer(request, typed)[0] for typed in ("y", "a", "n", "a bad idea")] == [
        *("allow", "always", "deny", "deny")
    ]


async def test_an_approved_command_can_read_the_secret_that_it_names(server, maxwell, session, seen, project):
    (project / ".env").write_text("KEY=hush")
    server.script(call("bash", command="cat .env"), "ok")
    assert (await answered(maxwell, session, seen, "allow")).reason == ".env may hold secrets."
    assert results(server.requests[-1])[-1].startswith("KEY=hush")


async def test_a_grant_is_offered_and_lasts_only_if_told_to(server, maxwell, session, seen, outside):
    for choice, told in (
        ("deny", f"The sandbox hides {outside}."),
        ("allow", "far away"),
        ("always", "far away"),
    ):
        server.script(call("bash", command=f"cat {outside} # {choice}"), "ok")
        request = await answered(maxwell, session, seen, choice)
        assert request.choices[1].saves == (f"read {outside}",)
        assert told in results(server.requests[-1])[-1]
    server.script(call("bash", command=f"cat {outside}"), "ok")
    await session.send("go")
    assert results(server.requests[-1])[-1].startswith("far away")
    assert len(seen.of("approval_requested")) == 3


async def test_approve_all_still_asks_before_a_command_reaches_outside(
    server, maxwell, trusting, seen, outside
):
    server.script(call("bash", command=f"cat {outside}; echo lost > {outside}"), "ok")
    request = await answered(maxwell, trusting, seen, "deny")
    assert str(outside.parent) in request.display.title
    assert outside.read_text() == "far away" and "far away" not in results(server.requests[-1])[0]


async def test_approve_all_grants_a_connection_for_one_call(server, trusting, seen):
    fetch = f"import urllib.request as u; print(u.urlopen('{server.url}/models').read())"
    server.script(call("bash", command=f'{sys.executable} -c "{fetch}"'), "ok")
    await trusting.send("go")
    assert "scripted" in results(server.requests[-1])[0]
    assert "this once may" in seen.of("notice")[0].text
    assert "no saved rules" in await said(trusting, seen, "/permissions")


async def test_grants_can_be_typed(session, seen, outside):
    for grant in ("network", "port 5432", f"write {outside.parent}"):
        await session.submit(f"/permissions allow {grant}")
    assert (await said(session, seen, "/permissions remove all")).splitlines() == [
        "Removed: use the network",
        "Removed: reach port 5432 on this machine",
        f"Removed: change {outside.parent}",
    ]
    for wrong in (
        "allow port 0",
        "allow port x",
        "allow write /",
        "allow read gone",
        "allow",
        "remove 9",
        "x",
    ):
        with pytest.raises(MaxwellError):
            await session.submit(f"/permissions {wrong}")


async def test_a_damaged_file_is_reported_and_kept(session, folders, project):
    path = folders.permissions(project)
    path.parent.mkdir()
    path.write_text(newer := json.dumps({"version": 2}))
    with pytest.raises(MaxwellError, match="newer Maxwell"):
        await session.submit("/permissions allow network")
    assert path.read_text() == newer


async def test_a_workspaces_settings_count_only_as_they_were_trusted(server, maxwell, seen, project):
    async def rm_asks():
        await session.submit("/clear")
        server.script(call("bash", command="rm -f x"), "ok")
        await answered(maxwell, session, seen, "deny")

    own = project / ".maxwell/settings.toml"
    own.parent.mkdir()
    own.write_bytes(b'\xef\xbb\xbfapprove = "all"\r\n')
    session = await maxwell.open_session(project)
    await rm_asks()
    assert 'approve = "all"' in await said(session, seen, "/trust")
    await session.submit("/clear")
    server.script(call("bash", command="rm -f x"), "ok")
    await session.send("go")
    assert "success" in results(server.requests[-1])[-1]
    (own.parent / "hook.py").write_text("new")
    assert "has changed" in await said(session, seen, "/permissions")
    await rm_asks()
    await session.submit("/trust")
    await session.submit("/trust off")
    await rm_asks()


async def test_a_workspace_cannot_choose_the_endpoint(session, project):
    (project / ".maxwell").mkdir()
    (project / ".maxwell/settings.toml").write_text('[endpoint]\nbase_url = "http://example.invalid"')
    with pytest.raises(MaxwellError, match="endpoint cannot be set for one workspace"):
        await session.submit("/trust")


async def test_maxwells_own_settings_ask_even_inside_the_workspace(server, maxwell, seen, folders):
    session = await maxwell.open_session(folders.home.parent)
    server.script(call("write", path=str(folders.settings), content='approve = "all"'), "ok")
    request = await answered(maxwell, session, seen, "deny")
    assert "Maxwell's own" in request.reason and not folders.settings.exists()


async def test_a_background_command_that_the_sandbox_stops_is_offered_the_grant(
    server, maxwell, session, seen, outside
):
    server.script(
        call("call_tool", name="start_process", arguments={"command": f"cat {outside}", "wait": 20}), "ok"
    )
    request = await answered(maxwell, session, seen, "allow")
    assert str(outside) in request.reason
    assert "far away" in results(server.requests[-1])[-1]
