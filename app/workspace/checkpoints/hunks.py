"""A turn's changes cut into the pieces that the user accepts or rejects, and the verdicts on those."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from app.workspace.checkpoints.coverage import in_repository_data
from app.workspace.checkpoints.ledger import Ledger
from app.workspace.checkpoints.plan import joined
from app.workspace.checkpoints.states import Change, State
from app.workspace.checkpoints.store import Contents
from app.workspace.merge import SIZE_LIMIT, edits, is_text

Verdict = Literal["pending", "accepted", "rejected"]
Part = Literal["lines", "mode", "whole"]

_TALLY = """
    count(DISTINCT path), sum(new_end - new_start), sum(old_end - old_start),
    count(*), sum(verdict = 'pending'), sum(verdict = 'rejected')
"""


@dataclass(frozen=True)
class Hunk:
    id: int
    path: str
    change: int
    """The last row of the stretch of changes that it belongs to."""
    part: Part
    old: range
    """Lines, from 0. Empty where there is no text."""
    new: range
    verdict: Verdict


@dataclass(frozen=True)
class Tally:
    files: int = 0
    added: int = 0
    removed: int = 0
    hunks: int = 0
    pending: int = 0
    rejected: int = 0


def lines_of(state: State, contents: Contents) -> list[bytes] | None:
    """None for what is no text file, or too large a one."""
    if state.kind != "file" or contents.size(state.content) > SIZE_LIMIT:
        return None
    data = contents.get(state.content)
    return data.splitlines(keepends=True) if is_text(data) else None


def is_covered(change: Change) -> bool:
    return "uncovered" not in (change.old.kind, change.new.kind) and not in_repository_data(change.path)


class Hunks:
    """A path is cut once, so that a verdict always means the same lines. A further change to it drops its hunks."""

    def __init__(self, ledger: Ledger) -> None:
        self._db = ledger.db
        self._history = ledger.history
        self._contents = ledger.contents

    def uncut(self, turn: int) -> list[str]:
        """The paths without hunks: those that wait for `cut`, and those that have nothing to decide."""
        query = "SELECT path FROM changes WHERE turn = ?1 EXCEPT SELECT path FROM hunks WHERE turn = ?1"
        return [os.fsdecode(path) for (path,) in self._db.execute(query, (turn,))]

    def cut(self, turn: int, path: str) -> None:
        made = self._history.made(turn, path)
        if self.of(turn, path) or not all(map(is_covered, made.values())):
            return
        self._db.executemany(
            "INSERT INTO hunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')",
            [
                (turn, os.fsencode(path), row, part, old.start, old.stop, new.start, new.stop)
                for row, change in joined(made.items())
                if change.old != change.new and not self._follows_its_files(turn, change)
                for part, old, new in self._pieces(change)
            ],
        )

    def of(self, turn: int, path: str | None = None) -> list[Hunk]:
        only, values = ("", ()) if path is None else ("AND path = ?", (os.fsencode(path),))
        rows = self._db.execute(
            "SELECT id, path, change, part, verdict, old_start, old_end, new_start, new_end"
            f" FROM hunks WHERE turn = ? {only} ORDER BY path, id",
            (turn, *values),
        )
        return [
            Hunk(key, os.fsdecode(name), change, part, range(*ends[:2]), range(*ends[2:]), verdict)
            for key, name, change, part, verdict, *ends in rows
        ]

    def judge(self, hunks: Iterable[Hunk], verdict: Verdict) -> None:
        self._db.executemany("UPDATE hunks SET verdict = ? WHERE id = ?", [(verdict, h.id) for h in hunks])

    def by_turn(self) -> dict[int, Tally]:
        rows = self._db.execute(f"SELECT turn, {_TALLY} FROM hunks GROUP BY turn")
        return {turn: Tally(*counts) for turn, *counts in rows}

    def by_path(self, turn: int) -> dict[str, Tally]:
        query = f"SELECT path, {_TALLY} FROM hunks WHERE turn = ? GROUP BY path ORDER BY path"
        return {os.fsdecode(path): Tally(*counts) for path, *counts in self._db.execute(query, (turn,))}

    def _follows_its_files(self, turn: int, change: Change) -> bool:
        """A folder that came or went with what is in it needs no verdict of its own."""
        if {change.old.kind, change.new.kind} != {"absent", "folder"}:
            return False
        name = os.fsencode(change.path)
        # The byte after a slash is a zero.
        query = "SELECT 1 FROM changes WHERE turn = ? AND path > ? AND path < ? LIMIT 1"
        return bool(self._db.execute(query, (turn, name + b"/", name + b"0")).get)

    def _pieces(self, change: Change) -> Iterator[tuple[Part, range, range]]:
        old, new = lines_of(change.old, self._contents), lines_of(change.new, self._contents)
        both_files = change.old.kind == change.new.kind == "file"
        if not both_files or (change.old.content != change.new.content and (old is None or new is None)):
            yield "whole", range(len(old or ())), range(len(new or ()))
            return
        if change.old.mode != change.new.mode:
            yield "mode", range(0), range(0)
        shift = 0
        for edit in edits(old or (), new or ()):
            start = edit.start + shift
            yield "lines", range(edit.start, edit.end), range(start, start + len(edit.lines))
            shift += edit.growth
