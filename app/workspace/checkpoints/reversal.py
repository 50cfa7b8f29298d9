"""One undo or redo: find what is uncertain, change the files, and mark it done."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass

from app.protocol.errors import MaxwellError
from app.workspace.checkpoints import restore
from app.workspace.checkpoints.history import Direction, Turn
from app.workspace.checkpoints.ledger import Checkpoints, Ledger
from app.workspace.checkpoints.plan import Disk, Option, by_path, plan
from app.workspace.checkpoints.restore import Left
from app.workspace.checkpoints.states import UNRECORDED, Change, State
from app.workspace.checkpoints.store import Contents
from app.workspace.merge import is_text


@dataclass(frozen=True)
class Outcome:
    changed: list[Change]
    uncertain: list[Left]
    """These can still be forced."""
    blocked: list[Left]
    failed: list[Left]
    uncovered: list[str]
    unrecorded: bool
    """A command of the turn ran without a checkpoint."""


class Reversal:
    """Call `prepare`, `apply` and `finish`. The store is free in between, so the user can be asked.

    Until `finish`, the same command takes up this turn again rather than the one before it.
    """

    def __init__(
        self, checkpoints: Checkpoints, direction: Direction, rest: bool = False, of: Turn | None = None
    ) -> None:
        """With `rest`, it is about what the last undo or redo left alone; with `of`, about that turn."""
        self._checkpoints = checkpoints
        self._root = checkpoints.root
        self._direction: Direction = direction
        self._rest = rest
        self._of = of
        self._turn: Turn | None = None
        self._own: int | None = None
        self.resumed = False
        """Whether it takes up one that was cut short."""

    def prepare(self) -> tuple[Turn, list[Option]]:
        """The turn in question, and the paths that are uncertain. No file changes."""
        with self._checkpoints.open() as ledger:
            turn = self._choose(ledger)
            with ledger.transaction():
                options, _ = self._plan(ledger, turn, Disk(self._root, ledger.contents))
                ledger.contents.release(ledger.contents.added)
        return turn, [option for option in options if option.doubt]

    def preview(self, option: Option) -> str:
        """What forcing the path would do, as a diff."""
        with self._checkpoints.open() as ledger, ledger.transaction():
            turn, disk = self._require_turn(), Disk(self._root, ledger.contents)
            options, _ = self._plan(ledger, turn, disk, only=option.path)
            sides = [_lines(state, ledger.contents) for each in options for state in (each.safe, each.full)]
            ledger.contents.release(ledger.contents.added)
        now, after = sides or ([], [])
        return "\n".join(difflib.unified_diff(now, after, "if left", "if changed", lineterm=""))

    def apply(self, forced: Collection[Option] = ()) -> Outcome:
        """A path is forced only if it still is as `prepare` saw it."""
        agreed = {(option.path, option.current) for option in forced}
        with self._checkpoints.open() as ledger:
            turn, disk = self._choose(ledger), Disk(self._root, ledger.contents)
            # All that will be replaced is on disk, with each step that is planned, before the first is taken.
            with ledger.transaction():
                options, uncovered = self._plan(ledger, turn, disk)
                held = {each.path: each for each in options if (each.path, each.current) not in agreed}
                wanted = (
                    Change(each.path, each.current, each.safe if each.path in held else each.full)
                    for each in options
                )
                changes, blocked = restore.feasible([c for c in wanted if c.old != c.new], disk, self._root)
                own = self._own = self._own or ledger.history.start_reversal(self._direction, turn)
                steps = {ledger.history.add(own, step): step for step in restore.steps(changes)}
                ledger.contents.release(ledger.contents.added)
            failed, untaken = restore.take_all(steps, self._root, ledger.contents)
            with ledger.transaction():
                ledger.history.remove(untaken)
        return Outcome(
            changed=[change for change in changes if change.path not in failed],
            uncertain=[Left(each.path, each.doubt) for each in held.values() if each.doubt],
            blocked=blocked,
            failed=[Left(path, reason) for path, reason in failed.items()],
            uncovered=[path for path in uncovered if path != UNRECORDED.path],
            unrecorded=UNRECORDED.path in uncovered,
        )

    def finish(self) -> None:
        assert self._own is not None
        with self._checkpoints.open() as ledger, ledger.transaction():
            ledger.history.finish_reversal(self._own, self._require_turn())

    def _require_turn(self) -> Turn:
        assert self._turn is not None
        return self._turn

    def _choose(self, ledger: Ledger) -> Turn:
        ledger.settle()
        history = ledger.history
        if self._rest:
            own = history.latest()
            turn = history.get(own.reverses) if own and own.kind == self._direction else None
            if turn is None or (own and own.state == "reversed"):
                raise MaxwellError(f"The last thing done to this folder's files was not {self._direction}.")
        else:
            turn = history.get(self._of.id) if self._of else history.next_to(self._direction)
            if turn is None or turn.state == "reversed":
                raise MaxwellError(f"There is nothing to {self._direction} in {self._root}.")
            own = history.partial_reversal_of(turn)
        if self._turn and turn.id != self._turn.id:
            raise MaxwellError("Max has changed more files meanwhile, so nothing was done.", "Try again.")
        self._turn, self._own = turn, own.id if own else None
        self.resumed = own is not None and own.state == "partial"
        for each in (turn, own):
            if each and each.state == "partial":
                self._drop_untaken_steps(ledger, each)
        return turn

    def _drop_untaken_steps(self, ledger: Ledger, reversal: Turn) -> None:
        """After a kill, the disk shows how far each path got."""
        with ledger.transaction():
            disk, steps = Disk(self._root, ledger.contents), ledger.history.changes(reversal.id)
            rows: dict[str, list[int]] = {}
            for row, step in steps.items():
                rows.setdefault(step.path, []).append(row)
            for path, chain in by_path(steps.values()).items():
                restore.clear_temporary(self._root / path)
                states, current = [step.old for step in chain], disk.state(path)
                if current != chain[-1].new and current in states:
                    ledger.history.remove(rows[path][states.index(current) :])
            ledger.contents.release(ledger.contents.added)

    def _plan(self, ledger: Ledger, turn: Turn, disk: Disk, only: str = "") -> tuple[list[Option], list[str]]:
        changes = [change for change in ledger.history.changes(turn.id).values() if only in ("", change.path)]
        done = ledger.history.changes(self._own).values() if self._own else ()
        if self._rest:
            # What was taken back and has been worked on since is no part of the rest.
            since = {path for path, steps in by_path(done).items() if steps[-1].new != disk.state(path)}
            changes = [change for change in changes if change.path not in since]
        return plan(changes, done, disk, ledger.contents)


def _lines(state: State, contents: Contents) -> list[str]:
    if state.kind == "absent":
        return []
    data = contents.get(state.content) if state.content else b""
    if state.kind == "link":
        return [f"(a link to {data.decode(errors='replace')})"]
    body = (
        data.decode(errors="replace").splitlines()
        if is_text(data)
        else [f"({len(data):,} bytes, {state.content[:8]})"]
    )
    return [f"(a {state.kind} with mode {state.mode:o})", *body]
