import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.ui.chat.markdown import Span
from app.ui.chat.places import place_of, with_places


@pytest.mark.parametrize(
    ("span", "places"),
    [
        (
            Span("See app/a.py:12, (b.c:3:4) and x.ts:5-9."),
            [("app/a.py", 12, 1), ("b.c", 3, 4), ("x.ts", 5, 1)],
        ),
        (Span(r"C:\src\a.py:7"), [(r"C:\src\a.py", 7, 1)]),
        (Span("app/a.py", code=True), [("app/a.py", 0, 1)]),
        (Span("os.path", code=True), []),
        (Span("example.com:8080 127.0.0.1:80 at 12.30:15 http://a.b/c.py:3"), []),
        (Span(r"\\host\share\a.py:1 //host/a.py:1"), []),
    ],
)
def test_places_are_told_from_what_looks_like_them(span, places):
    assert [place for _, place in with_places((span,)) if place] == places


@given(
    st.lists(st.sampled_from(["a", ".py", ":", "1", " ", "/", "-", "C:", "\\"])).map("".join), st.booleans()
)
def test_no_text_is_lost_and_a_link_leads_where_it_says(text, code):
    pieces = list(with_places((Span(text, code=code),)))
    assert "".join(span.text for span, _ in pieces) == text
    assert all(place == place_of(span.text) for span, place in pieces if place)
