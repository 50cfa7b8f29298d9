import json
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.ui.terminal.emulator.history import History
from app.ui.terminal.emulator.parser import Parser
from app.ui.terminal.emulator.screen import Screen
from app.ui.terminal.emulator.style import DIRECT, PLAIN, Style
from tests.ui.terminal.emulated import Emulated


@pytest.mark.data
def test_the_reference_recordings_end_on_the_right_screens(request):
    cases = request.config.getoption("--data") / "terminal"
    script = Path(__file__).parents[3] / "benchmarks" / "terminal.py"
    output = subprocess.check_output([sys.executable, script, "--cases", cases], text=True)
    result = json.loads(output.splitlines()[-1])
    assert result["failed"] == []
    assert result["passed"] == len(list(cases.glob("*.bytes")))


@pytest.mark.parametrize(
    ("output", "rows"),
    [
        ("abcdefgh", ["abcdef", "gh"]),
        ("abcdef\r\ng", ["abcdef", "g"]),
        ("abcdef\bX", ["abcdXf"]),
        ("abcdef\x1b[Kg", ["abcdef", "g"]),
        ("abcdef\x1b[BX", ["abcdef", "     X"]),
        ("\x1b[?7labcdefgh", ["abcdeh"]),
        ("abc\r\x1b[4hXY", ["XYabc"]),
        ("abcdef\r\x1b[2@", ["  abcd"]),
        ("abcdef\r\x1b[2P", ["cdef"]),
        ("abcdef\r\x1b[2X", ["  cdef"]),
        ("abcdef\x1b[3G\x1b[1K", ["   def"]),
        ("a\x1b[3b", ["aaaa"]),
        ("a\tb", ["a    b"]),
        ("\x1b[3G\x1bH\x1b[6G\x1b[Zx", ["  x"]),
        ("a\x1bEb", ["a", "b"]),
        ("a\r\nb\r\nc\x1b[2;2H\x1b[Lx", ["a", "x", "b", "c"]),
        ("a\r\nb\r\nc\x1b[2H\x1b[999M", ["a"]),
        ("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[S", ["a", "c", "", "d"]),
        ("a\r\nb\r\nc\r\nd\x1b[2;3r\x1b[T", ["a", "", "b", "d"]),
        ("a\x1b[H\x1bMb", ["b", "a"]),
        ("\x1b[1;2r\x1b[3Ha\r\nb\r\nc", ["", "", "a", "c"]),
        ("\x1b[2;3r\x1b[?6h\x1b[9;1Hx", ["", "", "x"]),
        ("\x1b[2r\x1b[?6hx", ["", "x"]),
        ("\x1b#8", ["EEEEEE"] * 4),
        ("\x1b(0lqk\x1b(Bq", ["┌─┐q"]),
        ("\x1b)0q\x0eq\x0fq", ["q─q"]),
        ("a\x1b[?1049hb", [" b"]),
        ("a\x1b[?1049h\x1b[3Hb\x1b[?1049lc", ["ac"]),
        ("a\x1b7\x1b[3Hb\x1b8c\x1b8d", ["ad", "", "b"]),
        ("a\x1bP1$r\x07m\x1b\\\x1b_x\x1b\\\x1b[>4;2m\x1b[?4m\x1b[?ub", ["ab"]),
        ("a\x1b[1\x18b", ["ab"]),
        ("ab\x1b[\r1Cx", ["ax"]),
        ("a\x1b[?1049h\x1bcb", ["b"]),
        ("abcde漢", ["abcde", "漢"]),
        ("漢字\x1b[2Gx", [" x字"]),
        ("漢字\r\x1b[P", [" 字"]),
        ("abcdee\u0301f", ["abcdee\u0301", "f"]),
        ("\u2764\ufe0f\x1b[3Gok", ["\u2764\ufe0f ok"]),
        ("🙂\x1b[4Gx", ["🙂 x"]),
    ],
)
def test_output_has_xterms_effect(output, rows):
    assert Emulated(6, 4, output).screen.display == rows + [""] * (4 - len(rows))


@pytest.mark.parametrize(
    ("parameters", "style"),
    [
        ("1;31;104", Style(ink=1, paper=12, bold=True)),
        ("38;2;1;2;3;3", Style(ink=DIRECT | 0x010203, italic=True)),
        ("48:2::1:2:3", Style(paper=DIRECT | 0x010203)),
        ("48:2:1:2:3", Style(paper=DIRECT | 0x010203)),
        ("4:3;58;5;200", Style(underline=3, underline_ink=200)),
        ("1;2;22;4;4:0", PLAIN),
        ("31;;1", Style(bold=True)),
        ("38;5;999;38;2;1", PLAIN),
    ],
)
def test_styles(parameters, style):
    assert Emulated(6, 2, f"\x1b[{parameters}mx").screen.rows[0].styles == [style]


def test_erasing_keeps_only_the_background():
    assert Emulated(3, 2, "\x1b[1;4;7;44m\x1b[2J").screen.rows[1].styles == [Style(paper=4)] * 3


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("\x1b[c", "\x1b[?1;2c"),
        ("\x1b[>c", "\x1b[>0;277;0c"),
        ("\x1b[5n", "\x1b[0n"),
        ("\nabcdef\x1b[6n", "\x1b[2;6R"),
        ("\x1b[2;3r\x1b[?6h\x1b[?6n", "\x1b[?1;1R"),
        ("\x1b[?2004h\x1b[?2004$p\x1b[?2026$p\x1b[?77$p", "\x1b[?2004;1$y\x1b[?2026;2$y\x1b[?77;0$y"),
        ("\x1b[18t", "\x1b[8;4;6t"),
        ("\x1b]11;?\x07", "\x1b]11;rgb:1919/1b1b/2222\x07"),
        ("\x1b]4;196;?\x1b\\", "\x1b]4;196;rgb:ffff/0000/0000\x1b\\"),
        ("\x1b]2;rm x\x07\x1b[21t\x1b]52;c;?\x07", ""),
    ],
)
def test_questions_are_answered(question, answer):
    assert "".join(Emulated(6, 4, question).replies) == answer


def test_titles_and_cursor_shapes():
    terminal = Emulated(6, 2, "\x1b]0;o\u202ene\x07\x1b[22t\x1b]2;two\x1b\\\x1b[5 q")
    assert (terminal.screen.title, terminal.screen.cursor_shape) == ("two", "bar")
    terminal.write("\x1b[23t\x1b[ q")
    assert (terminal.screen.title, terminal.screen.cursor_shape) == ("one", "block")


def test_history_keeps_the_latest_rows_exactly():
    terminal = Emulated(8, 2, "gone\r\n\x1b[31m漢\x1b[me\u0301\r\n漢e\u0301\r\n\r\nc\r\nd", scrollback=3)
    assert terminal.rows == ["漢e\u0301", "漢e\u0301", "", "c", "d"]
    row = terminal.screen.row(terminal.screen.numbers.start)
    assert (row.cells, row.styles) == (["漢", "", "e\u0301"], [Style(ink=1), Style(ink=1), PLAIN])
    terminal.write("\x1b[?1049h" + "x\r\n" * 9 + "\x1b[?1049l")
    assert terminal.rows[0] == "漢e\u0301"
    terminal.write("\x1b[3J")
    assert terminal.rows == ["c", "d"]


def test_resizing_under_a_full_screen_program_keeps_the_shells_text():
    terminal = Emulated(8, 4, "abcdefgh\r\nb\r\n$ \x1b[?1049h\x1b[4;8Hx")
    terminal.resize(4, 2)
    terminal.write("\x1b[?1049lx")
    assert terminal.rows == ["abcd", "efgh", "b", "$ x"]


SIZES = st.tuples(st.integers(2, 12), st.integers(1, 5))


@given(st.lists(st.text("ab漢", max_size=30), max_size=12), st.lists(SIZES, max_size=4))
def test_resizing_loses_no_text(lines, sizes):
    terminal = Emulated(7, 3, "".join(f"{line}\r\n" for line in lines), scrollback=1000)
    for size in sizes:
        terminal.resize(*size)
        assert all(len(terminal.screen.row(number).cells) <= size[0] for number in terminal.screen.numbers)
    terminal.write("$")
    assert terminal.text.rstrip("\n").split("\n") == [*lines, "$"]


NUMBERS = st.lists(
    st.sampled_from(["", "0", "1", "2", "3", "4", "5", "6", "7", "38", "47", "1049", "4:3", "99999"]),
    max_size=3,
)
SEQUENCES = st.builds(
    lambda marker, numbers, final: f"\x1b[{marker}{';'.join(numbers)}{final}",
    st.sampled_from(["", "", "", "?", ">"]),
    NUMBERS,
    st.sampled_from([*"@ABCDEFGHIJKLMPSTXZ`'abcdefghlmnrstu", " q", "!p", "$p"]),
)
FRAGMENTS = st.sampled_from(
    [
        *"\x1b[];?\x07\b\t\n\r\x0e\x0f\x18\x7f\x9cé漢🙂\u0301\u200d",
        *("\x1b" + rest for rest in ("7", "8", "c", "D", "E", "H", "M", "#8", "(0", ")0", "P", "\\", "]0;")),
        *(
            "words and words",
            "\x1b]8;;http://a\x07",
            "\x1b[?1049h",
            "\x1b[?7l",
            "\x1b[4h",
            "1" * 250,
            "x" * 4090,
        ),
    ]
)
STREAMS = st.lists(
    st.one_of((SEQUENCES | FRAGMENTS).map(str.encode), st.binary(max_size=4)), min_size=10, max_size=60
).map(b"".join)


def state_of(terminal):
    screen = terminal.screen
    rows = [screen.row(number) for number in screen.numbers]
    for row in rows:
        assert len(row.styles) == len(row.cells) <= screen.columns
        assert row.cells[:1] != [""]
    assert len(screen.rows) == screen.lines
    assert 0 <= screen.cursor.x <= screen.columns and 0 <= screen.cursor.y < screen.lines
    return rows, screen.cursor.x, screen.cursor.y, screen.mode, screen.title, screen.style, terminal.replies


@settings(max_examples=200)
@given(STREAMS, st.integers(1, 9), SIZES, SIZES)
def test_any_bytes_cut_anywhere_give_the_same_screen(stream, step, size, later_size):
    whole, cut = Emulated(*size), Emulated(*size)
    for _ in range(2):
        whole.parser.feed(stream)
        for start in range(0, len(stream), step):
            cut.parser.feed(stream[start : start + step])
        assert state_of(cut) == state_of(whole)
        whole.resize(*later_size)
        cut.resize(*later_size)


def test_work_that_is_put_off_is_done_by_the_next_calls():
    terminal = Emulated(6, 2)
    assert not terminal.parser.feed(b"a\r\nb", seconds=-1)
    while not terminal.parser.feed(b"", seconds=-1):
        pass
    assert terminal.rows == ["a", "b"]


@pytest.mark.parametrize(
    ("start", "more"),
    [
        ("\x1b]0;", "x" * 4000),
        ("\x1bP", "x" * 4000),
        ("\x1b[", "1;" * 200),
        ("a", "\u0301" * 200),
        ("a", "\x1b[999999999b\x1b[999999999@\x1b[999999999S"),
        ("", "\x1b7\x1b[22t" * 30),
    ],
    ids=["command", "device string", "parameters", "marks", "counts", "stacks"],
)
def test_endless_output_takes_no_more_memory(start, more):
    parser = Parser(Screen(10, 4, History(5), lambda _: None))
    parser.feed((start + more).encode())
    tracemalloc.start()
    try:
        for _ in range(200):
            parser.feed(more.encode())
        assert tracemalloc.get_traced_memory()[0] < 40_000
    finally:
        tracemalloc.stop()
