import random
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.protocol.messages import AssistantMessage, Attachment, Setup, Summary, ToolMessage, UserMessage
from app.store.search.excerpts import excerpt
from app.store.search.history import search
from app.store.search.query import MOST_NESTING, QueryError, parse, wanted
from tests.support.history import HERE, found, say


def decomposed(text):
    return unicodedata.normalize("NFD", text)


CASES = [
    ("C++", ["I like c++.", "C++17"], ["plain C", "C#", "C + +", "abc++"]),
    ("C", ["in C.", "(c)"], ["C++", "C#", "abc"]),
    ("c#", ["C#, then"], ["C", "C++"]),
    ("foo()", ["call `foo()`", "x.foo();"], ["foo", "foo(1)", "myfoo()", "foo ()"]),
    ("--jinja", ["pass --jinja."], ["jinja", "-jinja", "so -- jinja", "--jinja2"]),
    ("a.b_c", ["x = a.b_c()"], ["a b c", "a. b_c", "a.b_cd", "a.b.c", "a.b_c_d"]),
    ("cat", ["Cat!", "**cat**", "a-cat"], ["concatenate", "cats", "cat_food"]),
    ("c*", ["cat", "C++"], ["scat"]),
    ("conc*", ["Concatenate", "conc"], ["con", "reconcile"]),
    ('"the foo call"', ["The `foo`\ncall"], ["the call foo", "the foo calls"]),
    ('"the foo ca"*', ["the foo calls"], ["the fool calls"]),
    ('"x = 1"', ["x  =\t1"], ["x: 1", "x = 12"]),
    ("STRASSE", ["Straße"], ["strase"]),
    ("οδος", ["ΟΔΟΣ", "οδοσ"], ["οδοι"]),
    ("istanbul", ["İSTANBUL", decomposed("İstanbul")], ["istanbullu"]),
    ("ISPARTA", ["\u0131sparta"], ["sparta"]),
    ("ПРИВЕТ", ["привет"], ["приветствие"]),
    (decomposed("café"), ["CAFÉ", decomposed("Café")], ["cafe"]),
    ("don't", ["Don\u2019t"], ["don t"]),
    ("किताब", ["यह किताब है"], ["किताबें"]),
    ("库", ["数据库很快"], ["数据"]),
    ("数据", ["用数据库"], ["据数", "数。据"]),
    ("python", ["我用Python写", "❤\ufe0fpython"], ["我用Pythonic写"]),
    ("データ", ["このデータベース", decomposed("データ")], ["テータ"]),
    ("서울", ["서울에서", decomposed("서울")], ["서운"]),
    ("ภาษา", ["ฉันเรียนภาษาไทย"], ["ภาพ"]),
    ("ก", ["กินข้าว"], ["ข้าว"]),
    ("🙂", ["ok🙂"], ["ok🙃"]),
    ("-cat", ["dog", "…"], ["cat dog"]),
    ("NOT (a OR b)", ["c"], ["a", "b c"]),
    ("NOT NOT a", ["a"], ["b"]),
    ("exact:a", ["exact:a"], ["a"]),
    ("NEAR(a b)", ["near(a b)"], ["a b"]),
    ("';DROP", ["x';drop"], ["drop"]),
    ("after", ["before\0after"], ["before"]),
]


@pytest.mark.parametrize(("query", "matching", "others"), CASES)
async def test_what_a_query_finds(database, query, matching, others):
    await say(database, *matching, *others)
    page, _ = await search(database, parse(query), limit=50)
    assert [hit.message for hit in page] == list(range(len(matching), 0, -1))
    assert all(bool(hit.marks) == any(wanted(parse(query))) for hit in page)


async def test_only_what_the_two_said_is_searched(database):
    await say(
        database,
        Setup(system="needle"),
        UserMessage(text="asked needle", attachments=(Attachment(kind="file", name="a", text="hidden"),)),
        AssistantMessage(text="answered needle", reasoning="hidden"),
        AssistantMessage(reasoning="needle"),
        ToolMessage(call_id="1", name="read", ok=True, text="needle"),
        UserMessage(text="needle", automatic=True),
        Summary(text="needle", kept=0),
    )
    assert await found(database, "needle") == ["asked needle", "answered needle"]
    assert await found(database, "-hidden") == ["asked needle", "answered needle"]


async def test_pages_have_the_total_and_a_folder_narrows_it(database):
    await say(database, *(f"note {number}" for number in range(7)))
    await say(database, "note elsewhere", workspace=Path("/other"))
    page, total = await search(database, parse("note"), HERE, limit=3, offset=3)
    assert ([hit.excerpt for hit in page], total) == (["note 3", "note 2", "note 1"], 7)
    assert await search(database, parse("note"), limit=3, offset=50) == ([], 8)
    assert await found(database, "-nothing", Path("/other")) == ["note elsewhere"]


@pytest.mark.parametrize("filler", ["unneedled words ", "文字", "\n\n🙂 "])
@given(st.integers(0, 3000))
@settings(max_examples=25)
def test_an_excerpt_is_short_and_marks_the_match_wherever_it_is(filler, before):
    text, marks = excerpt(
        f"{filler * before} The Needle, {filler * 300}", list(wanted(parse('"the needle"')))
    )
    assert [text[start:end] for start, end in marks] == ["The Needle"]
    assert len(text) < 200


VOCABULARY = [
    "cat",
    "cats",
    "Dog",
    "do",
    "dogma",
    "C",
    "C++",
    "C#",
    "foo",
    "foo()",
    "--foo",
    "a.b_c",
    "b_c",
    "猫",
    "猫咪",
]


def holds(term, text):
    """The rules again, as one regular expression on the plain text."""
    body = re.escape(term.strip('"*'))
    if re.fullmatch(r'"\w+ \w+"', term, re.ASCII):
        body = body.replace(r"\ ", r"[^\w+#]+")
    before = "(?<![a-z_])" if re.match('"?[A-Za-z]', term) else ""
    after = "(?![a-z_+#])" if re.search('[A-Za-z]"?$', term) else ""
    return bool(re.search(before + body + after, text, re.IGNORECASE))


def random_query(chance, depth):
    """Its text, and a function that says whether a message matches."""
    kind = chance.choice(["term", "not", "and", "or"]) if depth else "term"
    if kind == "term":
        term = chance.choice(
            [*VOCABULARY, "do*", "c*", "dogm*", '"cat dog"', '"foo cats"', '"cat, do"', "咪"]
        )
        return term, lambda text: holds(term, text)
    one, first = random_query(chance, depth - 1)
    if kind == "not":
        return chance.choice(["NOT {}", "(-({}))"]).format(one), lambda text: not first(text)
    two, second = random_query(chance, depth - 1)
    if kind == "and":
        return f"({one}{chance.choice([' ', ' AND '])}{two})", lambda text: first(text) and second(text)
    return f"({one} {chance.choice(['OR', '|'])} {two})", lambda text: first(text) or second(text)


async def test_the_index_agrees_with_a_plain_scan(database):
    chance = random.Random(7)
    texts = [
        "".join(word + chance.choice([" ", " ", ", ", ". "]) for word in chance.choices(VOCABULARY, k=5))
        for _ in range(200)
    ]
    await say(database, *texts)
    sizes = set()
    for _ in range(200):
        query, matches = random_query(chance, 3)
        entries, total = await database.index.find(parse(query), None, 1000, 0)
        assert entries[::-1] == [number for number, text in enumerate(texts, 1) if matches(text)], query
        sizes.add(total)
    assert len(sizes) > 50


async def test_no_query_that_parses_is_refused_by_sqlite(database):
    await say(database, "a")
    chance = random.Random(3)
    pieces = [*"\"'()|+-*^:{},;\\%_ a\0\ud800¨ﷺ", "AND", " NOT ", "NEAR", "exact:", "\uff25"]
    deepest = "NOT b a OR c (" * MOST_NESTING + "a" + ")" * MOST_NESTING
    texts = [
        deepest,
        "-b " * 160,
        "a|" * 249 + "a",
        *("".join(chance.choices(pieces, k=4)) for _ in range(400)),
    ]
    totals = []
    for text in texts:
        try:
            totals.append((await database.index.find(parse(text), str(HERE), 5, 0))[1])
        except QueryError:
            totals.append(None)
    assert totals[:3] == [1, 1, 1]
    assert totals.count(0) > 100
