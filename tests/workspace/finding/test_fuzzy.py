import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.workspace.finding.fuzzy import matched_positions, rank

NAMES = [
    "docs/window.md",
    "app/window/state.py",
    "app/ui/window.py",
    "app/ui/MainWindow.py",
    "app/win_row.py",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("window.py", "app/ui/window.py"),
        ("mw", "app/ui/MainWindow.py"),
        ("WINDOW docs", "docs/window.md"),
        ("ui\\window", "app/ui/window.py"),
        ("wr", "app/win_row.py"),
    ],
)
def test_the_name_that_was_meant_comes_first(query, best):
    assert rank(query, NAMES, 1) == [best]


def test_with_nothing_typed_the_order_stays():
    assert rank(" ", NAMES, 2) == NAMES[:2]


@given(st.text("ab/.^]-é", min_size=1, max_size=4), st.text("abAB/.^]-éÉ", max_size=12))
def test_a_name_is_found_exactly_when_it_holds_the_letters_in_order(query, name):
    letters = iter(name.lower())
    holds = all(letter in letters for letter in query)
    assert bool(rank(query, [name], 1)) == holds
    assert "".join(name[at] for at in sorted(matched_positions(query, name))).lower() == (
        query if holds else ""
    )
