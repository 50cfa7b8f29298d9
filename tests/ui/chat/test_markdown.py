import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QDesktopServices, QGuiApplication, QTextCursor
from PySide6.QtTest import QTest

from app.ui.chat import markdown
from app.ui.chat.listing import Listing
from app.ui.chat.markdown import Code, GrowingText, Paragraph, Span, Table, parse
from app.ui.chat.markdown_view import MarkdownView
from app.ui.chat.prose import Prose
from tests.ui.desk import buttons, click, text_in, visible

LINES = [
    *(
        "",
        "",
        "",
        "words",
        "**bold** `code` 🙂",
        "# head",
        "---",
        "===",
        "> quote",
        ">",
        "    indented",
        "[a]: b",
    ),
    *("- item", "* other", "  - nested", "  more", "-", "1. one", "2. two", "1. again", "3) paren", "12"),
    *("```", "```py", "   ```", "~~~", "| a | b |", "|---|--:|", "a | b", "- | -", "<div>", "\r", "\ttab"),
]
DOCUMENTS = st.lists(st.sampled_from(LINES), max_size=14).map("\n".join)


@settings(max_examples=400)
@given(DOCUMENTS, st.integers(1, 9))
def test_streamed_text_parses_as_it_would_whole(text, step):
    growing = GrowingText()
    for end in range(0, len(text), step):
        growing.blocks(text[:end])
    assert growing.blocks(text) == parse(text)


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["| 1 | **2** |", "| 1 | **2** |", "x", "", "- a", "| a | b |\n|-|-|"]), max_size=9
    )
)
def test_a_streamed_table_is_the_same_at_every_step(theme, rows):
    text = "\n".join(["| a | b |", "|-|-|", *rows])
    growing, streamed, whole = GrowingText(), MarkdownView(theme), MarkdownView(theme)
    for end in (*range(0, len(text), 3), len(text)):
        assert growing.blocks(text[:end]) == parse(text[:end])
        streamed.set_text(text[:end])
    whole.set_text(text)
    drawn = [
        [each.toPlainText() for each in view.findChildren(Prose) if each.isVisibleTo(view)]
        for view in (streamed, whole)
    ]
    assert drawn[0] == drawn[1]


@settings(max_examples=40)
@given(DOCUMENTS, st.integers(3, 15))
def test_streamed_text_is_drawn_as_it_would_be_whole(theme, show, text, step):
    streamed, whole = show(MarkdownView(theme)), show(MarkdownView(theme))
    for end in range(0, len(text), step):
        streamed.set_text(text[:end])
    streamed.set_text(text)
    whole.set_text(text)
    assert text_in(streamed) == text_in(whole)
    streamed.hide()
    whole.hide()


@pytest.mark.parametrize("block", ["A paragraph.\n\n", "- an item\n", "```\ncode\n```\n"])
def test_finished_blocks_are_not_parsed_again(block, monkeypatch):
    growing, parser, parsed = GrowingText(), markdown._parser(), []
    growing.blocks(block * 200)
    original = parser.parse
    monkeypatch.setattr(parser, "parse", lambda text: parsed.append(text) or original(text))
    assert len(growing.blocks(block * 201)) == 201
    assert 0 < max(map(len, parsed)) <= 4 * len(block)


def test_lists_tables_and_code_inside_a_list():
    assert parse("3. a\n   ```sh\n   ls\n   ```\n3. **b**\n\n|x|y|\n|-|-:|\n|1|`2`|") == [
        Paragraph((Span("a"),), depth=1, marker="3."),
        Code("ls", "sh", 1),
        Paragraph((Span("b", bold=True),), depth=1, marker="4."),
        Table((((Span("x"),), (Span("y"),)), ((Span("1"),), (Span("2", code=True),))), ("left", "right"), 0),
    ]


def test_html_stays_text_and_an_image_is_only_named(theme, show, tmp_path):
    html = f'<img src="{tmp_path}/a.png"> <b>bold</b> <a href="https://example.com">x</a>'
    view = show(MarkdownView(theme))
    view.set_text(f"{html} ![a chart]({tmp_path}/a.png)")
    (prose,) = visible(view, Prose)
    assert prose.toPlainText() == f"{html} [image: a chart]"
    assert not [style for style in prose.document().allFormats() if style.isImageFormat()]
    assert not [style for style in prose.document().allFormats() if style.toCharFormat().isAnchor()]


@pytest.mark.parametrize(
    ("address", "opens"),
    [
        ("https://example.com/a", True),
        ("http://example.com/a", True),
        ("ssh://example.com", False),
        ("mailto:a@example.com", False),
        ("//example.com", False),
        ("notes.txt", False),
    ],
)
def test_only_a_click_on_a_web_link_opens_it(theme, show, monkeypatch, address, opens):
    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url.toString()))
    view = show(MarkdownView(theme))
    view.set_text(f"[follow this]({address})")
    (prose,) = visible(view, Prose)
    QTest.mouseClick(prose.viewport(), Qt.MouseButton.RightButton, pos=QPoint(20, 8))
    assert urls == []
    QTest.mouseClick(prose.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 8))
    assert urls == [address] * opens


def test_a_table_too_wide_for_the_column_scrolls_sideways_from_its_start(theme, show, qtbot):
    view = show(MarkdownView(theme))
    view.set_text("|" + "heading|" * 30 + "\n|" + "-|" * 30)
    (prose,) = visible(view, Prose)
    qtbot.waitUntil(prose.horizontalScrollBar().isVisible)
    assert prose.horizontalScrollBar().value() == 0
    assert prose.viewport().height() >= prose.document().size().height()


def test_a_selection_survives_further_text(theme, show):
    view = show(MarkdownView(theme))
    view.set_text("First words.\n\nSec")
    (prose,) = visible(view, Prose)
    cursor = prose.textCursor()
    cursor.setPosition(0)
    cursor.setPosition(5, QTextCursor.MoveMode.KeepAnchor)
    prose.setTextCursor(cursor)
    view.set_text("First words.\n\nSecond.\n\nThird.")
    assert prose.textCursor().selectedText() == "First"


def test_code_is_coloured_and_copied_exactly(theme, show, qtbot):
    code = 'x = "🙂"; import os\n\n\tpass'
    view = show(MarkdownView(theme))
    view.set_text(f"```python\n{code}\n```")
    (listing,) = visible(view, Listing)
    ranges = listing.document().firstBlock().layout().formats
    qtbot.waitUntil(lambda: bool(ranges()))
    coloured = {(each.start, each.length): each.format.foreground().color().name() for each in ranges()}
    assert coloured[10, len("import")] == theme.colours.keyword
    click(*buttons(view, "Copy code"))
    assert QGuiApplication.clipboard().text() == code
