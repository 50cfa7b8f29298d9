import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.store.search.query import MOST_CHARACTERS, MOST_NESTING, All, AnyOf, Not, QueryError, parse
from app.store.search.tokens import Term


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("a b", "a AND b"),
        ("a b OR c", "(a AND b) OR c"),
        ("a|b || c", "a OR b OR c"),
        ("a -b", "a AND NOT b"),
        ("+a +b", "a b"),
        ("a OR b +c", "(a OR b) AND c"),
        ("a -c OR b", "(a OR b) AND NOT c"),
        ("a OR -b", "a OR (NOT b)"),
        ("a OR b NOT c", "a OR (b AND NOT c)"),
        ("NOT(a)AND(b)", "NOT a AND b"),
        ('-"a b" -(c)', 'NOT "a b" NOT c'),
        ("--jinja", '"--jinja"'),
        ("---jinja", 'NOT "--jinja"'),
        ("(foo() OR max(a, b))", '"foo()" OR "max(a, b)"'),
        ("foo( -> ++i += *args", '"foo(" "->" "++i" "+=" "*args"'),
        ("and ORDER NOTE", '"and" "order" "note"'),
        ("\u201ca b\u201d", '"a b"'),
    ],
)
def test_two_ways_to_ask_the_same(short, long):
    assert parse(short) == parse(long)


@pytest.mark.parametrize(
    ("text", "place", "cause", "unfinished"),
    [
        ('a "b c', "  ^^^^", "never closed", True),
        ("a (b OR c", "  ^", "never closed", True),
        ("a (", "  ^", "never closed", True),
        ("a AND", "  ^^^", "term after", True),
        ("a -", "  ^", "term after", True),
        ("NOT", "^^^", "term after", True),
        ("a OR OR b", "  ^^", "term after", False),
        ("(a |) b", "   ^", "term after", False),
        ("AND a", "^^^", "term before", False),
        ("a (OR b)", "   ^^", "term before", False),
        ("a b) c", "   ^", "closes nothing", False),
        (") a", "^", "closes nothing", False),
        ("a ( ) b", "  ^^^", "empty", False),
        ('a "" b', "  ^^", "nothing to look for", False),
        ("a * b", "  ^", "start of a word", False),
        ("a - b", "  ^", "must touch", False),
        ("(" * 200, " " * MOST_NESTING + "^", "nested", False),
        ("a" * (MOST_CHARACTERS + 2), " " * MOST_CHARACTERS + "^^", "over 500", False),
        ("", "", "empty", True),
    ],
)
def test_a_fault_is_pointed_at(text, place, cause, unfinished):
    with pytest.raises(QueryError, match=cause) as raised:
        parse(text)
    fault = raised.value
    assert (" " * fault.start + "^" * (fault.end - fault.start), fault.unfinished) == (place, unfinished)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'()"|+-* a\0\ud800', "AND", "OR", "NOT"]) | st.characters()).map("".join))
def test_any_text_is_a_query_or_has_its_fault_within_it(text):
    try:
        assert isinstance(parse(text), Term | Not | All | AnyOf)
    except QueryError as fault:
        assert text[fault.start : fault.end].strip() or not text.strip()


def combined(parts):
    def joined(kind, word):
        return st.lists(parts, min_size=2, max_size=3).map(
            lambda each: (f"({word.join(text for text, _ in each)})", kind(tuple(query for _, query in each)))
        )

    negated = parts.map(lambda part: (f"NOT {part[0]}", Not(part[1])))
    return negated | joined(All, " ") | joined(All, " AND ") | joined(AnyOf, " OR ") | joined(AnyOf, "|")


WORDS = st.sampled_from(["a", "C++", "foo()", "--jinja", "a.b_c", "中文"]).map(
    lambda word: (word, Term.of(word))
)


@given(st.recursive(WORDS, combined, max_leaves=8))
def test_a_query_written_out_reads_back_the_same(written):
    text, query = written
    assert parse(text) == query
