"""How the workspace's files stand with git, for a file tree."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from app.tools.git.repository import Repository

Mark = Literal["", "changed", "new", "conflict", "ignored"]


@dataclass(frozen=True)
class Standing:
    branch: str = ""
    marks: dict[Path, Mark] = field(default_factory=dict)
    """A folder that holds a change is itself changed."""

    def of(self, path: Path) -> Mark:
        """What is in a new or an ignored folder is that too."""
        inherited = (self.marks.get(folder) for folder in path.parents)
        return self.marks.get(path) or next((mark for mark in inherited if mark in ("new", "ignored")), "")


def read_standing(git: Repository) -> Standing:
    """Blocks."""
    options = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=normal")
    marks: dict[Path, Mark] = {}
    for entry in git.look("status", *options, "--ignore-submodules=dirty", "--", ".").split("\0"):
        if len(entry) > 3:
            path, mark = git.top / entry[3:], _mark(entry[:2])
            marks[path] = mark
            for folder in path.parents if mark != "ignored" else ():
                if folder in marks:
                    break
                marks[folder] = "changed"
    return Standing(git.branch() or git.head()[:7], marks)


def _mark(code: str) -> Mark:
    if "U" in code or code in ("AA", "DD"):
        return "conflict"
    return "ignored" if code == "!!" else "new" if code[0] in "?A" else "changed"
