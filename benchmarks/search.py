"""Search in the history, beside a scan that gives the same answers.

python benchmarks/search.py [--messages N] [--rounds N]

Both sides return the total and the newest page with excerpts. The scan reads the same database, takes only the text
out of each row, and tries a regular expression only where a plain substring test has passed.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import apsw

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from app.protocol.messages import AssistantMessage, Entry, UserMessage
from app.store.database import Database
from app.store.log import ConversationLog, ConversationRef, workspace_key
from app.store.search.excerpts import excerpt
from app.store.search.history import search
from app.store.search.index import SAID
from app.store.search.query import parse, wanted

PAGE = 30
MESSAGES_IN_A_CONVERSATION = 50
FOLDERS = [Path(f"/projects/{number}") for number in range(5)]
# Words by their rank in frequency. The other 30,000 are made of syllables.
PLANTED = dict(enumerate(["the", "of", "to", "and", "in", "is", "it", "that"]))
PLANTED |= {60: "test", 90: "cache", 150: "parser", 151: "parsing", 200: "memory", 260: "leak", 300: "C"}
PLANTED |= {400: "C++", 450: "C#", 500: "foo()", 520: "foo", 700: "--jinja", 720: "jinja", 900: "a.b_c"}
PLANTED |= {950: "数据库很快", 1100: "Straße", 20_000: "zeppelin"}
Test = Callable[[str], object]


def has(literal: str, pattern: str = "") -> Test:
    """For folded text. A pattern that begins with its literal lets `re` leap to each place."""
    exact = re.escape(literal)
    find = re.compile(pattern or rf"{exact}(?<!\w{exact})(?!\w)").search
    return lambda text: literal in text and find(text)


the, test, cache, parser, memory, leak = map(has, ["the", "test", "cache", "parser", "memory", "leak"])
QUERIES: list[tuple[str, str, Test]] = [
    ("absent word", "quux", has("quux")),
    ("rare word", "zeppelin", has("zeppelin")),
    ("word", "parser", parser),
    ("commonest word", "the", the),
    ("two words", "memory leak", lambda text: memory(text) and leak(text)),
    ("phrase", '"the parser"', has("parser", r"the(?<!\wthe)\W+parser\b")),
    ("commonest phrase", '"of the"', has("of", r"of(?<!\wof)\W+the\b")),
    ("boolean", "(cache OR parser) -test", lambda text: (cache(text) or parser(text)) and not test(text)),
    ("only negative", "-cache", lambda text: not cache(text)),
    ("prefix", "pars*", has("pars", r"pars(?<!\wpars)")),
    ("one-letter prefix", "t*", has("t", r"t(?<!\wt)")),
    ("C++", "C++", has("c++")),
    ("call", "foo()", has("foo()")),
    ("option", "--jinja", has("--jinja")),
    ("dotted name", "a.b_c", has("a.b_c")),
    ("Chinese", "数据", lambda text: "数据" in text),
    ("folded case", "STRASSE", has("strasse")),
    ("word, one folder", "test", test),
]


async def plant(database: Database, count: int) -> None:
    """Zipf's law for the words, short questions and longer answers."""
    chance = random.Random(0)
    syllables = [first + vowel for first in "bcdfghklmnprstvw" for vowel in "aeiou"]
    words = [
        PLANTED.get(rank) or "".join(chance.choices(syllables, k=chance.randint(2, 4)))
        for rank in range(30_000)
    ]
    weights = list(itertools.accumulate(1 / (rank + 1) for rank in range(len(words))))

    def text(usual_words: int) -> str:
        chosen = chance.choices(words, cum_weights=weights, k=1 + int(chance.expovariate(1 / usual_words)))
        gaps = chance.choices([" ", ", ", ". ", ".\n\n", ": "], [85, 7, 5, 2, 1], k=len(chosen))
        return "".join(word + gap for word, gap in zip(chosen, gaps, strict=True)).capitalize()

    for start in range(0, count, MESSAGES_IN_A_CONVERSATION):
        entries: list[Entry] = [
            AssistantMessage(text=text(120)) if number % 2 else UserMessage(text=text(25))
            for number in range(start, min(start + MESSAGES_IN_A_CONVERSATION, count))
        ]
        await ConversationLog(database).append(ConversationRef.of(chance.choice(FOLDERS)), entries)


async def indexed(database: Database, query: str, folder: Path | None) -> tuple[int, list[str]]:
    page, total = await search(database, parse(query), folder, limit=PAGE)
    return total, [hit.excerpt for hit in page]


async def scanned(
    database: Database, query: str, folder: Path | None, matches: Test
) -> tuple[int, list[str]]:
    def scan(db: apsw.Connection) -> tuple[int, list[str]]:
        within = "WHERE +conversation IN (SELECT id FROM conversations WHERE workspace = ?)" if folder else ""
        rows = db.execute(
            f"SELECT {SAID} FROM entries {within} ORDER BY id DESC",
            (workspace_key(folder),) if folder else (),
        )
        found = (text for (text,) in rows if text and matches(text.casefold()))
        page, terms = list(itertools.islice(found, PAGE)), list(wanted(parse(query)))
        return len(page) + sum(1 for _ in found), [excerpt(text, terms).text for text in page]

    return await database.read(scan)


async def timed(work: Callable[[], Awaitable[object]], rounds: int) -> tuple[float, object]:
    """The median in milliseconds, and the answer."""
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        answer = await work()
        times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times), answer


async def measure(database: Database, folder: Path, messages: int, rounds: int) -> dict[str, object]:
    await plant(database, messages)
    build_ms, _ = await timed(database.index.update, 1)
    await database.scrub()
    sizes = {path.name: path.stat().st_size / 1e6 for path in folder.glob("*.db")}
    print(f"{f'{messages:,} messages':20}{'query':26}{'hits':>8}{'index ms':>10}{'scan ms':>10}{'times':>8}")
    speedups, slowest = {}, 0.0
    for kind, query, matches in QUERIES:
        scope = FOLDERS[0] if "folder" in kind else None
        index_ms, answer = await timed(partial(indexed, database, query, scope), 3 * rounds)
        scan_ms, expected = await timed(partial(scanned, database, query, scope, matches), rounds)
        if answer != expected:
            sys.exit(f"The index and the scan disagree on {query}.")
        speedups[kind], slowest = scan_ms / index_ms, max(slowest, index_ms)
        print(f"{kind:20}{query:26}{answer[0]:8,}{index_ms:10.1f}{scan_ms:10.1f}{speedups[kind]:8.1f}")
    log = ConversationLog(database)
    doomed = (await log.conversations((await log.workspaces())[-1]))[-1].id
    delete_ms, _ = await timed(partial(log.delete, doomed), 1)
    worst = min(speedups, key=speedups.__getitem__)
    print(f"The worst is {worst}, at {speedups[worst]:.1f} times.")
    return {
        "messages": messages,
        "speedup": round(statistics.median(speedups.values()), 1),
        "worst_speedup": round(speedups[worst], 1),
        "worst_query": worst,
        "slowest_ms": round(slowest, 1),
        "build_seconds": round(build_ms / 1000, 1),
        "delete_ms": round(delete_ms),
        "database_mb": round(sizes["maxwell.db"]),
        "index_mb": round(sizes["maxwell-search.db"]),
    }


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.messages < 1 or arguments.rounds < 1:
        parser.error("it needs at least one message and one round")
    with tempfile.TemporaryDirectory() as scratch:
        database = Database(Path(scratch) / "maxwell.db")
        try:
            print(json.dumps(await measure(database, Path(scratch), arguments.messages, arguments.rounds)))
        finally:
            await database.close()


if __name__ == "__main__":
    asyncio.run(main())
