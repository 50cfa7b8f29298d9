import pytest
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.ui.editor import lines
from app.ui.editor.brackets import pair_at
from app.ui.editor.documents import Documents
from app.ui.editor.highlighter import Highlighter
from app.ui.editor.page import TextPage
from app.workspace.editing.encoding import decode
from tests.ui.desk import until

KEY, SHIFT, CONTROL = Qt.Key, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def owner(qapp):
    owner = QObject()
    yield owner
    owner.deleteLater()


@pytest.fixture
def view_of(owner, show, theme, tmp_path):
    """`|` is the cursor, and `^` the other end of the selection."""

    async def view_of(marked, name="a.py"):
        data = marked.replace("|", "").replace("^", "").encode(errors="surrogateescape")
        document = await Documents(owner).prepare(tmp_path / name, decode(data), "")
        view = show(TextPage(document, theme)).view
        position = max(marked.replace("^", "").find("|"), 0)
        view.select(marked.replace("|", "").find("^") if "^" in marked else position, position)
        return view

    return view_of


def marked(view):
    cursor, text = view.textCursor(), list(view.source.text())
    signs = {cursor.anchor(): "^", cursor.position(): "|"}
    for position in sorted(signs, reverse=True):
        text.insert(position, signs[position])
    return "".join(text)


@pytest.mark.parametrize(
    ("name", "before", "key", "after"),
    [
        ("a.py", "if a:|", KEY.Key_Return, "if a:\n    |"),
        ("a.py", "if a:\n  if b:|", KEY.Key_Return, "if a:\n  if b:\n    |"),
        ("a.py", "if a:\n\tif b:|", KEY.Key_Return, "if a:\n\tif b:\n\t\t|"),
        ("a.py", "if a:\n    return b|", KEY.Key_Return, "if a:\n    return b\n|"),
        ("a.py", "if a:\n    |", KEY.Key_Return, "if a:\n\n    |"),
        ("a.py", "# note:|", KEY.Key_Return, "# note:\n|"),
        ("a.py", "if a:\n|    b", KEY.Key_Return, "if a:\n\n|    b"),
        ("a.js", "f({|})", KEY.Key_Return, "f({\n    |\n})"),
        ("a.js", "  if (a) {\n    b\n    |", "}", "  if (a) {\n    b\n  }|"),
        ("a.py", "ab|", KEY.Key_Tab, "ab  |"),
        ("Makefile", "all:\n|", KEY.Key_Tab, "all:\n\t|"),
        ("a.py", "^a\n\nb\n|c", KEY.Key_Tab, "^    a\n\n    b\n|c"),
        ("a.py", "if a:\n    ^b\n      c|", KEY.Key_Backtab, "if a:\n^b\n    c|"),
        ("a.py", "if a:\n    b\n        |c", KEY.Key_Backspace, "if a:\n    b\n    |c"),
        ("a.py", "    ab|", KEY.Key_Home, "    |ab"),
        ("a.py", "    |ab", KEY.Key_Home, "|    ab"),
    ],
)
async def test_keys(view_of, name, before, key, after):
    view = await view_of(before, name)
    QTest.keyClick(view, key)
    assert marked(view) == after


@pytest.mark.parametrize(
    ("name", "before", "typed", "after"),
    [
        ("a.py", "|", "f(a[", "f(a[|])"),
        ("a.py", "|", "f(f'", "f(f'|')"),
        ("a.py", "|", "f([\b", "f(|)"),
        ("a.py", "f(|)", "\b", "f|)"),
        ("a.py", "f(g(|)", ")", "f(g()|)"),
        ("a.py", "|a", "(", "(|a"),
        ("a.py", "# |", "it's", "# it's|"),
        ("a.py", "^a + b|", "(", "(^a + b|)"),
        ("a.py", "^'|a'", '"', "\"|a'"),
        ("a.rs", "|", "&'", "&'|"),
        ("a.txt", "|", "(", "(|"),
        ("a.js", "|", "if (a) {\nb\n}", "if (a) {\n    b\n}|"),
        ("a.py", "|", "f(\na, [b])", "f(\n    a, [b])|"),
    ],
)
async def test_brackets_and_quotes_close_themselves(view_of, name, before, typed, after):
    view = await view_of(before, name)
    for character in typed:
        QTest.keyClick(view, {"\n": KEY.Key_Return, "\b": KEY.Key_Backspace}.get(character, character))
    assert marked(view) == after


@pytest.mark.parametrize(
    "line",
    [
        """print(f"{a['b']} (it's)", {1: [2, ()]}, '', "\\"")""",
        '"""Max\'s (own) "text"."""',
        "a = b[c(d)](e)  # 1) isn't",
    ],
)
async def test_a_line_that_is_typed_in_full_comes_out_as_typed(view_of, line):
    view = await view_of("")
    QTest.keyClicks(view, line)
    assert marked(view) == f"{line}|"


@pytest.mark.parametrize(
    ("name", "before", "command", "after"),
    [
        ("a.py", "  ^a\n\n    b|", lines.toggle_comment, "  # ^a\n\n  #   b|"),
        ("a.py", "  # a|\n", lines.toggle_comment, "  a|\n"),
        ("a.py", "^# a\nb|", lines.toggle_comment, "^# # a\n# b|"),
        ("a.rs", "|", lines.toggle_comment, "// |"),
        ("a.html", "<p>|a", lines.toggle_comment, "<!-- <p>|a -->"),
        ("a.css", "/* a|b */", lines.toggle_comment, "a|b"),
        ("a.py", "a\nb|b", lines.move_up, "b|b\na"),
        ("a.py", "^a\nb\n|c", lines.move_down, "c\n^a\nb|"),
        ("a.py", "a|\nb", lines.move_up, "a|\nb"),
        ("a.py", "a|b", lines.duplicate, "ab\na|b"),
        ("a.py", "aa\nb|b\ncc", lines.delete, "aa\nc|c"),
        ("a.py", "aa\nb|b", lines.delete, "aa|"),
    ],
)
async def test_line_commands_are_one_step(view_of, name, before, command, after):
    view = await view_of(before, name)
    text = view.source.text()
    view.apply(command)
    assert marked(view) == after
    view.undo()
    assert view.source.text() == text


async def test_shift_enter_breaks_the_line_like_enter(view_of):
    view = await view_of("a|b")
    QTest.keyClick(view, KEY.Key_Return, SHIFT)
    assert view.source.data() == b"a\nb"


async def test_cutting_and_pasting_changes_no_character(view_of):
    view = await view_of("a\xa0b\u2028c\udce9\r\nd\r\n")
    data = view.source.data()
    for key in (KEY.Key_A, KEY.Key_X, KEY.Key_V):
        QTest.keyClick(view, key, CONTROL)
    assert (view.source.data(), view.source.dirty) == (data, True)
    assert QApplication.clipboard().text() == "a\xa0b\u2028c\ufffd\nd\n"
    QApplication.clipboard().clear()


async def test_with_no_selection_the_line_is_cut_and_pasted_above(view_of):
    view = await view_of("o|ne\ntwo\nthree")
    QTest.keyClick(view, KEY.Key_X, CONTROL)
    QTest.keyClick(view, KEY.Key_Down)
    QTest.keyClick(view, KEY.Key_V, CONTROL)
    assert marked(view) == "two\none\nt|hree"
    QApplication.clipboard().clear()


async def test_key_handlers_come_first_and_the_latest_before_the_others(view_of):
    view, asked = await view_of("|"), []
    view.add_key_handler(lambda event: asked.append("early") or event.text() == "a")
    view.add_key_handler(lambda event: asked.append("late") or False)
    QTest.keyClicks(view, "ab")
    assert (view.source.text(), asked[:2]) == ("b", ["late", "early"])


def colours_of(view, line):
    block = view.document().findBlockByNumber(line)
    return {
        block.text()[r.start : r.start + r.length]: r.format.foreground().color()
        for r in block.layout().formats()
    }


async def coloured(view):
    await until(view.window().windowHandle().isExposed)
    view.viewport().repaint()
    await until(lambda: not view.source.findChild(Highlighter).busy)


async def test_brackets_in_strings_and_comments_are_passed_over(view_of):
    view = await view_of('f|(")", # )\n  (1))')
    await coloured(view)
    assert pair_at(view.source, 1) == (1, 16)
    assert pair_at(view.source, 17) == (16, 1)
    assert pair_at(view.source, 4) is None
    await until(lambda: len(view.extraSelections()) == 2)


async def test_only_lines_near_the_view_are_coloured_and_an_open_quote_reaches_them(view_of, theme):
    view = await view_of("\n" + "def f(x):\n    return x\n\n" * 4000)
    keyword, string = QColor(theme.colours.keyword), QColor(theme.colours.string)
    await coloured(view)
    assert colours_of(view, 4)["def"] == keyword
    assert not colours_of(view, 1000)

    QTest.keyClicks(view, 'x = """')
    await coloured(view)
    assert list(colours_of(view, 4).values()) == [string]
    view.select(view.source.position(1000), view.source.position(1000))
    await coloured(view)
    assert list(colours_of(view, 1000).values()) == [string]

    view.undo()
    view.select(view.source.position(11_995), view.source.position(11_995))
    await coloured(view)
    assert colours_of(view, 11_995)["def"] == keyword
    assert not view.source.dirty


async def test_closing_a_comment_colours_the_lines_above(view_of, theme):
    view = await view_of("/*\n" + "var a = 1;\n" * 150 + "|", "a.js")
    await coloured(view)
    QTest.keyClicks(view, "*/")
    await coloured(view)
    assert list(colours_of(view, 148).values()) == [QColor(theme.colours.muted)]
