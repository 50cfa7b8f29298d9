"""With the real git, and a bare repository beside the project as its remote."""

import asyncio
import os
import subprocess

import pytest
from pydantic import ValidationError

from app.protocol.errors import MaxwellError
from app.tools.git.branches import GitBranch, GitPush
from app.tools.git.commit import GitCommit
from app.tools.git.looking import GitDiff, GitLog, GitStatus
from app.workspace.workspace import Workspace
from tests.support.driving import until
from tests.support.tool_use import run
from tests.support.trees import plant


@pytest.fixture
def git(project, tmp_path, monkeypatch):
    (tmp_path / "gitconfig").write_text(
        "[user]\nname=Test\nemail=test@example.org\n[init]\ndefaultBranch=main\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))

    def git(*arguments, cwd=project):
        done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, text=True, check=True)
        return done.stdout.rstrip()

    return git


@pytest.fixture
def repo(git, project):
    plant(project, {"a.txt": "one\n", "b.txt": "bee\n", "app/.env": "KEY=old\n"})
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    return Workspace(project)


@pytest.fixture
def remote(git, repo, tmp_path):
    git("init", "--bare", str(tmp_path / "remote.git"))
    git("remote", "add", "origin", str(tmp_path / "remote.git"))
    return lambda *arguments: git(*arguments, cwd=tmp_path / "remote.git")


@pytest.fixture
def tripwire(tmp_path):
    """Makes a program that leaves its name in `tripwire.log`."""

    def make(path, then="cat"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\necho {path.name} >> {make.log}\n{then}\n")
        path.chmod(0o755)
        return str(path)

    make.log = tmp_path / "tripwire.log"
    return make


async def text(tool, **arguments):
    return (await run(tool, **arguments)).text


def preview(tool, **arguments):
    return tool.preview(tool.arguments(**arguments)).body


def committed(git):
    return git("show", "--name-status", "--format=", "--no-renames").splitlines()


async def test_looking_asks_nothing(use, repo, project):
    plant(project, {"a.txt": "two\n", "new é.txt": ""})
    assert await use("git_status") == '## main\n M a.txt\n?? "new é.txt"'
    assert (await use("git_diff")).endswith("-one\n+two\nUntracked, so not in the diff: new é.txt")
    assert (await use("git_log")).endswith("Test: First")
    assert await use("git_branch") == "* main"


async def test_diff_and_log_take_paths_and_revisions(git, repo, project):
    plant(project, {"a.txt": "two\n"})
    git("commit", "-am", "Second")
    plant(project, {"b.txt": "wasp\n"})
    assert "+two" in (between := await text(GitDiff(repo), revision="HEAD~1..HEAD")) and "wasp" not in between
    assert (
        await text(GitDiff(repo), staged=True) == await text(GitDiff(repo), path="a.txt") == "No differences."
    )
    assert "Second" not in await text(GitLog(repo), path="b.txt")
    assert (await text(GitLog(repo), count=1)).endswith("Second")
    with pytest.raises(MaxwellError, match="no commit, branch or tag 'nope'"):
        await run(GitDiff(repo), revision="nope")


async def test_a_workspace_inside_a_repository_sees_and_commits_its_own_part(git, repo, project):
    plant(project, {"a.txt": "two\n", "app/x.txt": "x\n", "app/.env": "KEY=new\n"})
    inner = Workspace(project / "app")
    diff = await text(GitDiff(inner))
    assert ("two" in diff, "KEY" in diff, "app/x.txt" in diff) == (False, False, True)
    await run(GitCommit(inner), message="Inner")
    assert committed(git) == ["M\tapp/.env", "A\tapp/x.txt"]


async def test_a_secrets_file_is_shown_only_when_named_and_approved(use, git, repo, project):
    plant(project, {"app/.env": "KEY=new\n", "a.txt": "two\n"})
    for arguments in ({}, {"path": "app"}, {"path": "*"}, {"revision": "HEAD:app/.env"}):
        assert "KEY" not in await use("git_diff", **arguments)
    assert "+KEY=new" in await use("git_diff", ["allow"], path="app/.env")
    git("mv", "app/.env", "app/prod.key")
    git("commit", "-am", "Move")
    diff = await use("git_diff", revision="HEAD~1..HEAD")
    assert ("KEY" in diff, "app/.env, app/prod.key" in diff, "+two" in diff) == (False, True, True)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        (GitDiff, {"revision": "--output=x"}),
        (GitLog, {"revision": "-p"}),
        (GitBranch, {"name": "-D"}),
        *((GitPush, {"branch": branch}) for branch in ("+main", ":main", "--force", "main\n")),
        *((GitPush, {"remote": remote}) for remote in ("--receive-pack=x", "ext::sh", "../x")),
    ],
)
def test_options_and_refspecs_are_not_names(tool, arguments):
    with pytest.raises(ValidationError):
        tool.arguments(**arguments)


async def test_a_path_or_a_message_that_looks_like_an_option_is_text(git, repo, project):
    plant(project, {"--all": "x\n", "a.txt": "two\n"})
    assert await text(GitDiff(repo), path="--output=x") == "No differences."
    await run(GitCommit(repo), message="--amend\n\n# $(kept)", paths="--all")
    assert (committed(git), git("log", "--format=%B").split()) == (
        ["A\t--all"],
        ["--amend", "#", "$(kept)", "First"],
    )


async def test_looking_and_previews_run_no_program_that_the_workspace_names(
    git, repo, remote, project, tripwire, monkeypatch
):
    nested = project / "nested"
    plant(nested, {"n.txt": "n\n", ".gitattributes": "* filter=inner\n"})
    for step in (["init"], ["add", "."], ["commit", "-m", "Inner"]):
        git(*step, cwd=nested)
    git("add", "nested")
    git("commit", "-m", "Nest")
    git("config", "filter.inner.clean", tripwire(project / "bin/inner"), cwd=nested)
    keys = (
        "core.fsmonitor diff.external diff.x.textconv diff.x.command core.pager filter.a=b.clean gpg.program"
    )
    for key in keys.split():
        git("config", key, tripwire(project / "bin" / key.replace("=", "")))
    git("config", "filter.a=b.required", "true")
    git("config", "filter.a=b.smudge", "cat")
    tripwire(project / ".git/hooks/post-index-change")
    plant(project, {".gitattributes": "*.txt diff=x filter=a=b\n", "a.txt": "two\n", "nested/n.txt": "m\n"})
    os.utime(project / "b.txt", (1, 1))
    with monkeypatch.context() as patched:
        tripwire(project / "bin/git")
        patched.setenv("PATH", f"{project / 'bin'}{os.pathsep}{os.environ['PATH']}")
        for tool in (GitStatus, GitLog, GitBranch):
            await run(tool(repo))
        assert "+two" in await text(GitDiff(repo))
        assert "filter.a=b.clean = " in preview(GitCommit(repo), message="x")
        preview(GitPush(repo))
    assert not tripwire.log.exists()
    await run(GitCommit(repo), message="Approved", paths=[".gitattributes"])
    await run(GitCommit(repo), message="Approved")
    await run(GitBranch(repo), name="other")
    assert set(tripwire.log.read_text().split()) == {"filter.ab.clean", "post-index-change"}
    plant(project, {"a.txt": "three\n"})
    git("status")
    git("diff", "--no-ext-diff", "a.txt")
    assert {"core.fsmonitor", "filter.ab.clean", "diff.x.textconv", "inner"} <= set(
        tripwire.log.read_text().split()
    )


async def test_what_is_no_proper_repository_is_refused(git, project):
    with pytest.raises(MaxwellError, match="not in a git repository"):
        await run(GitStatus(Workspace(project)))
    git("init", "--bare")
    git("config", "core.bare", "false")
    git("config", "core.worktree", str(project))
    with pytest.raises(MaxwellError, match=r"not in a \.git folder"):
        await run(GitStatus(Workspace(project)))


async def test_a_commit_asks_and_shows_what_it_would_hold(use, git, repo, project):
    plant(project, {"a.txt": "two\n", "new.txt": "fresh\n", "id_rsa": "PRIVATE\n"})
    (project / "b.txt").unlink()
    before = git("status", "--short"), git("count-objects")
    assert "denied" in await use("git_commit", ["deny"], message="Second")
    assert (git("status", "--short"), git("count-objects")) == before
    shown = use.questions[0].display.body
    assert all(part in shown for part in ("Second", "+two", "+fresh", "-bee", "secrets: id_rsa"))
    assert "PRIVATE" not in shown
    assert "3 files changed" in await use("git_commit", ["allow"], message="Second")
    assert committed(git) == ["M\ta.txt", "D\tb.txt", "A\tnew.txt"]
    assert git("status", "--short") == "?? id_rsa"
    assert "nothing to commit" in await use("git_commit", message="Third")


async def test_what_changes_during_the_question_is_not_committed(use, git, repo, project):
    plant(project, {"a.txt": "two\n"})
    told = await use("git_commit", [lambda: plant(project, {"a.txt": "three\n"}) or "allow"], message="x")
    assert ("nothing was done" in told, git("log", "--format=%s")) == (True, "First")


async def test_named_paths_leave_what_is_staged_and_no_paths_take_only_that(git, repo, project):
    plant(project, {"b.txt": "staged\n", "a.txt": "two\n", "new/c.txt": "c\n"})
    git("add", "b.txt")
    plant(project, {"b.txt": "later\n"})
    await run(GitCommit(repo), message="Named", paths=["new"])
    assert committed(git) == ["A\tnew/c.txt"]
    await run(GitCommit(repo), message="Staged")
    assert (committed(git), git("show", "HEAD:b.txt")) == (["M\tb.txt"], "staged")
    with pytest.raises(MaxwellError, match="typo matches no file"):
        await run(GitCommit(repo), message="x", paths=["a.txt", "typo"])


async def test_a_staged_rename_is_committed_by_its_paths(git, repo):
    git("mv", "a.txt", "c.txt")
    await run(GitCommit(repo), message="Rename", paths=["a.txt", "c.txt"])
    assert committed(git) == ["D\ta.txt", "A\tc.txt"]


async def test_the_first_commit(git, project):
    git("init")
    plant(project, {"a.txt": "one\n"})
    workspace = Workspace(project)
    assert await text(GitLog(workspace)) == "There are no commits."
    assert await text(GitDiff(workspace)) == "Untracked, so not in the diff: a.txt"
    await run(GitCommit(workspace), message="First", paths=["a.txt"])
    assert committed(git) == ["A\ta.txt"]


async def test_the_users_own_hook_is_named_and_can_refuse(git, repo, project, tripwire):
    tripwire(project / ".git/hooks/pre-commit", "echo lint failed; exit 1")
    plant(project, {"a.txt": "two\n"})
    assert "\n  .git/hooks/pre-commit" in preview(GitCommit(repo), message="x")
    with pytest.raises(MaxwellError, match="lint failed"):
        await run(GitCommit(repo), message="x")


@pytest.mark.parametrize("linked", [False, True])
async def test_hooks_that_max_can_edit_are_skipped(git, repo, remote, project, tripwire, linked):
    for name in ("pre-commit", "pre-push", "post-checkout"):
        hook = tripwire(project / "hooks" / name)
        if linked:
            (project / ".git/hooks" / name).symlink_to(hook)
    if not linked:
        git("config", "core.hooksPath", "hooks")
    assert "Max can edit them: hooks/pre-commit" in await text(GitCommit(repo), message="x")
    assert "hooks/pre-push" in await text(GitPush(repo))
    assert "hooks/post-checkout" in await text(GitBranch(repo), name="other")
    assert not tripwire.log.exists()


async def test_settings_or_a_remote_that_max_can_edit_are_refused(git, repo, project):
    git("init", "--bare", "inside.git")
    git("remote", "add", "origin", "inside.git")
    with pytest.raises(MaxwellError, match="folder in the project"):
        await run(GitPush(repo))
    plant(project, {"shared.cfg": "[core]\nabbrev = 9\n"})
    git("config", "include.path", "../shared.cfg")
    with pytest.raises(MaxwellError, match=r"shared\.cfg, which Max can edit"):
        await run(GitCommit(repo), message="x")


async def test_stopping_a_commit_leaves_no_lock(git, repo, project, tripwire):
    tripwire(project / ".git/hooks/pre-commit", "sleep 600")
    plant(project, {"a.txt": "two\n"})
    commit = asyncio.create_task(run(GitCommit(repo), message="x", paths=["a.txt"]))
    await until(tripwire.log.exists)
    assert list(project.glob(".git/*.lock"))
    commit.cancel()
    await asyncio.wait([commit])
    assert (list(project.glob(".git/*.lock")), git("log", "--format=%s")) == ([], "First")


async def test_a_push_asks_and_shows_its_commits(use, git, remote):
    await use("git_push", ["deny"])
    assert remote("for-each-ref") == ""
    await use("git_push", ["allow"])
    git("commit", "--allow-empty", "-m", "Second")
    await use("git_push", ["allow"])
    shown = use.questions[0].display
    assert (shown.title, "Second" in shown.body, "First" in shown.body) == (
        "Push main to origin?",
        True,
        False,
    )
    assert remote("rev-parse", "main") == git("rev-parse", "@{upstream}") == git("rev-parse", "HEAD")
    assert "There are: origin" in await use("git_push", remote="elsewhere")


@pytest.mark.parametrize("setting", [("push", "+refs/heads/*:refs/heads/*"), ("mirror", "true")])
async def test_no_setting_makes_a_push_force(git, repo, remote, setting):
    git("push", "origin", "main")
    git("commit", "--amend", "-m", "Rewritten")
    git("config", f"remote.origin.{setting[0]}", setting[1])
    with pytest.raises(MaxwellError, match="git failed"):
        await run(GitPush(repo))
    assert remote("log", "--format=%s") == "First"


def test_a_preview_hides_the_remotes_password(git, repo):
    git("remote", "add", "origin", "https://me:hunter2@git.invalid/x.git")
    assert preview(GitPush(repo)).startswith("To https://git.invalid/x.git\n")


async def test_branches_are_made_and_switched_to_without_losing_an_ignored_file(use, git, repo, project):
    assert await use("git_branch", ["allow"], name="feature/x") == "Now on the new branch feature/x."
    git("rm", "--cached", "app/.env")
    plant(project, {".gitignore": ".env\n", "app/.env": "KEY=mine\n"})
    git("commit", "-m", "Untrack")
    assert "would be overwritten" in await use("git_branch", ["allow"], name="main")
    assert use.questions[0].display.body == "These files change: app/.env"
    (project / "app/.env").unlink()
    assert await use("git_branch", ["allow"], name="main") == "Now on the branch main."
    assert "cannot be the name" in await use("git_branch", name="a..b")


async def test_a_bare_commit_command_takes_only_what_is_staged(use, git, repo, project):
    plant(project, {"a.txt": "the user's own\n"})
    assert "Nothing is staged" in await use("bash", command="git commit -m 'Add new.txt'")
    assert git("log", "--format=%s") == "First"
