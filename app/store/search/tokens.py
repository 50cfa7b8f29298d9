"""Cuts text into what a search compares. Messages and queries are cut the same way."""

import unicodedata
from collections.abc import Iterator, Sequence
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


def tokens(text: str) -> list[Token]:
    """The text must be `composed`."""
    found: list[Token] = []
    last = None
    for match in _patterns()[0].finditer(text):
        (start, end), written, is_word = match.span(), match.group(), match.lastgroup != "symbol"
        if last and last.end < start and not (is_word and last.is_word) and _is_gap(text[last.end : start]):
            found.append(Token(SPACE, False, last.end, start))
        found.append(
            last := Token(written.lower() if written.isascii() else _fold(written), is_word, start, end)
        )
    return found


def _is_gap(between: str) -> bool:
    return between == SPACE or bool(_patterns()[1].sub("", between))


def _fold(written: str) -> str:
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", written).casefold()).casefold()
    return composed(_patterns()[1].sub("", folded)).translate(_ALIKE)


class Term(NamedTuple):
    """Tokens that must follow one another."""

    texts: tuple[str, ...]
    loose: bool
    """It is words with spaces between them, and punctuation may stand there too."""
    prefix: bool
    """The last word may go on."""

    @classmethod
    def of(cls, text: str, prefix: bool = False) -> "Term":
        cut = tokens(composed(text))
        spaced = all(one.end < two.start for one, two in pairwise(cut))
        loose = spaced and all(token.is_word for token in cut)
        return cls(tuple(token.text for token in cut), loose, prefix and bool(cut) and cut[-1].is_word)

    def places(self, among: Sequence[Token]) -> Iterator[tuple[int, int]]:
        """The start and end of each match."""
        if self.loose:
            among = [token for token in among if token.is_word]
        *leading, final = self.texts
        for at in range(len(leading), len(among)):
            text, first = among[at].text, at - len(leading)
            ends = text.startswith(final) if self.prefix else text == final
            if ends and [token.text for token in among[first:at]] == leading:
                yield among[first].start, among[at].end
