"""The part of a message that shows why it was found."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from app.store.search.tokens import Term, composed, fold

Span = tuple[int, int]

_BEFORE = 30
_LENGTH = 180


class Excerpt(NamedTuple):
    text: str
    """One line."""
    marks: tuple[Span, ...]
    """The matches in it, in order and apart, counted in characters."""


def excerpt(message: str, terms: Sequence[Term]) -> Excerpt:
    text = " ".join(composed(message).split())
    places = _first_places(text, terms)
    first, last = places[0] if places else (0, 0)
    if start := max(first - _BEFORE, 0):
        start = text.find(" ", start - 1, first) + 1 or start
    end = max(start + _LENGTH, last)
    opening, closing = "…" * (start > 0), "…" * (end < len(text))
    shift = len(opening) - start
    marks = tuple((left + shift, min(right, end) + shift) for left, right in _merged(places) if left < end)
    return Excerpt(opening + text[start:end] + closing, marks)


def _first_places(text: str, terms: Sequence[Term]) -> list[Span]:
    """The first match, and those near enough to show with it."""
    places: list[Span] = []
    horizon = len(text)
    for term in terms:
        for start, end in _runs_with(term.opening, text):
            if start > horizon:
                break
            for place in term.places(text, start, end):
                if place[0] > horizon:
                    break
                places.append(place)
                horizon = min(horizon, place[0] + _LENGTH)
    return sorted(places)


def _runs_with(opening: str, text: str) -> Iterator[Span]:
    """Cutting text into tokens is slow, so it is done only from the runs between spaces that may start a match."""
    if text.isascii():
        lowered, end = f"{text.lower()} ", 0
        while (found := lowered.find(opening, end)) >= 0:
            yield lowered.rfind(" ", 0, found) + 1, (end := lowered.index(" ", found))
        return
    # Folding can change lengths and make spaces, but it makes no line breaks.
    folded = fold(text.replace(" ", "\n")) + "\n"
    lengths = list(accumulate(map(len, text.split(" ")), initial=0))
    at = run = 0
    while (found := folded.find(opening, at)) >= 0:
        run += folded.count("\n", at, found)
        yield lengths[run] + run, lengths[run + 1] + run
        at = folded.index("\n", found)


def _merged(places: list[Span]) -> list[Span]:
    merged = places[:1]
    for first, last in places[1:]:
        if first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
