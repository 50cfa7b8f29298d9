import os
import subprocess
from pathlib import Path

import pytest

from app.host.sandbox.grants import Grant
from tests.support.shells import python, run


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def git(folder, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


async def test_the_workspace_and_the_scratch_folder_are_writable_and_last(shell, project):
    first = 'mkdir -p "$PWD/a/b" && echo x > a/b/f && mv a/b/f g && chmod +x g && sed -i s/x/y/ g && rm -r a'
    assert (
        await run(shell, f'{first} && echo t > "$TMPDIR/t" && echo h > ~/h && echo >/dev/stdout')
    ).status == 0
    assert (await run(shell, 'cat g "$TMPDIR/t" ~/h; yes | head -1')).output == "y\nt\nh\ny\n"
    assert names(project) == ["g"]
    assert shell.confined


@pytest.mark.parametrize(
    "action", ["echo x > {}", "rm {}", "chmod 0 {}", "mv {} here", "ln {} l && echo x > l"]
)
async def test_a_readable_file_outside_cannot_be_changed(shell, home, action):
    diary = home / "diary.txt"
    before = diary.stat().st_mode
    reading = shell.granting([Grant(kind="read", target=str(diary))])
    assert (await run(reading, f"cat {diary} ~/diary.txt")).output == "dear diary" * 2
    assert (await run(reading, action.format(diary))).status != 0
    assert (diary.stat().st_mode, diary.read_text()) == (before, "dear diary")


async def test_homes_are_hidden_even_behind_a_link(shell, home, folders, project):
    folders.settings.write_text("# dear settings")
    (project / "door").symlink_to(home)
    (project / ".maxwell").symlink_to(home)
    targets = f"{home}/diary.txt ~/diary.txt door/diary.txt .maxwell/diary.txt {folders.settings}"
    outcome = await run(shell, f"cat {targets}")
    assert outcome.status != 0 and "dear" not in outcome.output


async def test_git_and_maxwell_folders_are_read_only(shell, project):
    git(project, "init")
    git(project, "init", "nested")
    (project / ".maxwell").mkdir()
    before = sorted(project.rglob("*"))
    for command in (
        "echo x > .git/hooks/pre-commit",
        "cd .git && echo x >> config",
        "echo x > nested/.git/HEAD",
        "mv .git gone",
        "touch .maxwell/settings.toml",
        python("import shutil; shutil.rmtree('.git')"),
    ):
        assert (await run(shell, command)).status != 0, command
    assert sorted(project.rglob("*")) == before
    assert (await run(shell, "git status")).status == 0
    denial = (await run(shell, "touch f && git add f")).denial
    assert "keeps .git read-only" in denial.reason and denial.grant is None


async def test_git_works_in_a_linked_worktree_and_a_forged_link_opens_nothing(confine, home, project):
    git(home, "init", "main")
    git(home / "main", "commit", "--allow-empty", "-m", "first words")
    git(home / "main", "worktree", "add", "../tree")
    assert "first words" in (await run(confine(home / "tree"), "git log")).output
    (project / ".git").write_text((home / "tree/.git").read_text())
    assert (await run(confine(project), f"cat {home}/main/.git/HEAD")).status != 0


async def test_the_repository_around_a_workspace_is_readable_but_for_its_secrets(confine, home):
    git(home, "init", "whole")
    (home / "whole/part").mkdir()
    (home / "whole/shared.txt").write_text("shared")
    (home / "whole/.env").write_text("hush")
    output = (await run(confine(home / "whole/part"), "cat ../shared.txt ../.env; touch ../new")).output
    assert output.startswith("shared") and "hush" not in output and not (home / "whole/new").exists()


async def test_scratch_folders_that_are_long_unused_go(shell, folders, project):
    old, recent = (folders.scratch(project / name) for name in ("old", "recent"))
    for each in (old, recent):
        (each / "tmp").mkdir(parents=True)
    os.utime(old, (0, 0))
    await run(shell, "true")
    assert (old.exists(), recent.exists()) == (False, True)


async def test_a_secrets_file_is_hidden_until_granted(shell, project):
    (project / ".env").write_text("KEY=hush")
    assert "hush" not in (await run(shell, "grep -r KEY .; ln -s .env l; cat l; ln .env h; cat h")).output
    denial = (await run(shell, "cat .env")).denial
    assert denial.grant == Grant(kind="read", target=str(project / ".env"))
    assert (await run(shell.granting([denial.grant]), "cat .env")).output == "KEY=hush"


async def test_secret_variables_and_the_desktop_are_withheld(shell, monkeypatch):
    for name in ("GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:hush@localhost/db")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "plain")
    output = (await run(shell, "env")).output
    assert "hush" not in output and "TOKENIZERS_PARALLELISM=plain" in output


async def test_a_denied_path_is_named_and_its_grant_lets_it_through(shell, home):
    (home / "data").mkdir()
    reading = await run(shell, "cat ~/diary.txt")
    assert reading.denial.grant == Grant(kind="read", target=str(home / "diary.txt"))
    command = f"echo x > {home}/data/new"
    visible = shell.granting([Grant(kind="read", target=str(home / "data"))])
    for each in (shell, visible):
        assert (await run(each, command)).denial.grant == Grant(kind="write", target=str(home / "data"))
    assert (await run(shell.granting([Grant(kind="write", target=str(home / "data"))]), command)).status == 0
    assert (home / "data/new").read_text() == "x\n"


async def test_keys_and_maxwells_home_cannot_be_granted(shell, home, folders):
    (home / ".ssh").mkdir()
    (home / ".ssh/config").write_text("dear key")
    folders.settings.write_text("# dear settings")
    everything = [Grant(kind="write", target=str(path)) for path in (home, home / ".ssh", folders.home)]
    outcome = await run(shell.granting(everything), f"cat {home}/.ssh/config {folders.settings}")
    assert "dear" not in outcome.output
    assert "hides" in outcome.denial.reason and outcome.denial.grant is None


@pytest.mark.parametrize("command", ["cat missing.txt", "cat ~/missing.txt", "no-such-program", "exit 3"])
async def test_an_ordinary_failure_is_not_blamed_on_the_sandbox(shell, command):
    outcome = await run(shell, command)
    assert outcome.status != 0 and outcome.denial is None


async def test_toolchains_in_the_home_work_but_not_the_credentials_beside_them(
    confine, home, project, monkeypatch
):
    for name, text in {
        "kit/bin/greet": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/words"',
        "kit/lib/words": "hello ",
        "apps/tool/bin/linked": '#!/bin/sh\ncat "$HOME/.cargo/registry/crate"',
        ".cargo/registry/crate": "crate",
        ".cargo/credentials.toml": "hush",
        ".local/share/notes": "hush",
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
        (home / name).chmod(0o755)
    (home / ".local/bin").mkdir()
    (home / ".local/bin/linked").symlink_to(home / "apps/tool/bin/linked")
    monkeypatch.delenv("CARGO_HOME", raising=False)
    monkeypatch.setenv("PATH", f"{home}/kit/bin:{home}/.local/bin:{home}:{os.environ['PATH']}")
    shell = confine(project)
    assert (await run(shell, "greet; linked")).output == "hello crate"
    output = (await run(shell, f"cd {home}; cat .cargo/credentials.toml .local/share/notes diary.txt")).output
    assert "hush" not in output and "dear" not in output


async def test_a_workspace_that_holds_the_home_is_not_called_confined(confine, home):
    assert "whole home folder" in confine(home).weakness


async def test_a_copy_borrows_dependencies_and_cannot_touch_the_workspace(shell, project, tmp_path):
    copy = tmp_path.resolve() / "copy"
    for root, value in ((project, "real"), (copy, "copied")):
        (root / "src").mkdir(parents=True)
        (root / "src/thing.py").write_text(f"print({value!r})")
    site = project / ".venv/site"
    site.mkdir(parents=True)
    (site / "editable.pth").write_text(str(project / "src"))
    shell.in_copy(copy, [site.parent.relative_to(project)])
    inside = shell.in_copy(copy, [site.parent.relative_to(project)])
    assert inside.folder == copy
    importing = python("import site; site.addsitedir('.venv/site'); import thing")
    assert (await run(inside, f"{importing} && echo x > made")).output == "copied\n"
    assert (await run(inside, "touch .venv/site/new")).status != 0
    await run(inside, f"echo x > {project}/absolute")
    assert (copy / "made").exists()
    assert names(project) == [".venv", "src"] and names(site) == ["editable.pth"]
    assert (copy / "absolute").exists() == shell.sandbox.probe.backend.remounts


async def test_a_nested_package_keeps_its_secrets_but_a_tests_key_can_be_read(shell, project):
    (project / "packages/api/tests").mkdir(parents=True)
    (project / "packages/api/.env").write_text("hush")
    (project / "packages/api/tests/fixture.pem").write_text("sample")
    output = (await run(shell, "cat packages/api/.env packages/api/tests/fixture.pem")).output
    assert "hush" not in output and "sample" in output


@pytest.mark.parametrize("code", ["open('missing.txt')", "import missing_module"])
async def test_what_is_merely_not_found_is_not_blamed_on_the_network(shell, code):
    outcome = await run(shell, python(code))
    assert "NotFoundError" in outcome.output and outcome.denial is None


async def test_git_can_compare_a_committed_secrets_file_and_a_changed_one_is_hidden(shell, project):
    (project / ".env.development").write_text("PORT=1")
    git(project, "init")
    git(project, "add", ".")
    git(project, "commit", "-m", "First")
    outcome = await run(shell, "git status --short && git diff")
    assert (outcome.status, outcome.output) == (0, "")
    assert "git stash cannot work" in (await run(shell, "touch f; git stash -u")).denial.reason

    (project / ".env.development").write_text("KEY=hush")
    for command in ("git diff", 'cp -r . "$TMPDIR/copy"'):
        outcome = await run(shell, command)
        assert "hush" not in outcome.output
        assert outcome.denial.grant == Grant(kind="read", target=str(project / ".env.development"))


@pytest.mark.parametrize("complaint", ["Not Found: /tmp", "Cannot find module '../'"])
async def test_a_folder_that_commands_can_see_is_not_what_was_missing(shell, complaint):
    assert (await run(shell, f'echo "{complaint}"; exit 1')).denial is None


async def test_in_a_copy_only_the_caches_among_nodes_packages_are_writable(shell, project, tmp_path):
    (copy := tmp_path.resolve() / "copy").mkdir()
    (project / "node_modules/.bin").mkdir(parents=True)
    (project / "node_modules/.bin/vitest").touch()
    inside = shell.in_copy(copy, [Path("node_modules")])
    assert (await run(inside, "touch node_modules/.vite-temp/settings.mjs")).status == 0
    assert (await run(inside, "touch node_modules/.bin/new")).status != 0
