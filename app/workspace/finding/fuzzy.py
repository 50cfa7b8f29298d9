"""Names ranked by how well a few typed letters pick them out, as for opening a file."""

import heapq
import re
from collections.abc import Iterable, Sequence

_LONGEST_QUERY = 100
_SEPARATORS = "/\\_-.: "


def rank(query: str, names: Iterable[str], limit: int) -> list[str]:
    """The best names that hold each word's letters in order, whatever the case. With no words, the first ones.

    Among equals the shorter name wins, and then the earlier. For many thousands of names, use a thread.
    """
    words = query[:_LONGEST_QUERY].lower().replace("\\", "/").split()
    if not words:
        return [name for _, name in zip(range(limit), names, strict=False)]
    # No step of these can go back on an earlier one, so a name is read once.
    patterns = [re.compile("".join(f"[^{re.escape(c)}]*+{re.escape(c)}" for c in word)) for word in words]
    fitting = (name for name in names if all(pattern.match(name.lower()) for pattern in patterns))
    return heapq.nsmallest(limit, fitting, key=lambda name: (-_total(words, name), len(name)))


def matched_positions(query: str, name: str) -> set[int]:
    """Which characters of the name to mark."""
    words = query[:_LONGEST_QUERY].lower().replace("\\", "/").split()
    return {position for word in words for position in _best(word, name)[1]}


def _total(words: Sequence[str], name: str) -> int:
    return sum(_best(word, name)[0] for word in words)


def _best(word: str, name: str) -> tuple[int, Sequence[int]]:
    """A whole word beats scattered letters, and a file's own name beats its folders."""
    lowered = name.lower()
    if len(lowered) != len(name):
        name = lowered
    own = lowered.rfind("/") + 1
    for start, bonus in ((own, 100), (0, 50)):
        if (at := lowered.find(word, start)) >= 0:
            whole = at == own and lowered[at + len(word) : at + len(word) + 1] in ("", ".")
            return 100 + bonus + 30 * _begins_word(name, at) + 30 * whole, range(at, at + len(word))
    for start, bonus in ((own, 40), (0, 0)):
        if positions := _scattered(word, name, lowered, start):
            good = sum(_begins_word(name, at) or at - 1 in positions for at in positions)
            return bonus + 100 * good // len(word), positions
    return 0, ()


def _scattered(word: str, name: str, lowered: str, start: int) -> list[int]:
    """Each letter takes the next place, or else the start of a word, as long as the rest can still follow."""
    latest: list[int] = []
    for letter in reversed(word):
        at = lowered.rfind(letter, start, latest[-1] if latest else len(lowered))
        if at < 0:
            return []
        latest.append(at)
    positions: list[int] = []
    for letter, last in zip(word, reversed(latest), strict=True):
        at = first = lowered.find(letter, start)
        while at >= 0 and not (_begins_word(name, at) or (positions and at == start)):
            at = lowered.find(letter, at + 1, last + 1)
        positions.append(first if at < 0 else at)
        start = positions[-1] + 1
    return positions


def _begins_word(name: str, at: int) -> bool:
    return at == 0 or name[at - 1] in _SEPARATORS or (name[at].isupper() and name[at - 1].islower())
