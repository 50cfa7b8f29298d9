"""The part of a message that shows why it was found."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.store.search.tokens import Term, composed, tokens

Span = tuple[int, int]

_BEFORE = 30
_LENGTH = 180
# A long message is read a stretch at a time, and only as far as its first match.
_STRETCH = 1000


class Excerpt(NamedTuple):
    text: str
    """One line."""
    marks: tuple[Span, ...]
    """The matches in it, in order and apart, counted in characters."""


def excerpt(message: str, terms: Sequence[Term]) -> Excerpt:
    text = " ".join(composed(message).split())
    marks = _first_marks(text, terms)
    start = max(marks[0][0] - _BEFORE, 0) if marks else 0
    if start:
        start = text.find(" ", start - 1, marks[0][0]) + 1 or start
    end = max(start + _LENGTH, marks[0][1] if marks else 0)
    opening, closing = "…" * (start > 0), "…" * (end < len(text))
    shift = len(opening) - start
    shown = tuple((first + shift, min(last, end) + shift) for first, last in marks if first < end)
    return Excerpt(opening + text[start:end] + closing, shown)


def _first_marks(text: str, terms: Sequence[Term]) -> list[Span]:
    for start, stretch in _stretches(text) if terms else ():
        cut = tokens(stretch)
        places = sorted((start + first, start + last) for term in terms for first, last in term.places(cut))
        if places and (places[0][0] < start + _STRETCH or start + len(stretch) == len(text)):
            return _merged(places)
    return []


def _stretches(text: str) -> Iterator[tuple[int, str]]:
    """They overlap by half, and are cut at a space where there is one near."""

    def cut(at: int) -> int:
        return text.find(" ", at, at + 100) + 1 or at

    for at in range(0, len(text), _STRETCH):
        start = cut(at - 100) if at else 0
        yield start, text[start : cut(at + 2 * _STRETCH)]


def _merged(places: list[Span]) -> list[Span]:
    merged = places[:1]
    for first, last in places[1:]:
        if first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
