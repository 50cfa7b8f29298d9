"""Going to any checkpoint: the undos and redos that lead there, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from app.protocol.errors import MaxwellError
from app.workspace.checkpoints.history import Direction, History, Turn
from app.workspace.checkpoints.ledger import Checkpoints
from app.workspace.checkpoints.plan import Disk, by_path, plan
from app.workspace.checkpoints.restore import Left
from app.workspace.checkpoints.reversal import Outcome, Reversal
from app.workspace.checkpoints.states import UNRECORDED, Change, State
from app.workspace.checkpoints.store import Contents, TrialContents

Checkpoint = frozenset[int]
"""The turns of Max's that stand there."""


@dataclass(frozen=True)
class Journey:
    start: Checkpoint
    end: Checkpoint
    legs: list[tuple[Direction, Turn]]
    """Each with the turn, undo or redo that it reverses."""
    expected: Outcome


class _PlannedDisk(Disk):
    def __init__(self, root: Path, contents: Contents) -> None:
        super().__init__(root, contents)
        self.planned: dict[str, State] = {}

    def state(self, path: str) -> State:
        return self.planned.get(path) or super().state(path)


def checkpoint_at(checkpoints: Checkpoints, turn: int, after: bool) -> Checkpoint:
    """What stood when the turn began, or when it ended."""
    with checkpoints.open() as ledger:
        moment = ledger.history.lineage(turn)[0].position + after
        lineages = ledger.history.lineages()
    so_far = {key: [each for each in line if each.position < moment] for key, line in lineages.items()}
    return frozenset(key for key, line in so_far.items() if line and line[-1].kind != "undo")


def plan_journey(checkpoints: Checkpoints, end: Checkpoint) -> Journey:
    """No file changes."""
    with checkpoints.open() as ledger:
        ledger.settle()
        start, legs = _legs(ledger.history, end)
        contents, outcomes = TrialContents(ledger.db), []
        disk = _PlannedDisk(checkpoints.root, contents)
        for _, turn in legs:
            options, uncovered = plan(ledger.history.changes(turn.id).values(), (), disk, contents)
            disk.planned |= {option.path: option.safe for option in options}
            outcomes.append(
                Outcome(
                    changed=[Change(option.path, option.current, option.safe) for option in options],
                    uncertain=[Left(option.path, option.doubt) for option in options if option.doubt],
                    blocked=[],
                    failed=[],
                    uncovered=[path for path in uncovered if path != UNRECORDED.path],
                    unrecorded=UNRECORDED.path in uncovered,
                )
            )
    return Journey(start, end, legs, _overall(outcomes))


def travel(checkpoints: Checkpoints, journey: Journey, force: bool) -> Outcome:
    """With `force`, the paths that the plan called uncertain change too. It stops at the first turn that fails."""
    with checkpoints.open() as ledger:
        if _legs(ledger.history, journey.end)[1] != journey.legs:
            raise MaxwellError("The turns have changed meanwhile, so nothing was done.", "Try again.")
    agreed = {left.path for left in journey.expected.uncertain if force}
    outcomes: list[Outcome] = []
    for direction, turn in journey.legs:
        reversal = Reversal(checkpoints, direction, of=turn)
        try:
            _, uncertain = reversal.prepare()
            outcomes.append(reversal.apply([option for option in uncertain if option.path in agreed]))
            if outcomes[-1].failed:
                break
            reversal.finish()
        except MaxwellError as error:
            if not outcomes:
                raise
            # What is done by now still has to be reported.
            outcomes.append(Outcome([], [], [], [Left(UNRECORDED.path, str(error))], [], unrecorded=False))
            break
    return _overall(outcomes)


def _legs(history: History, end: Checkpoint) -> tuple[Checkpoint, list[tuple[Direction, Turn]]]:
    last = {key: line[-1] for key, line in history.lineages().items()}
    start = frozenset(key for key, turn in last.items() if turn.kind != "undo")
    back = sorted((last[key] for key in start - end), key=lambda turn: turn.position, reverse=True)
    forward = [turn for key, turn in last.items() if key in end - start]
    return start, [*(("undo", turn) for turn in back), *(("redo", turn) for turn in forward)]


def _overall(outcomes: Sequence[Outcome]) -> Outcome:
    chains = by_path(change for outcome in outcomes for change in outcome.changed)
    net = (Change(path, chain[0].old, chain[-1].new) for path, chain in sorted(chains.items()))
    changed = [change for change in net if change.old != change.new]
    return Outcome(
        changed=changed,
        uncertain=[*{left.path: left for outcome in outcomes for left in outcome.uncertain}.values()],
        blocked=[*{left.path: left for outcome in outcomes for left in outcome.blocked}.values()],
        failed=[left for outcome in outcomes for left in outcome.failed],
        uncovered=sorted({path for outcome in outcomes for path in outcome.uncovered}),
        unrecorded=any(outcome.unrecorded for outcome in outcomes),
    )
