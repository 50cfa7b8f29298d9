"""What a review shows: the turns, the files of one, and the differences in one of those."""

import os
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from app.workspace.checkpoints.history import Turn
from app.workspace.checkpoints.hunks import Hunks, Tally, is_covered, lines_of
from app.workspace.checkpoints.ledger import Checkpoints
from app.workspace.checkpoints.plan import Disk
from app.workspace.checkpoints.states import UNRECORDED, Kind, State
from app.workspace.checkpoints.store import Contents, TrialContents
from app.workspace.checkpoints.stretch import Stretch, stretches
from app.workspace.merge import SIZE_LIMIT, Edit, edits

# While a large turn is being cut, the store is let go this often, and for long enough that a call can take it.
_HOLD_SECONDS = 0.25
_PAUSE_SECONDS = 0.02


@dataclass(frozen=True)
class TurnSummary:
    turn: Turn
    undone: bool
    tally: Tally
    uncovered: tuple[str, ...]
    unrecorded: bool
    """A command of the turn ran without a checkpoint."""


@dataclass(frozen=True)
class FileSummary:
    path: str
    old: Kind
    new: Kind
    uncertain: bool
    tally: Tally


@dataclass(frozen=True)
class Side:
    """What is known of a state besides its lines."""

    size: int
    target: str
    """Of a link."""

    @property
    def oversized(self) -> bool:
        return self.size > SIZE_LIMIT


@dataclass(frozen=True)
class Section:
    stretch: Stretch
    old: Side
    new: Side
    conflicts: set[int]
    """The hunks that cannot be taken out of the file as it is now, or put back."""
    since: list[Edit] = field(repr=False)
    """From Max's version to the present one."""

    def line_now(self, line: int) -> int:
        """Where a line of Max's version is today. Both count from 0."""
        shift = 0
        for edit in self.since:
            if edit.start > line:
                break
            if edit.end > line:
                return edit.start + shift + min(line - edit.start, max(len(edit.lines) - 1, 0))
            shift += edit.growth
        return line + shift


@dataclass(frozen=True)
class FileDiff:
    turn: int
    path: str
    now: Kind
    sections: list[Section]
    """Several if somebody else changed the file between Max's calls, or if some of it is uncertain."""


class Browser:
    """Every method blocks. `check` is called often, and may raise to end the work."""

    def __init__(self, checkpoints: Checkpoints, check: Callable[[], None] = lambda: None) -> None:
        self._checkpoints = checkpoints
        self._check = check

    def turns(self) -> list[TurnSummary]:
        """Newest first, without those that left nothing changed."""
        if not self._checkpoints.store.file.exists():
            return []
        self._cut_all()
        with self._checkpoints.open(self._check) as ledger:
            table, summaries = Hunks(ledger), []
            tallies = table.by_turn()
            for key, lineage in reversed(ledger.history.lineages().items()):
                made = (c for path in table.uncut(key) for c in ledger.history.made(key, path).values())
                outside = {change.path for change in made if not is_covered(change)}
                if key in tallies or outside:
                    summaries.append(
                        TurnSummary(
                            lineage[0],
                            undone=lineage[-1].kind == "undo",
                            tally=tallies.get(key, Tally()),
                            uncovered=tuple(sorted(outside - {UNRECORDED.path})),
                            unrecorded=UNRECORDED.path in outside,
                        )
                    )
        return summaries

    def files(self, turn: int) -> list[FileSummary]:
        with self._checkpoints.open(self._check) as ledger:
            doubted, summaries = ledger.history.doubted(turn), []
            for path, tally in Hunks(ledger).by_path(turn).items():
                made = list(ledger.history.made(turn, path).values())
                summaries.append(
                    FileSummary(path, made[0].old.kind, made[-1].new.kind, path in doubted, tally)
                )
        return summaries

    def diff(self, turn: int, path: str) -> FileDiff:
        with self._checkpoints.open(self._check) as ledger:
            contents, sections = TrialContents(ledger.db), []
            current = Disk(self._checkpoints.root, contents).state(path)
            now = lines_of(current, contents)
            for stretch in stretches(ledger, turn, Hunks(ledger).of(turn, path)):
                self._check()
                old, new = (_side(state, contents) for state in (stretch.change.old, stretch.change.new))
                _, conflicts = stretch.flip(stretch.hunks, current, contents)
                since = [] if now is None or stretch.new in (None, now) else [*edits(stretch.new or (), now)]
                sections.append(Section(stretch, old, new, conflicts, since))
        return FileDiff(turn, path, current.kind, sections)

    def _cut_all(self) -> None:
        with self._checkpoints.open(self._check) as ledger:
            if ledger.is_abandoned():
                ledger.settle()
            waiting = deque(
                (turn, path) for turn in ledger.history.lineages() for path in Hunks(ledger).uncut(turn)
            )
        while waiting:
            with self._checkpoints.open(self._check) as ledger, ledger.transaction():
                deadline = time.monotonic() + _HOLD_SECONDS
                while waiting and time.monotonic() < deadline:
                    self._check()
                    Hunks(ledger).cut(*waiting.popleft())
            if waiting:
                time.sleep(_PAUSE_SECONDS)


def _side(state: State, contents: Contents) -> Side:
    target = os.fsdecode(contents.get(state.content)) if state.kind == "link" else ""
    return Side(contents.size(state.content), target)
