import pytest

from app.ui.review import rows
from app.ui.review.diff_view import DiffView
from app.ui.review.hunk_bar import HunkBar
from app.ui.review.marks import mark
from app.ui.review.rows import lay_out
from app.workspace.checkpoints.browsing import Browser
from tests.support.undoing import Bench


@pytest.fixture
def diff_of(project, folders):
    def make(old, new):
        if old is not None:
            (project / "a.py").write_bytes(old)
        bench = Bench(project, folders.checkpoints)
        bench.write("a.py", new)
        browser = Browser(bench.checkpoints)
        return browser.diff(browser.turns()[0].turn.id, "a.py")

    return make


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (b"a\r\n", b"b\r\n", [("a", ""), ("b", "")]),
        (b"a\r\n", b"a\n", [("a", "CRLF"), ("a", "LF")]),
        (b"a\n", b"a", [("a", ""), ("a", "no line end")]),
        (b"\xef\xbb\xbfa\n", b"\xef\xbb\xbfb\n", [("a", ""), ("b", "")]),
        (b"\xef\xbb\xbfa\n", b"a\n", [("⟨U+FEFF⟩a", ""), ("a", "")]),
        (b"caf\xe9\n", "\t\u202e\n".encode(), [("caf\\xe9", ""), ("    ⟨U+202E⟩", "")]),
        (b"\0", b"\0\0", [("", "A binary file of 1 byte"), ("", "A binary file of 2 bytes")]),
        (None, b"", [("", "An empty file")]),
    ],
)
def test_no_change_is_invisible(diff_of, old, new, expected):
    shown = lay_out(diff_of(old, new), whole_file=False).rows
    assert [(row.text, row.remark) for row in shown if row.kind != "bar"] == expected


def test_each_line_shows_once_with_both_numbers(diff_of):
    old = [b"%d\n" % n for n in range(1, 41)]
    diff = diff_of(b"".join(old), b"".join([*old[:9], b"x\n", b"y\n", *old[10:12], *old[13:]]))
    near, every = (lay_out(diff, whole).rows for whole in (False, True))
    assert [row.old for row in near if row.old] == [*range(7, 17)]
    assert [row.new for row in every if row.new] == [*range(1, 41)]
    assert all(row.text == str(row.old) for row in every if row.old)


def test_changed_words_and_syntax_are_marked_in_the_units_of_qt(diff_of):
    diff = diff_of('"""\nif\n"""\nf("😀", old, 1)\n'.encode(), '"""\nif\n"""\nf("😀", newer, 1)\n'.encode())
    marks = mark(diff, lay_out(diff, whole_file=False))
    assert marks.words == {5: [(8, 3)], 6: [(8, 5)]}
    assert (marks.colours[3], marks.colours[6][-1]) == ([(0, 2, "string")], (15, 1, "number"))


def test_a_large_diff_is_cut_short_and_has_widgets_only_for_what_is_in_view(
    diff_of, show, theme, monkeypatch
):
    monkeypatch.setattr(rows, "ROW_LIMIT", 3000)
    old = b"".join(b"%d\n" % n for n in range(20_000))
    diff = diff_of(old, old.replace(b"0\n", b"0 changed\n"))
    layout, view = lay_out(diff, whole_file=False), show(DiffView(theme))
    assert (len(diff.sections[0].stretch.hunks), layout.rows[-1].text) == (
        2000,
        "Only the first 3,000 rows are shown.",
    )
    view.set_diff(diff, layout, undone=False)
    assert view.go_to(250)
    view.grab()
    assert (view.hunk(view.block).new.start, len(view.findChildren(HunkBar)) < 6) == (2500, True)
