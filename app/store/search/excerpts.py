"""The part of a message that shows why it was found."""

from collections.abc import Iterator, Sequence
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
    # Folding can make spaces, but no line breaks.
    runs = list(zip(text.split(" "), fold(text.replace(" ", "\n")).split("\n"), strict=True))
    places: list[Span] = []
    horizon = len(text)
    for term in terms:
        for place in _places(term, text, runs):
            if place[0] > horizon:
                break
            places.append(place)
            horizon = min(horizon, place[0] + _LENGTH)
    return sorted(places)


def _places(term: Term, text: str, runs: list[tuple[str, str]]) -> Iterator[Span]:
    """Cutting text into tokens is slow, so it is done only from each run without spaces that may start a match."""
    start, wanted = 0, term.opening
    for run, folded_run in runs:
        if wanted in folded_run:
            yield from term.places(text, start, start + len(run))
        start += len(run) + 1


def _merged(places: list[Span]) -> list[Span]:
    merged = places[:1]
    for first, last in places[1:]:
        if first <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
