"""git's command lines, read as calls of the git tools. Models write these out of habit, and the sandbox stops them."""

from app.agent.commands.parts import split
from app.agent.tool import Arguments
from app.tools.bash import BashArguments

_EVERYTHING = ("-A", "--all")


def git_commands(args: Arguments) -> list[tuple[str, ...]]:
    """What follows `git` in each sub-command of a bash call. Nothing, if the line does anything else."""
    if not isinstance(args, BashArguments) or not args.command.lstrip().startswith("git "):
        return []
    parts = split(args.command)
    plain = all(
        part.fixed and part.text.startswith("git ") and not (part.opaque or part.inputs or part.outputs)
        for part in parts
    )
    return [part.words[1:] for part in parts] if plain and "||" not in args.command else []


def as_commit(commands: list[tuple[str, ...]]) -> dict[str, object] | None:
    """For any number of `git add`, and then `git commit -m`."""
    match commands:
        case [*adds, ("commit", *options)] if all(add[:1] == ("add",) for add in adds):
            pass
        case _:
            return None
    paragraphs, tracked, words = [], [], iter(options)
    for word in words:
        if word not in ("-a", "--all", "-am", "-m", "--message", "-q", "--quiet"):
            return None
        if word in ("-a", "--all", "-am"):
            tracked = ["."]
        if word in ("-am", "-m", "--message"):
            paragraphs.append(next(words, ""))
    paths = ["." if word in _EVERYTHING else word for add in adds for word in add[1:] if word != "--"]
    if any(path[:1] == "-" or "*" in path for path in paths) or (tracked and set(paths) - {"."}):
        return None
    return {"message": "\n\n".join(paragraphs), "paths": paths or tracked, "new_files": bool(paths)}


def as_branch(commands: list[tuple[str, ...]]) -> dict[str, object] | None:
    """Not `git checkout NAME`, which may mean a file, nor `git switch NAME`, which must not create a branch."""
    match commands:
        case [("checkout", "-b", name) | ("switch", "-c", name)]:
            return {"name": name}
    return None


def as_push(commands: list[tuple[str, ...]]) -> dict[str, object] | None:
    match commands:
        case [("push", "-u" | "--set-upstream", *names)] | [("push", *names)] if len(names) <= 2:
            return dict(zip(("remote", "branch"), (name for name in names if name != "HEAD"), strict=False))
    return None
