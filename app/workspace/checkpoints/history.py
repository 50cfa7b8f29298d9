"""Turns and their changes. An undo or a redo is a turn too, which is why each can be taken back."""

import os
import time
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Literal

import apsw

from app.protocol.errors import MaxwellError
from app.workspace.checkpoints.states import Change, State
from app.workspace.checkpoints.store import Contents

Direction = Literal["undo", "redo"]

_TURN = "id, kind, conversation, time, reverses, state, position"
_NEXT_POSITION = "(SELECT coalesce(max(position), 0) + 1 FROM turns)"


@dataclass(frozen=True)
class Turn:
    id: int
    kind: Literal["turn", "undo", "redo"]
    conversation: str
    time: float
    """When Max did the work. An undo or a redo repeats the time of what it reverses."""
    reverses: int | None
    state: Literal["partial", "standing", "reversed"]
    position: int


class History:
    def __init__(self, db: apsw.Connection, contents: Contents) -> None:
        self._db = db
        self._contents = contents

    def turn_of(self, conversation: str, run: str) -> int:
        """The turn that takes this run's changes, which becomes the newest."""
        query = "run = ? AND id NOT IN (SELECT reverses FROM turns WHERE reverses IS NOT NULL)"
        if turn := self._newest(query, run):
            self._db.execute(f"UPDATE turns SET position = {_NEXT_POSITION} WHERE id = ?", (turn.id,))
            return turn.id
        return self._insert("turn", conversation, run, time.time(), None, "standing")

    def add(self, turn: int, change: Change, call: str = "", amends: int | None = None) -> int:
        states = (*astuple(change.old), *astuple(change.new))
        self._db.execute(
            "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (turn, call, os.fsencode(change.path), *states, change.doubt, amends),
        )
        return self._db.last_insert_rowid()

    def amend(self, turn: int, row: int, change: Change) -> None:
        """Say what rejections have left of the change in `row`, in place of what was said before."""
        earlier = self._select("turn = ? AND path = ? AND amends = ?", turn, os.fsencode(change.path), row)
        if change.old != change.new:
            self.add(turn, change, amends=row)
        self.remove(earlier)

    def note_replaced(self, turn: int, change: Change) -> None:
        """Hold on to what a decision about the turn is going to replace, for as long as the turn is kept."""
        if change.old.content:
            row = (turn, os.fsencode(change.path), change.old.content)
            self._db.execute("INSERT INTO replaced VALUES (?, ?, ?)", row)

    def extend(self, turn: int, change: Change, call: str) -> None:
        """Add it, or fold it into the same call's last change of that path, so that no half-way state is kept."""
        earlier = self._select("turn = ? AND path = ? AND call = ?", turn, os.fsencode(change.path), call)
        if earlier:
            row, last = earlier.popitem()
            if last.new == change.old and bool(last.doubt) == bool(change.doubt):
                self._db.execute("DELETE FROM changes WHERE id = ?", (row,))
                if last.old == change.new:
                    self._contents.release([last.old.content])
                    return
                change = Change(change.path, last.old, change.new, last.doubt)
        self.add(turn, change, call)

    def changes(self, turn: int) -> dict[int, Change]:
        """By row, oldest first. An amendment follows the change that it amends."""
        return self._select("turn = ?", turn)

    def made(self, turn: int, path: str) -> dict[int, Change]:
        """The path's changes as Max made them, whatever was rejected since."""
        return self._select("turn = ? AND path = ? AND amends IS NULL", turn, os.fsencode(path))

    def doubted(self, turn: int) -> set[str]:
        return {change.path for change in self._select("turn = ? AND doubt != ''", turn).values()}

    def remove(self, rows: Iterable[int]) -> None:
        for row in rows:
            query = "DELETE FROM changes WHERE id = ? RETURNING old_content, new_content"
            self._contents.release(self._db.execute(query, (row,)).get or ())

    def next_to(self, direction: Direction) -> Turn | None:
        """What an undo or a redo would reverse."""
        kinds = "kind = 'undo'" if direction == "redo" else "kind != 'undo'"
        changed = "EXISTS (SELECT 1 FROM changes WHERE turn = turns.id)"
        all_rejected = "(SELECT coalesce(min(verdict = 'rejected'), false) FROM hunks WHERE turn = turns.id)"
        has_effect = f"(kind != 'turn' OR {changed} AND NOT {all_rejected})"
        return self._newest(f"{kinds} AND state != 'reversed' AND {has_effect}")

    def get(self, turn: int | None) -> Turn | None:
        return self._newest("id = ?", turn)

    def latest(self) -> Turn | None:
        return self._newest("true")

    def lineages(self) -> dict[int, list[Turn]]:
        """Each of Max's turns, oldest first, followed by its undo, that undo's redo, and so on."""
        turns = [Turn(*row) for row in self._db.execute(f"SELECT {_TURN} FROM turns ORDER BY position")]
        reversals = {turn.reverses: turn for turn in turns if turn.state != "partial"}
        lineages = {turn.id: [turn] for turn in turns if turn.kind == "turn"}
        for lineage in lineages.values():
            while lineage[-1].state == "reversed" and lineage[-1].id in reversals:
                lineage.append(reversals[lineage[-1].id])
        return lineages

    def lineage(self, turn: int) -> list[Turn]:
        if (lineage := self.lineages().get(turn)) is None:
            raise MaxwellError("That turn is no longer kept.", "Only the latest turns are.")
        return lineage

    def partial_reversal_of(self, turn: Turn) -> Turn | None:
        return self._newest("reverses = ? AND state = 'partial'", turn.id)

    def start_reversal(self, direction: Direction, turn: Turn) -> int:
        return self._insert(direction, turn.conversation, "", turn.time, turn.id, "partial")

    def finish_reversal(self, reversal: int, turn: Turn) -> None:
        # Taking back half of an undo leaves the turn before it standing, and that is what to undo next.
        own_state = "reversed" if turn.state == "partial" else "standing"
        self._db.execute("UPDATE turns SET state = 'reversed' WHERE id = ?", (turn.id,))
        self._db.execute(
            f"UPDATE turns SET state = ?, position = {_NEXT_POSITION} WHERE id = ?", (own_state, reversal)
        )

    def oldest_first(self) -> list[int]:
        return [turn for (turn,) in self._db.execute("SELECT id FROM turns ORDER BY position")]

    def forget(self, turn: int) -> None:
        self.remove(self.changes(turn))
        kept = self._db.execute("DELETE FROM replaced WHERE turn = ? RETURNING content", (turn,)).fetchall()
        self._contents.release(str(digest) for (digest,) in kept)
        self._db.execute("DELETE FROM turns WHERE id = ?", (turn,))

    def _insert(self, *values: str | float | None) -> int:
        self._db.execute(f"INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, {_NEXT_POSITION}, ?, ?)", values)
        return self._db.last_insert_rowid()

    def _newest(self, condition: str, *values: str | int | None) -> Turn | None:
        query = f"SELECT {_TURN} FROM turns WHERE {condition} ORDER BY position DESC LIMIT 1"
        row = self._db.execute(query, values).get
        return Turn(*row) if row else None

    def _select(self, condition: str, *values: str | int | bytes) -> dict[int, Change]:
        rows = self._db.execute(
            "SELECT id, path, doubt, old_kind, old_mode, old_content, new_kind, new_mode, new_content"
            f" FROM changes WHERE {condition} ORDER BY coalesce(amends, id), id",
            values,
        )
        return {
            row: Change(os.fsdecode(path), State(*states[:3]), State(*states[3:]), doubt)
            for row, path, doubt, *states in rows
        }
