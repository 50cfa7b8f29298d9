"""The git_branch and git_push tools."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from pydantic import Field

from app.agent.tool import Arguments, CallContext, Effects, ToolResult
from app.protocol.errors import MaxwellError
from app.protocol.messages import Display
from app.tools.git.changes import changed, named
from app.tools.git.lasting import LastingGitTool, Plan
from app.tools.git.repository import Repository, readable, without_passwords
from app.tools.git.spoken import as_branch, as_push, git_commands

# Neither an option, nor a refspec with its `+` for force and its `:` for deletion.
_Name = Annotated[str, Field(max_length=250, pattern=r"^(\w[\w./+#-]*)?$")]
_COMMITS_SHOWN = 50


class BranchArguments(Arguments):
    name: _Name = ""


class GitBranch(LastingGitTool[BranchArguments]):
    name = "git_branch"
    description = (
        "Branches: list them. With a name, switch to that branch (checkout), and create it if it is new."
    )
    arguments = BranchArguments
    hooks = ("post-checkout",)

    def title(self, args: BranchArguments) -> str:
        return f"git switch {args.name}" if args.name else "git branch"

    def effects(self, args: BranchArguments) -> Effects:
        return Effects(lasting="Undo does not take a change of branch back." if args.name else None)

    async def run(self, args: BranchArguments, context: CallContext) -> ToolResult:
        if args.name:
            return await super().run(args, context)
        row = "--format=%(HEAD) %(refname:short) %(upstream:track)"
        output = await Repository(self._workspace).carry_out(
            lambda git: git.look("for-each-ref", row, "refs/heads", "refs/remotes")
        )
        return ToolResult(re.sub(r"(?m) +$", "", readable(output)) or "There are no branches yet.")

    def stands_in(self, args: Arguments) -> Mapping[str, object] | None:
        return as_branch(git_commands(args))

    def plan(self, args: BranchArguments, git: Repository) -> Plan:
        name = args.name
        if git.ask("check-ref-format", "--branch", name) is None:
            raise MaxwellError(f"{name!r} cannot be the name of a branch.")
        remote = git.ask("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{name}")
        target = git.commit_named(f"refs/heads/{name}") or (git.commit_named(remote) if remote else None)
        if target is None:
            shown = Display(title=f"Create the branch {name} and switch to it?", body="No file changes.")
        else:
            files = changed(git, [git.head(), target], [":/"])
            body = f"These files change: {named(files)}" if files else "No file changes."
            shown = Display(title=f"Switch to the branch {name}?", body=body)

        def carry_out(config: Mapping[str, str]) -> str:
            where = ("--guess", name) if target else ("--create", name)
            # By default git overwrites an ignored file, such as .env, that the other branch has.
            said = git.change("switch", "--quiet", "--no-overwrite-ignore", *where, config=config)
            return f"{said}Now on the {'' if target else 'new '}branch {name}."

        return Plan(shown, carry_out, target or "")


class PushArguments(Arguments):
    remote: _Name = ""
    branch: _Name = ""


class GitPush(LastingGitTool[PushArguments]):
    name = "git_push"
    description = (
        "Push: upload or publish a branch's commits to a remote such as origin on GitHub. It never forces."
    )
    arguments = PushArguments
    cue = r"\b(git push|push (it|this|that|them|to|the branch|my))\b"
    hooks = ("pre-push",)

    def title(self, args: PushArguments) -> str:
        return " ".join(f"git push {args.remote} {args.branch}".split())

    def effects(self, args: PushArguments) -> Effects:
        return Effects(lasting="A push cannot be taken back.")

    def stands_in(self, args: Arguments) -> Mapping[str, object] | None:
        return as_push(git_commands(args))

    def plan(self, args: PushArguments, git: Repository) -> Plan:
        branch = args.branch or git.branch()
        if branch is None:
            raise MaxwellError("No branch is checked out.", "Name one.")
        ref = f"refs/heads/{branch}"
        if (tip := git.commit_named(ref)) is None:
            raise MaxwellError(f"There is no branch {branch!r} with a commit.")
        settings = {setting.key: setting.value for setting in git.settings}
        upstream = settings.get(f"branch.{branch}.remote")
        preferred = (
            settings.get(f"branch.{branch}.pushremote") or settings.get("remote.pushdefault") or upstream
        )
        remote, addresses = _remote(git, args.remote or preferred)
        unsent = (tip, "--not", f"--remotes={remote}")
        count = int(git.ask("rev-list", "--count", *unsent, "--") or 0)
        commits = git.look("log", f"--max-count={_COMMITS_SHOWN}", "--format=%h %s", *unsent, "--")
        more = f"and {count - _COMMITS_SHOWN:,} more" if count > _COMMITS_SHOWN else ""
        body = f"To {', '.join(addresses)}\n{commits or 'No commit that is not known to be there.'}{more}"

        def carry_out(config: Mapping[str, str]) -> str:
            options = [
                "--no-follow-tags",
                "--recurse-submodules=no",
                *([] if upstream else ["--set-upstream"]),
            ]
            return git.change("push", *options, "--", remote, f"{ref}:{ref}", config=config)

        shown = Display(title=readable(f"Push {branch} to {remote}?"), body=without_passwords(readable(body)))
        return Plan(shown, carry_out, tip)


def _remote(git: Repository, wanted: str | None) -> tuple[str, list[str]]:
    """One that the user has set up, and its addresses."""
    known = git.look("remote").splitlines()
    remote = wanted or (known[0] if len(known) == 1 else "origin")
    if remote not in known:
        remedy = f"There are: {', '.join(known)}." if known else "The user has to add one."
        raise MaxwellError(f"There is no remote {remote!r}.", readable(remedy))
    addresses = git.look("remote", "get-url", "--push", "--all", "--", remote).splitlines()
    for address in addresses:
        local = unquote(address[7:]) if address.startswith("file://") else address
        # Pushing to a folder runs the hooks in it. A colon before any slash means a server.
        if not re.match(r"[^/\\]{2,}:", local) and git.is_editable(git.top / Path(local).expanduser()):
            raise MaxwellError(f"{remote} is a folder in the project, where Max can edit its hooks.")
    return remote, addresses
