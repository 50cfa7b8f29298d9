"""The git_commit tool."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

from app.agent.artifacts import clip
from app.agent.tool import Arguments, Effects
from app.protocol.errors import MaxwellError
from app.protocol.messages import Display
from app.tools.git.changes import changed, named, patch, untracked
from app.tools.git.lasting import LastingGitTool, Plan
from app.tools.git.looking import PathText
from app.tools.git.repository import Repository
from app.tools.git.spoken import as_commit, git_commands
from app.workspace.workspace import is_secret

_MOST_FILES = 2000
_FILES_A_COMMAND = 100
_PREVIEW_LIMIT = 30_000
_KNOWN_FILES = ("ls-files", "--cached", "--others", "--exclude-standard")


def _listed(value: object) -> object:
    if not isinstance(value, str):
        return value
    return json.loads(value) if value.startswith('["') or value == "[]" else [value] if value else []


class CommitArguments(Arguments):
    message: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000, pattern=r"^[^\x00]*$")
    ]
    paths: Annotated[tuple[PathText, ...], BeforeValidator(_listed)] = ()
    new_files: bool = True


class GitCommit(LastingGitTool[CommitArguments]):
    name = "git_commit"
    description = (
        "Commit, or check in, the changes. It will add and stage the paths; without any, it takes what is staged, "
        "or else everything."
    )
    arguments = CommitArguments
    hooks = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")

    def title(self, args: CommitArguments) -> str:
        return f"git commit: {args.message.splitlines()[0][:200]}"

    def effects(self, args: CommitArguments) -> Effects:
        return Effects(lasting="Undo does not take a commit back.")

    def stands_in(self, args: Arguments) -> Mapping[str, object] | None:
        return as_commit(git_commands(args))

    def plan(self, args: CommitArguments, git: Repository) -> Plan:
        head = git.head()
        files: list[str] = []
        left_out: list[str] = []
        if not args.paths and changed(git, ["--cached", head], [":/"]):
            lines, tree = patch(git, ["--cached", head], [":/"]), ""
        elif not (args.paths or args.new_files):
            # A `git add` of its own has failed in the sandbox, so all changes are not what is meant.
            raise MaxwellError(
                "Nothing is staged.", 'Run both in one command: git add FILES && git commit -m "MESSAGE"'
            )
        else:
            files, left_out = self._files(args, git, head)
            lines, tree = _rehearse(git, head, files)
        note = f"Left out, as they may hold secrets: {named(left_out)}" if left_out else ""
        if not lines:
            raise MaxwellError("There is nothing to commit.", note)
        body = "\n\n".join(filter(None, (args.message, note, clip(lines, _PREVIEW_LIMIT))))
        title = f"Commit this to {git.branch() or 'a detached HEAD'}?"

        def carry_out(config: Mapping[str, str]) -> str:
            for batch in _staging(git, files):
                git.change(*batch, config=config)
            with tempfile.TemporaryDirectory() as folder:
                listing = Path(folder, "paths")
                listing.write_bytes(b"\0".join(os.fsencode(f":(top,literal){name}") for name in files))
                only = (
                    ["--only", f"--pathspec-from-file={listing}", "--pathspec-file-nul"] if args.paths else []
                )
                said = git.change(
                    "commit", "--cleanup=whitespace", f"--message={args.message}", *only, config=config
                )
            return said + note

        return Plan(Display(title=title, body=body, format="diff"), carry_out, lines + tree)

    def _files(self, args: CommitArguments, git: Repository, head: str) -> tuple[list[str], list[str]]:
        """Those to commit, and the new secrets files that were not named themselves."""
        paths = args.paths
        for path in paths:
            if not git.look(*_KNOWN_FILES, f"--with-tree={head}", "--", git.pathspec(path)):
                raise MaxwellError(f"{path} matches no file, or only ignored ones.")
        specs = [git.pathspec(path) for path in paths or (".",)]
        wanted = {self._workspace.resolve(path) for path in paths}
        new = untracked(git, specs) if args.new_files else []
        left_out = [name for name in new if is_secret(Path(name)) and git.top / name not in wanted]
        files = sorted({*changed(git, [head], specs), *new} - set(left_out))
        if len(files) > _MOST_FILES:
            raise MaxwellError(
                f"That is {len(files):,} files, and one commit takes {_MOST_FILES:,} at most.",
                "Name fewer paths, or add what is generated to .gitignore.",
            )
        return files, left_out


def _staging(git: Repository, files: Sequence[str]) -> Iterator[list[str]]:
    """Not `git add`, which runs git in each submodule under that one's configuration."""
    for start in range(0, len(files), _FILES_A_COMMAND):
        batch = (str(git.top / name) for name in files[start : start + _FILES_A_COMMAND])
        yield ["update-index", "--add", "--remove", "--replace", "--", *batch]


def _rehearse(git: Repository, head: str, files: Sequence[str]) -> tuple[str, str]:
    """The patch and the tree that the files would make, in an index and an object store that are thrown away."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "info").mkdir()
        Path(folder, "info", "alternates").write_bytes(os.fsencode(git.objects_folder().resolve()))
        env = {"GIT_INDEX_FILE": str(Path(folder, "index")), "GIT_OBJECT_DIRECTORY": folder}
        git.look("read-tree", head, env=env)
        for batch in _staging(git, files):
            git.look(*batch, env=env)
        return patch(git, ["--cached", head], [":/"], env=env), git.look(
            "write-tree", "--missing-ok", env=env
        )
