"""Find and replace in one text. These block, but leave the interpreter's lock free and give up in time."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.protocol.errors import MaxwellError

if TYPE_CHECKING:
    import regex

_SECONDS = 2
# The compiler writes each counted repeat out in full, and cannot be interrupted.
_MOST_REPEATS = 100_000
_REPEAT = re.compile(r"([)}]?)\{(\d{1,12})[,}]")
_REFERENCE = re.compile(r"\$(\d{1,2}|&|\$)|\$\{(\w+)\}|\\g<(\w+)>|\\([\dnt\\])")
_LITERALS = {"$": "$", "n": "\n", "t": "\t", "\\": "\\"}


@dataclass(frozen=True)
class Search:
    pattern: str
    is_regex: bool = False
    match_case: bool = False
    whole_word: bool = False

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        return (match.span() for match in self._matches(text))

    def replacement(self, text: str, index: int, template: str) -> str:
        """What takes the place of the match with this number."""
        match = next(match for number, match in enumerate(self._matches(text)) if number == index)
        return self._expand(match, template)

    def replace_all(self, text: str, template: str) -> tuple[str, int]:
        pieces, position = [], 0
        for match in self._matches(text):
            pieces += [text[position : match.start()], self._expand(match, template)]
            position = match.end()
        return "".join([*pieces, text[position:]]), len(pieces) // 2

    def _matches(self, text: str) -> Iterator["regex.Match[str]"]:
        try:
            yield from self._compile().finditer(text, concurrent=True, timeout=_SECONDS)
        except (TimeoutError, MemoryError) as error:
            raise MaxwellError("The pattern takes too long.", "Make it more specific.") from error

    def _compile(self) -> "regex.Pattern[str]":
        import regex

        pattern = self.pattern if self.is_regex else regex.escape(self.pattern)
        repeats = [(of_group, max(int(count), 1)) for of_group, count in _REPEAT.findall(pattern)]
        innermost = max((count for of_group, count in repeats if not of_group), default=1)
        if innermost * math.prod(count for of_group, count in repeats if of_group) > _MOST_REPEATS:
            raise MaxwellError("The pattern repeats too often.", "Use smaller counts.")
        flags = regex.MULTILINE | (0 if self.match_case else regex.IGNORECASE)
        try:
            # Alone first, so that an error's position is in the user's own pattern.
            plain = regex.compile(pattern, flags, cache_pattern=False)
            edge = r"(?:(?<!\w)|(?!\w))"
            whole = f"{edge}(?:{pattern}){edge}"
            return regex.compile(whole, flags, cache_pattern=False) if self.whole_word else plain
        except (regex.error, RecursionError, ValueError) as error:
            raise MaxwellError(f"The pattern is not valid: {error}.") from error

    def _expand(self, match: "regex.Match[str]", template: str) -> str:
        def value(reference: re.Match[str]) -> str:
            short = reference[1] or reference[4]
            if short in _LITERALS:
                return _LITERALS[short]
            name = "0" if short == "&" else short or reference[2] or reference[3]
            try:
                return match[int(name) if name.isdecimal() else name] or ""
            except IndexError as error:
                raise MaxwellError(f"The pattern has no group {name}.") from error

        return _REFERENCE.sub(value, template) if self.is_regex else template
