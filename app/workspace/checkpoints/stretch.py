"""One unbroken run of Max's changes to a path, and what rejecting some of its hunks leaves."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from app.workspace.checkpoints.hunks import Hunk, lines_of
from app.workspace.checkpoints.ledger import Ledger
from app.workspace.checkpoints.plan import joined, reverse
from app.workspace.checkpoints.states import Change, State
from app.workspace.checkpoints.store import Contents
from app.workspace.merge import Edit, carry_over


@dataclass(frozen=True)
class Stretch:
    row: int
    change: Change
    hunks: list[Hunk]
    old: list[bytes] | None
    """Its lines, if it is text."""
    new: list[bytes] | None

    @property
    def rejected(self) -> set[int]:
        return {hunk.id for hunk in self.hunks if hunk.verdict == "rejected"}

    def without(self, rejected: Collection[int], contents: Contents) -> State:
        """What Max would have left, had he not made those hunks."""
        parts = {hunk.part for hunk in self.hunks if hunk.id in rejected}
        old, new = self.change.old, self.change.new
        if "whole" in parts:
            return old
        content = contents.keep(b"".join(self._lines(rejected)[0])) if "lines" in parts else new.content
        return State(new.kind, old.mode if "mode" in parts else new.mode, content)

    def flip(self, hunks: Sequence[Hunk], current: State, contents: Contents) -> tuple[State, set[int]]:
        """Take each hunk out of `current`, or put it back if it is rejected. Those that do not fit are returned."""
        if current.kind == "uncovered" or (current.kind != "file" and self.hunks[0].part != "whole"):
            return current, {hunk.id for hunk in hunks}
        mode, content, refused = current.mode, current.content, set()
        for hunk in hunks:
            wanted, there = self.change.old, self.change.new
            if hunk.verdict == "rejected":
                wanted, there = there, wanted
            if hunk.part == "whole":
                state, fits = reverse(Change(hunk.path, wanted, there), current, contents)
                return (state, set()) if fits else (current, {hunk.id})
            if hunk.part == "mode" and mode in (there.mode, wanted.mode):
                mode = wanted.mode
            elif hunk.part == "mode":
                refused.add(hunk.id)
        if in_text := {hunk.id for hunk in hunks if hunk.part == "lines"}:
            if (now := lines_of(current, contents)) is None:
                return State("file", mode, content), refused | in_text
            base, flips = self._lines(self.rejected)
            data, unmade = carry_over(base, b"".join(now), [flips[key] for key in in_text])
            content = contents.keep(data)
            refused |= {key for key in in_text if flips[key] in unmade}
        return State("file", mode, content), refused

    def _lines(self, rejected: Collection[int]) -> tuple[list[bytes], dict[int, Edit]]:
        """The new text less those hunks, and for each hunk the edit of that text which turns it round."""
        old, new = self.old or [], self.new or []
        lines: list[bytes] = []
        flips, position = {}, 0
        for hunk in (hunk for hunk in self.hunks if hunk.part == "lines"):
            there, other = new[hunk.new.start : hunk.new.stop], old[hunk.old.start : hunk.old.stop]
            if hunk.id in rejected:
                there, other = other, there
            lines += new[position : hunk.new.start]
            flips[hunk.id] = Edit(len(lines), len(lines) + len(there), tuple(other))
            lines += there
            position = hunk.new.stop
        return lines + new[position:], flips


def stretches(ledger: Ledger, turn: int, hunks: Sequence[Hunk]) -> list[Stretch]:
    """Oldest first. `hunks` are all of one path's."""
    found = []
    for row, change in joined(ledger.history.made(turn, hunks[0].path).items()) if hunks else ():
        if own := [hunk for hunk in hunks if hunk.change == row]:
            old, new = (lines_of(state, ledger.contents) for state in (change.old, change.new))
            found.append(Stretch(row, change, own, old, new))
    return found
