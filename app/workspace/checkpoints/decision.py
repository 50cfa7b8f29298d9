"""Accepts or rejects hunks of a turn, or takes that back. Only a rejection and its end touch a file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from app.protocol.errors import MaxwellError
from app.workspace.checkpoints import restore
from app.workspace.checkpoints.history import Turn
from app.workspace.checkpoints.hunks import Hunk, Hunks, Verdict
from app.workspace.checkpoints.ledger import Checkpoints, Ledger
from app.workspace.checkpoints.plan import PART_OF_DATABASE, Disk, database_of
from app.workspace.checkpoints.restore import Left
from app.workspace.checkpoints.states import Change
from app.workspace.checkpoints.stretch import stretches

CONFLICT = "what Max changed has been changed again since"
UNCERTAIN = "it may be your own work, so it is rejected only from its file"


@dataclass(frozen=True)
class Scope:
    """A turn, one path of it, or one hunk of that. Only the undecided hunks take a verdict."""

    turn: int
    path: str | None = None
    hunk: int | None = None


@dataclass(frozen=True)
class Decided:
    flipped: list[Hunk] = field(default_factory=list)
    """Taken out of their files, or put back."""
    left: list[Left] = field(default_factory=list)
    """Paths in which some hunk stays as it was."""


@dataclass(frozen=True)
class _Plan:
    """For one path."""

    change: Change
    hunks: list[Hunk]
    amendments: dict[int, Change]


class Decision:
    def __init__(self, checkpoints: Checkpoints, scope: Scope, verdict: Verdict) -> None:
        self._checkpoints = checkpoints
        self._root = checkpoints.root
        self._scope = scope
        self._verdict: Verdict = verdict

    def prepare(self) -> Turn | None:
        """The turn, if this will change files."""
        with self._checkpoints.open() as ledger:
            turn = ledger.history.lineage(self._scope.turn)[0]
            return turn if any(map(self._flips, self._chosen(Hunks(ledger)))) else None

    def apply(self) -> Decided:
        with self._checkpoints.open() as ledger:
            table = Hunks(ledger)
            chosen = self._chosen(table)
            decided = self._flip(ledger, table) if any(map(self._flips, chosen)) else Decided()
            with ledger.transaction():
                table.judge((hunk for hunk in chosen if not self._flips(hunk)), self._verdict)
        return decided

    def _flips(self, hunk: Hunk) -> bool:
        return (hunk.verdict == "rejected") != (self._verdict == "rejected")

    def _chosen(self, table: Hunks) -> list[Hunk]:
        scope, every = self._scope, table.of(self._scope.turn)
        within = (hunk for hunk in every if scope.path in (None, hunk.path) and scope.hunk in (None, hunk.id))
        chosen = [hunk for hunk in within if (hunk.verdict == "pending") != (self._verdict == "pending")]
        # An SQLite file with the log of another moment is corrupt.
        keys = {hunk.id for hunk in chosen}
        bases = {database_of(hunk.path): hunk.path for hunk in chosen if hunk.part == "whole"}
        return [
            hunk
            for hunk in every
            if hunk.id in keys
            or (hunk.part == "whole" and bases.get(database_of(hunk.path), hunk.path) != hunk.path)
        ]

    def _flip(self, ledger: Ledger, table: Hunks) -> Decided:
        """The verdicts are stored last. After a kill before that, the same decision finds its work done."""
        ledger.settle()
        turn, standing, history = self._scope.turn, self._standing(ledger), ledger.history
        disk = Disk(self._root, ledger.contents)
        with ledger.transaction():
            for path in table.uncut(turn):
                table.cut(turn, path)
            plans, left = self._plan(ledger, table, disk)
            wanted = [*(plan.change for plan in plans), *self._folders(ledger, table, plans, disk)]
            changes, blocked = restore.feasible([c for c in wanted if c.old != c.new], disk, self._root)
            for change in changes:
                history.note_replaced(turn, change)
        steps = dict(enumerate(restore.steps(changes)))
        failed, untaken = restore.take_all(steps, self._root, ledger.contents)
        stuck = {each.path: each.reason for each in blocked} | failed
        done = [plan for plan in plans if plan.change.path not in stuck]
        flipped = [hunk for plan in done for hunk in plan.hunks]
        with ledger.transaction():
            table.judge(flipped, self._verdict)
            # Undo reverses whichever stands: the turn as amended, or its redo with these steps after it.
            for row, amendment in (each for plan in done for each in plan.amendments.items()):
                history.amend(turn, row, amendment)
            for number in sorted(steps.keys() - untaken) if standing.id != turn else ():
                history.add(standing.id, steps[number])
            ledger.contents.release(ledger.contents.added)
        planned = {plan.change.path for plan in plans}
        return Decided(flipped, left + [Left(path, why) for path, why in stuck.items() if path in planned])

    def _standing(self, ledger: Ledger) -> Turn:
        last = ledger.history.lineage(self._scope.turn)[-1]
        if last.kind == "undo":
            raise MaxwellError("That turn has been undone.", "Bring it back first.")
        if ledger.history.partial_reversal_of(last):
            raise MaxwellError("The undo of that turn was cut short.", "Finish it with /undo, or /redo it.")
        return last

    def _plan(self, ledger: Ledger, table: Hunks, disk: Disk) -> tuple[list[_Plan], list[Left]]:
        chosen = {hunk.id: hunk.path for hunk in self._chosen(table) if self._flips(hunk)}
        rejecting, plans, left = self._verdict == "rejected", [], {}
        for path in sorted(set(chosen.values())):
            state = current = disk.state(path)
            flipped: list[Hunk] = []
            amendments = {}
            found = stretches(ledger, self._scope.turn, table.of(self._scope.turn, path))
            for stretch in reversed(found) if rejecting else found:
                if not (hunks := [hunk for hunk in stretch.hunks if hunk.id in chosen]):
                    continue
                if rejecting and stretch.change.doubt and self._scope.path is None:
                    left[path] = UNCERTAIN
                    continue
                state, refused = stretch.flip(hunks, state, ledger.contents)
                if refused:
                    left[path] = CONFLICT
                flipped += (fitting := [hunk for hunk in hunks if hunk.id not in refused])
                rest = stretch.without(stretch.rejected ^ {hunk.id for hunk in fitting}, ledger.contents)
                amendments[stretch.row] = replace(stretch.change, old=stretch.change.new, new=rest)
            plans.append(_Plan(Change(path, current, state), flipped, amendments))
        held = {database_of(path): path for path in left}
        possible = []
        for plan in plans:
            if held.get(database_of(path := plan.change.path), path) != path:
                left.setdefault(path, PART_OF_DATABASE)
            elif plan.hunks:
                possible.append(plan)
        return possible, [Left(path, reason) for path, reason in left.items()]

    def _folders(self, ledger: Ledger, table: Hunks, plans: Sequence[_Plan], disk: Disk) -> Iterator[Change]:
        """Those that came or went with their files go with them again. One that is not empty will stay."""
        above = {str(folder) for plan in plans for folder in PurePosixPath(plan.change.path).parents}
        for folder in above.intersection(table.uncut(self._scope.turn)):
            made = list(ledger.history.made(self._scope.turn, folder).values())
            wanted, current = made[0].old if self._verdict == "rejected" else made[-1].new, disk.state(folder)
            if {wanted.kind, current.kind} == {"absent", "folder"}:
                yield Change(folder, current, wanted)
