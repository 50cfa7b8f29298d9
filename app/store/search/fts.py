"""How messages and queries are put to SQLite's full-text engine, FTS5.

A message is three columns of ready-made tokens: all of them in order; each pair of neighbouring words, which makes
phrases quick and blind to punctuation; and tags. No sign that was typed reaches FTS5, so none can become its syntax.
FTS5 keeps no copy of the columns. To remove a message it must be given them again, so `cuts` has what they are made of.
"""

import hashlib
import string
from bisect import bisect_left
from collections.abc import Iterable
from itertools import compress, pairwise
from typing import NamedTuple

import apsw

from app.store.search.query import All, AnyOf, Not, Query
from app.store.search.tokens import Term, composed, tokens

TABLE = """
    CREATE VIRTUAL TABLE said USING fts5 (
        exact, pairs, tags, tokenize = "ascii tokenchars '_~@!'", content = '', columnsize = 0
    );
    CREATE TABLE cuts (entry INTEGER PRIMARY KEY, exact TEXT NOT NULL, are_words BLOB NOT NULL, folder TEXT NOT NULL);
    INSERT INTO said (said, rank) VALUES ('secure-delete', 1);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (said, instance);
"""

# Folding leaves no full-width form in a token, so those are free to stand for the signs.
_SAFE = {ord(sign): ord(sign) + 0xFEE0 for sign in string.punctuation} | {ord(" "): 0x3000}
_PAIRED, _BEGINS, _FOLDER, _EVERY = "_~@!"
# A short prefix stands for thousands of words. One tag for it is far quicker than reading all their lists.
_TAGGED_LENGTHS = (1, 2, 3)


def _safe(texts: Iterable[str]) -> list[str]:
    return [text if text.isalnum() else text.translate(_SAFE) for text in texts]


def _pairs(words: list[str]) -> str:
    return " ".join(f"{_PAIRED}{one}{_PAIRED}{two}" for one, two in pairwise(words))


def _folder_tag(workspace: str) -> str:
    return _FOLDER + hashlib.blake2b(workspace.encode(), digest_size=8).hexdigest()


class Cut(NamedTuple):
    """A message as tokens."""

    exact: str
    are_words: bytes
    """A byte for each token."""
    folder: str

    @classmethod
    def of(cls, text: str, workspace: str) -> "Cut":
        cut = list(tokens(composed(text)))
        exact = " ".join(_safe(token.text for token in cut))
        return cls(exact, bytes(token.is_word for token in cut), _folder_tag(workspace))

    def columns(self) -> tuple[str, str, str]:
        words = list(compress(self.exact.split(" "), self.are_words))
        beginnings = {_BEGINS + word[:length] for word in set(words) for length in _TAGGED_LENGTHS}
        return self.exact, _pairs(words), " ".join([_EVERY, self.folder, *sorted(beginnings)])


def expression(query: Query, workspace: str | None) -> str:
    scope = None if workspace is None else f'"{_folder_tag(workspace)}"'
    return _all_of([query], scope)


def _compiled(query: Query) -> str:
    if isinstance(query, Term):
        return _phrase(query)
    if isinstance(query, AnyOf):
        return f"({' OR '.join(map(_compiled, query.parts))})"
    return _all_of(query.parts if isinstance(query, All) else [query])


def _all_of(parts: Iterable[Query], scope: str | None = None) -> str:
    """FTS5 has no NOT by itself, only `these NOT those`."""
    needed, barred = [scope] if scope else [], []
    for part in parts:
        if isinstance(part, Not):
            barred.append(_compiled(part.part))
        else:
            needed.append(_compiled(part))
    every = f'"{_EVERY}"'
    kept = f"({' AND '.join(needed) or every})"
    return f"({kept} NOT ({' OR '.join(barred)}))" if barred else kept


def _phrase(term: Term) -> str:
    first, *rest = texts = _safe(term.texts)
    if term.prefix and not rest and len(first) in _TAGGED_LENGTHS:
        return f'"{_BEGINS}{first}"'
    phrase = _pairs(texts) if rest and term.loose else " ".join(texts)
    return f'"{phrase}"{"*" * term.prefix}'


def add(db: apsw.Connection, cuts: list[tuple[int, Cut]]) -> None:
    db.executemany("INSERT INTO cuts VALUES (?, ?, ?, ?)", [(entry, *cut) for entry, cut in cuts])
    rows = [(entry, *cut.columns()) for entry, cut in cuts]
    db.executemany("INSERT INTO said (rowid, exact, pairs, tags) VALUES (?, ?, ?, ?)", rows)


def remove(db: apsw.Connection, entries: list[int]) -> bool:
    """Take the entries out, leaving no trace of their words. False if none of them was there."""
    these = "DELETE FROM cuts WHERE entry IN (SELECT value FROM json_each(?)) RETURNING *"
    rows = sorted((entry, *Cut(*cut).columns()) for entry, *cut in db.execute(these, (str(entries),)))
    gone = sorted({token for row in rows for column in row[1:] for token in column.encode().split()})
    if gone:
        db.executemany(
            "INSERT INTO said (said, rowid, exact, pairs, tags) VALUES ('delete', ?, ?, ?, ?)", rows
        )
        db.execute("INSERT INTO said (said) VALUES ('flush')")
        _replace_page_keys(db, gone)
    return bool(gone)


def _replace_page_keys(db: apsw.Connection, gone: list[bytes]) -> None:
    """FTS5 files each page under the start of its first token, and a secure delete leaves some of those keys.

    The next token in use can take its place: that lies between the old key and whatever is first on the page now.
    """
    following = "SELECT CAST(term AS BLOB) FROM vocabulary WHERE term >= CAST(? AS TEXT) LIMIT 1"
    rename = "UPDATE said_idx SET term = ? WHERE segid = ? AND term = ?"
    for segment, key in list(db.execute("SELECT segid, term FROM said_idx WHERE length(term) > 1")):
        # The first byte names the index, of which there is only one.
        start = key[1:]
        if gone[bisect_left(gone, start) % len(gone)].startswith(start):
            token = db.execute(following, (start,)).get or b"\xff"
            if not token.startswith(start):
                db.execute(rename, (key[:1] + token, segment, key))
