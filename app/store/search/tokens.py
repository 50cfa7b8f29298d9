"""Cuts text into what a search compares. Messages and queries are cut the same way."""

import unicodedata
from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from regex import Pattern

SPACE = " "

# Scripts that put no spaces between words, and Korean, which joins particles to them.
_UNSPACED = r"[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}\p{scx=Bopo}\p{lb=SA}]&&[\w--\p{sc=Zinh}]]"
_BLANK = r"[\s\p{DI}\p{Cc}\p{Cs}]"
_TOKEN = rf"""
    (?P<word>
        [A-Za-z] (?: \+\+ | \#(?!\w) )
        | [\w--\p{{M}}--{_BLANK}--{_UNSPACED}] [[\w\p{{DI}}]--\u200b--{_UNSPACED}]*
    )
    | (?P<unspaced> [{_UNSPACED}--{_BLANK}] )
    | (?P<symbol> [^{_BLANK}] )
"""
# Turkish has an i with a dot and one without, in both cases. Whoever searches cannot be asked for the language.
_ALIKE = str.maketrans("\u0131\u2019", "i'")


class Token(NamedTuple):
    """A word, a symbol, one character of a script without spaces, or the space beside a symbol."""

    text: str
    """With case and form folded."""
    is_word: bool
    start: int
    end: int


@cache
def _patterns() -> "tuple[Pattern[str], Pattern[str]]":
    # Python's own `re` knows no scripts. This one is loaded late, to spare the window's start.
    import regex

    return regex.compile(_TOKEN, regex.V1 | regex.VERBOSE), regex.compile(r"\p{DI}|(?<=i)\u0307")


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def tokens(text: str, at: int = 0) -> Iterator[Token]:
    """The text must be `composed`."""
    last = None
    for match in _patterns()[0].finditer(text, at):
        (start, end), is_word = match.span(), match.lastgroup != "symbol"
        if last and last.end < start and not (is_word and last.is_word) and _is_gap(text[last.end : start]):
            yield Token(SPACE, False, last.end, start)
        yield (last := Token(fold(match.group()), is_word, start, end))


def _is_gap(between: str) -> bool:
    return between == SPACE or bool(_patterns()[1].sub("", between))


def fold(written: str) -> str:
    if written.isascii():
        return written.lower()
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", written).casefold()).casefold()
    return composed(_patterns()[1].sub("", folded)).translate(_ALIKE)


class Term(NamedTuple):
    """Tokens that must follow one another."""

    texts: tuple[str, ...]
    loose: bool
    """It is words with spaces between them, and punctuation may stand there too."""
    prefix: bool
    """The last word may go on."""
    opening: str
    """What every match starts with, once folded. It holds no space."""

    @classmethod
    def of(cls, text: str, prefix: bool = False) -> "Term":
        cut = list(tokens(composed(text)))
        spaced = all(one.end < two.start for one, two in pairwise(cut))
        loose = spaced and all(token.is_word for token in cut)
        texts = tuple(token.text for token in cut)
        breaks = (
            at
            for at, (one, two) in enumerate(pairwise(cut), 1)
            if two.text == SPACE or (one.is_word and two.is_word)
        )
        return cls(
            texts, loose, prefix and bool(cut) and cut[-1].is_word, "".join(texts[: next(breaks, None)])
        )

    def places(self, text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
        """Where each match starts and ends, of those that start in this stretch."""
        *leading, final = self.texts
        seen: deque[Token] = deque(maxlen=len(self.texts))
        for token in tokens(text, start):
            if token.is_word or not self.loose:
                seen.append(token)
                if seen[0].start >= end:
                    return
                ends = token.text.startswith(final) if self.prefix else token.text == final
                if ends and [each.text for each in seen][:-1] == leading:
                    yield seen[0].start, token.end
