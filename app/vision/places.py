"""Finds the `file:line`s of a workspace in text that was read from a screen, slips and all."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from app.protocol.errors import MaxwellError
from app.workspace.text_files import as_shown
from app.workspace.workspace import Workspace, is_secret

_MOST_TRIED = 60
_MOST_FILES = 10_000
_FRAME = re.compile(r"""File ?["'“”]*([^"“”\n]{1,300}?)["'“”]*[,.] ?line ?(\d{1,7})""")
# As in a.c:3:1, a.ts(3,1), a.sh: line 3 and a.php on line 3. The word before may be a part of the name.
_PLACE = re.compile(
    r"(?<![\w./\\~@…+-])(?:(?P<before>[\w./\\~@+-]{1,300}) )?"
    r"(?P<path>(?:[A-Za-z]:|…)?[\w./\\~@+-]{1,300}\.[A-Za-z]\w{0,9})"
    r"(?: ?: ?|\(|[:,]? (?:on )?line )(?P<line>\d{1,7})"
)
_LIBRARY = re.compile(r"(site|dist)-packages|node.?modules|[/\\]lib[/\\]python\d", re.IGNORECASE)
_ALIKE = str.maketrans("\\01i", "/oll", "_- ")


@dataclass(frozen=True)
class Place:
    path: Path
    name: str
    """As the workspace shows it."""
    line: int

    def __str__(self) -> str:
        return f"{self.name}:{self.line}"


def find_places(text: str, workspace: Workspace) -> list[Place]:
    """The innermost frame first. Only lines that exist, and none of a secrets file. Blocks."""
    files, found = _Files(workspace), []
    for spellings, line in islice(_mentions(text), _MOST_TRIED):
        with suppress(MaxwellError, OSError, ValueError):
            path = next(filter(None, map(files.meant_by, spellings)), None)
            if path and _shareable(path, workspace) and 0 < line <= len(_lines(path, workspace)):
                found.append(Place(path, workspace.show(path), line))
    return list(dict.fromkeys(found))


def code_around(place: Place, workspace: Workspace, budget: int) -> tuple[int, str]:
    """The first line's number, and as many lines as fit in `budget` characters: two above for one below. Blocks."""
    lines = _lines(place.path, workspace)
    start, end = place.line - 1, place.line
    for step in range(3 * len(lines)):
        wider = (start, min(end + 1, len(lines))) if step % 3 == 2 else (max(start - 1, 0), end)
        if len("\n".join(lines[slice(*wider)])) > budget:
            break
        start, end = wider
    return start + 1, "\n".join(lines[start:end])[:budget]


def _lines(path: Path, workspace: Workspace) -> list[str]:
    return as_shown(workspace.read(path)).removesuffix("\n").split("\n")


def _shareable(path: Path, workspace: Workspace) -> bool:
    return workspace.contains(path) and not is_secret(path) and not workspace.is_protected(path)


def _mentions(text: str) -> Iterator[tuple[list[str], int]]:
    """Python prints the innermost frame last, and the others print it first."""
    for path, line in reversed(_FRAME.findall(text)):
        yield [path], int(line)
    for match in _PLACE.finditer(_FRAME.sub("", text)):
        joined = [f"{match['before']} {match['path']}"] if match["before"] else []
        yield [match["path"], *joined], int(match["line"])


def _folded(path: str) -> str:
    """The same for names that OCR takes for one another."""
    return path.lower().translate(_ALIKE)


class _Files:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    @cached_property
    def _names(self) -> list[tuple[str, str]]:
        return [
            (f"/{_folded(name)}", name) for name in self._workspace.listing(self._workspace.root, _MOST_FILES)
        ]

    def meant_by(self, seen: str) -> Path | None:
        """A path may be cut short, or come from a container in which the project lies elsewhere."""
        if _LIBRARY.search(seen):
            return None
        # Windows would contact the machine that a path with two slashes names.
        seen = re.sub(r"^[/\\]+", "/", seen)
        if (exact := self._workspace.resolve(seen)).is_file():
            return exact
        tail = _folded(re.split(r"…|\.{2,}", seen)[-1].removeprefix("./"))
        rooted = f"/{tail.lstrip('/')}"
        whole = [name for folded, name in self._names if rooted.endswith(folded)]
        deepest = max((name.count("/") for name in whole), default=0)
        cut = tail if "/" in tail or re.search(r"…|\.{3}", seen) else rooted
        fits = [name for name in whole if name.count("/") == deepest] or [
            name for folded, name in self._names if folded.endswith(cut)
        ]
        return self._workspace.resolve(fits[0]) if len(fits) == 1 else None
