"""How messages and queries are put to SQLite's full-text engine, FTS5.

A message is three columns of ready-made tokens: all of them, its words alone, and tags. No token holds a character
that FTS5 gives a meaning to, so what was typed can never become its syntax.
"""

import hashlib
import string
from collections.abc import Iterable

import apsw

from app.store.search.query import All, AnyOf, Not, Query
from app.store.search.tokens import Term, composed, tokens

TABLE = """
    CREATE VIRTUAL TABLE said USING fts5 (exact, words, tags, tokenize = ascii, columnsize = 0);
    INSERT INTO said (said, rank) VALUES ('secure-delete', 1);
    CREATE VIRTUAL TABLE vocabulary USING fts5vocab (said, instance);
"""

# Folding leaves no full-width form in a token, so those are free to stand for the signs, and to mark tags.
_SAFE = {ord(sign): ord(sign) + 0xFEE0 for sign in string.punctuation} | {ord(" "): 0x3000}
_EVERY, _BEGINS, _FOLDER = "\uff25", "\uff22", "\uff26"
# A short prefix stands for thousands of words. One tag for it is far quicker than reading all their lists.
_TAGGED_LENGTHS = (1, 2, 3)


def _written(texts: Iterable[str]) -> str:
    return "\n".join(texts).translate(_SAFE)


def _folder_tag(workspace: str) -> str:
    return _FOLDER + hashlib.blake2b(workspace.encode(), digest_size=8).hexdigest()


def columns(text: str, workspace: str) -> tuple[str, str, str]:
    cut = tokens(composed(text))
    words = [token.text for token in cut if token.is_word]
    beginnings = {word[:length] for word in set(words) for length in _TAGGED_LENGTHS}
    tags = [_EVERY, _folder_tag(workspace), *(_BEGINS + each for each in beginnings)]
    return _written(token.text for token in cut), _written(words), _written(tags)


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
    first, *rest = term.texts
    if term.prefix and not rest and len(first) in _TAGGED_LENGTHS:
        return f'"{_BEGINS}{_written([first])}"'
    # Words that are neighbours among all tokens are neighbours among the words too.
    column = "exact: " if rest and not term.loose else ""
    return f'{column}"{_written(term.texts)}"{"*" * term.prefix}'


def forget_page_keys(db: apsw.Connection) -> None:
    """Finish a secure delete.

    FTS5 files each page under the start of its first word, and keeps that key when the word goes. Such a key is
    replaced by the next word in use, which lies between the old key and whatever is first on the page now.
    """
    following = "SELECT CAST(term AS BLOB) FROM vocabulary WHERE term >= CAST(? AS TEXT) LIMIT 1"
    for segment, key in db.execute("SELECT segid, term FROM said_idx WHERE length(term) > 1").fetchall():
        assert isinstance(key, bytes)
        # The first byte names the index, of which there is only one.
        word = db.execute(following, (key[1:],)).get or b"\xff"
        if not word.startswith(key[1:]):
            db.execute(
                "UPDATE said_idx SET term = ? WHERE segid = ? AND term = ?", (key[:1] + word, segment, key)
            )
