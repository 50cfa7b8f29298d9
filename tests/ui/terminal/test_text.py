"""What goes to the program, and what is read off the screen."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.ui.terminal.emulator.encoding import Button, Held, mouse_report, named_key, pasted, typed
from app.ui.terminal.emulator.links import link_at, locate, path_of
from app.ui.terminal.emulator.palette import DARK, LIGHT
from app.ui.terminal.emulator.style import DIRECT, Style
from app.ui.terminal.emulator.text import Point, Selection, Span
from tests.ui.terminal.emulated import Emulated


@pytest.mark.parametrize(
    ("modes", "name", "held", "sent"),
    [
        ("", "Up", Held.NOTHING, "\x1b[A"),
        ("\x1b[?1h", "Up", Held.NOTHING, "\x1bOA"),
        ("\x1b[?1h", "Left", Held.CONTROL, "\x1b[1;5D"),
        ("", "F2", Held.NOTHING, "\x1bOQ"),
        ("", "F10", Held.NOTHING, "\x1b[21~"),
        ("", "Delete", Held.SHIFT | Held.ALT, "\x1b[3;4~"),
        ("", "Backtab", Held.SHIFT, "\x1b[Z"),
        ("", "Backspace", Held.ALT, "\x1b\x7f"),
        ("\x1b[20h", "Return", Held.NOTHING, "\r\n"),
    ],
)
def test_named_keys(modes, name, held, sent):
    assert named_key(Emulated(9, 2, modes).screen, name, held) == sent


def test_control_and_alt_with_a_character():
    assert [typed(key, Held.CONTROL) for key in "C[ /"] == ["\x03", "\x1b", "\0", "\x1f"]
    assert typed("b", Held.ALT) == "\x1bb"


@given(
    st.lists(st.sampled_from(["\x1b[201~", "\x1b", "[201~", "\x9b201~", "\x03", "\r\n", "a"])).map("".join)
)
def test_pasted_text_cannot_end_the_bracket(text):
    sent = pasted(Emulated(9, 2, "\x1b[?2004h").screen, text)
    assert sent.startswith("\x1b[200~") and sent.endswith("\x1b[201~")
    assert sent[6:-6].replace("\r", "").isprintable()
    assert (sent.count("a"), sent.count("\r")) == (text.count("a"), text.count("\r\n"))


@pytest.mark.parametrize(
    ("modes", "button", "how", "sent"),
    [
        ("1000", Button.LEFT, {}, b'\x1b[M #"'),
        ("1000", Button.RIGHT, {"up": True}, b'\x1b[M##"'),
        ("1000", Button.LEFT, {"moved": True}, b""),
        ("9", Button.LEFT, {"up": True}, b""),
        ("1002;1006", Button.LEFT, {"moved": True}, b"\x1b[<32;3;2M"),
        ("1002;1006", Button.NONE, {"moved": True}, b""),
        ("1003;1006", Button.NONE, {"moved": True}, b"\x1b[<35;3;2M"),
        ("1000;1006", Button.RIGHT, {"up": True}, b"\x1b[<2;3;2m"),
        ("1000;1006", Button.WHEEL_DOWN, {}, b"\x1b[<65;3;2M"),
    ],
)
def test_mouse_reports(modes, button, how, sent):
    assert mouse_report(Emulated(9, 2, f"\x1b[?{modes}h").screen, button, 2, 1, Held.NOTHING, **how) == sent


@pytest.mark.parametrize(
    ("unit", "start", "end", "text"),
    [
        ("cell", (0, 4), (2, 2), "(src/ab.py) 漢字\nne"),
        ("cell", (1, 9), (1, 7), "漢"),
        ("word", (0, 6), (0, 6), "src/ab.py"),
        ("word", (1, 1), (0, 1), "see (src/ab.py"),
        ("line", (1, 0), (1, 0), "see (src/ab.py) 漢字"),
    ],
)
def test_selections_join_wrapped_rows(unit, start, end, text):
    terminal = Emulated(10, 4, "see (src/ab.py) 漢字\r\nnext   ")
    selection = Selection.at(terminal.screen, Point(*start), unit)
    selection.extend(terminal.screen, Point(*end))
    assert terminal.text_in(selection.span) == text


@pytest.mark.parametrize(
    ("output", "found"),
    [
        ("src/app/main.py:12:5: error", ("src/app/main.py", 12, 5)),
        ('File "/a b/main.py", line 7, in f', ("/a b/main.py", 7, 1)),
        ("漢 at (lib/index.js:3:14)", ("lib/index.js", 3, 14)),
        ("src/main.ts(8,2): error", ("src/main.ts", 8, 2)),
        ("C:\\work\\main.cs:9", ("C:\\work\\main.cs", 9, 1)),
        ("tests/test_a.py::test_b", ("tests/test_a.py", 0, 1)),
        ("wrote notes.md.", ("notes.md", 0, 1)),
        ("(see https://example.com/a_(b)).", ("https://example.com/a_(b)", 0, 1)),
        ("\x1b]8;;https://example.com\x07some words here\x1b]8;;\x07", ("https://example.com", 0, 1)),
        ("\x1b]8;;javascript:x\x07somewordshere\x1b]8;;\x07", ("somewordshere", 0, 1)),
    ],
)
def test_links_are_found_across_wraps(output, found):
    assert link_at(Emulated(9, 6, output).screen, Point(1, 1))[1:] == found


def test_a_name_is_looked_for_in_each_folder(tmp_path):
    (tmp_path / "inner").mkdir()
    wanted = (tmp_path / "x.py").resolve()
    wanted.touch()
    folders = [tmp_path / "inner", tmp_path]
    assert (
        locate("x.py", folders)
        == locate("b/x.py", folders)
        == locate(path_of(wanted.as_uri()), folders)
        == wanted
    )
    assert [locate(name, folders) for name in ("inner", "~no-such-user/x", "x" * 999, "a\0")] == [None] * 4


def test_only_the_themes_colours_give_way_to_be_read():
    assert LIGHT.colours_of(Style(ink=15))[0] < 0x909090
    assert LIGHT.colours_of(Style(ink=1, paper=1)) == (LIGHT.named[1],) * 2
    assert DARK.colours_of(Style(ink=DIRECT | 0x202020)) == (0x202020, DARK.paper)
    assert DARK.colours_of(Style(reverse=True)) == (DARK.paper, DARK.ink)


@pytest.mark.parametrize(
    ("output", "end", "text"), [("漢字 x", 5, "漢字 "), ("e\u0301e\u0301  ", 3, "e\u0301e\u0301")]
)
def test_only_the_blanks_that_end_a_line_are_left_out_of_a_selection(output, end, text):
    assert Emulated(10, 2, output).text_in(Span(Point(0, 0), Point(0, end))) == text
