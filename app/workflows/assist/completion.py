"""Suggests what to type next, from whichever model can do it without getting in the user's way."""

import logging
import math
import time
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from app.llm.model import Infill, Model
from app.protocol.errors import MaxwellError
from app.workspace.edits.indentation import indent_of
from app.workspace.workspace import is_secret

_log = logging.getLogger(__name__)

LINES_ABOVE = 80
LINES_BELOW = 24
# The context begins, and the prefix too, at a multiple of these. So most requests extend what the last one read.
_EARLIER_STEP = 40
_PREFIX_STEP = 4
_LONGEST_LINE = 300  # characters
_LONGEST_EARLIER = 3000
_CLOSERS = " \t)]}>\"'`;:,"
_RETRY_SECONDS = 300


@dataclass(frozen=True)
class Spot:
    """The cursor, and the text round it."""

    path: Path
    row: int
    """From 0."""
    above: tuple[str, ...]
    """The `LINES_ABOVE` lines before its own, or as many as there are."""
    before: str
    after: str
    """Its own line, in two parts."""
    below: tuple[str, ...]

    @property
    def invites(self) -> bool:
        """Not in the middle of a line's code, in generated text, or in a file of secrets."""
        has_text = any(line.strip() for line in (*self.above, self.before))
        fits = len(self.before + self.after) <= _LONGEST_LINE
        return has_text and fits and not self.after.strip(_CLOSERS) and not is_secret(self.path)

    def gap(self) -> Infill:
        def lines(first: int, end: int) -> str:
            offset = self.row - len(self.above)
            chosen = self.above[max(0, first - offset) : max(0, end - offset)]
            return "".join(f"{line[:_LONGEST_LINE]}\n" for line in chosen)

        start = (self.row // _EARLIER_STEP - 1) * _EARLIER_STEP
        split = (self.row // _PREFIX_STEP - 1) * _PREFIX_STEP
        return Infill(
            file=self.path.name,
            earlier=lines(start, split)[-_LONGEST_EARLIER:],
            prefix=lines(split, self.row) + self.before,
            suffix="\n".join(line[:_LONGEST_LINE] for line in (self.after, *self.below)),
            indent=len(indent_of(self.before)),
            one_line=bool(self.after.strip()),
        )

    def trimmed(self, written: str) -> str:
        """What is worth showing of the model's text: nothing that is there already, or that leaves the block."""
        first, *more = written.replace("\r", "").split("\n")
        if closers := self.after.strip():
            first = first.rstrip()
            # An opener of the suggestion's own may need that closer.
            surplus = any(first.count(c) > first.count(o) for o, c in ("()", "[]", "{}"))
            quoted = closers[0] in "\"'`" and first.count(closers[0]) % 2
            return first.removesuffix(closers) if surplus or quoted or closers[0] in ";:," else first
        following = next((line for line in self.below if line.strip()), None)
        if self.before + first == following:
            return ""
        depth = len(indent_of(self.before))
        kept = takewhile(
            lambda line: line != following and (not line.strip() or len(indent_of(line)) >= depth), more
        )
        return "\n".join((first, *kept)).rstrip()


class Completer:
    def __init__(self, smart: Model, fast: Model | None) -> None:
        """`fast` is a model of its own, if there is one. It is loaded for this; `smart` never is."""
        self._smart = smart
        self._fast = fast
        self._fast_rests_until = 0.0

    async def suggest(self, spot: Spot) -> str | None:
        """Empty if there is nothing to say here. None if no model can be asked just now."""
        if not spot.invites:
            return ""
        try:
            written = await (await self._model()).infill(spot.gap())
        except MaxwellError as error:
            _log.info("No completion: %s", error)
            return None
        return written and spot.trimmed(written)

    async def _model(self) -> Model:
        if self._fast and time.monotonic() >= self._fast_rests_until:
            try:
                if (await self._fast.describe()).infills:
                    return self._fast
                self._fast_rests_until = math.inf
            except MaxwellError as error:
                # Or each pause in the typing would start a failed download again.
                self._fast_rests_until = time.monotonic() + _RETRY_SECONDS
                _log.warning("The fast model cannot complete code: %s", error)
        return self._smart
