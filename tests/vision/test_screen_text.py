import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.vision.excerpt import excerpt
from app.vision.layout import Fragment, arrange
from app.vision.places import code_around, find_places
from app.workspace.workspace import Workspace
from tests.support.desktops import CODE, FAULTS


def at(column, row, text):
    return Fragment(text, 10 * column, 20 * row, 10 * (column + len(text)), 20 * row + 22)


def rule_at(column):
    return lambda y, left, right: left <= 10 * column < right


def test_a_table_keeps_its_gaps_and_a_rule_parts_two_panes():
    cells = [at(0, 0, "name"), at(10, 0, "size"), at(0, 1, "a.txt"), at(12, 1, "12"), at(2, 3, "total")]
    assert arrange(cells, rule_at(99)) == ["name      size\na.txt       12\n\n  total"]
    assert arrange(cells[:4], rule_at(8)) == ["name\na.txt", "size\n  12"]


def test_line_numbers_stay_with_their_code_across_an_indentation_guide():
    cells = [at(0, 0, "11"), at(4, 0, "def f():"), at(0, 1, "12"), at(8, 1, "return 1")]
    assert arrange(cells, rule_at(5)) == ["11  def f():\n12      return 1"]


def test_columns_with_nothing_drawn_between_them_are_not_read_across():
    left, right = "words of the first column", "words of the second column"
    cells = [at(column, row, text) for row in range(3) for column, text in ((50, right), (0, left))]
    assert arrange(cells, rule_at(999)) == ["\n".join([left] * 3), "\n".join([right] * 3)]


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 20)), max_size=30))
def test_no_text_is_lost_or_doubled_however_it_lies(spots):
    cells = [at(column, row, f"w{number}") for number, (column, row) in enumerate(spots)]
    assert sorted(" ".join(arrange(cells, rule_at(70))).split()) == sorted(cell.text for cell in cells)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_budget_goes_to_the_error_and_what_is_near_it(fault):
    chatter = "\n".join(f"compiled module number {number}" for number in range(60))
    editor = f"{CODE}\n        raise ValueError(folder)\n    except KeyError:"
    text = excerpt([editor, f"{chatter}\n{FAULTS[fault]}"], 500)
    assert text.startswith("…\n") and text.endswith(FAULTS[fault]) and "Basket" not in text


def test_without_an_error_the_largest_block_is_read_from_its_top():
    assert excerpt(["Menu", CODE], 40) == "import json\nfrom pathlib import Path\n\n…"


@given(st.lists(st.text("ab \n", max_size=80) | st.sampled_from(list(FAULTS.values()))), st.integers(2, 600))
def test_an_excerpt_keeps_to_its_budget_and_is_whole_if_it_can_be(blocks, budget):
    text, whole = excerpt(blocks, budget), "\n\n".join(blocks)
    assert text == whole if len(whole) <= budget else len(text) <= budget


@pytest.fixture
def workspace(project):
    for name in ("report.py", "shop/price_stats.py", "a/index.js", "b/index.js", "src/main.c", ".env.local"):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text("".join(f"line {number}\n" for number in range(1, 21)))
    return Workspace(project)


@pytest.mark.parametrize(
    ("text", "places"),
    [
        (FAULTS["ZeroDivisionError"], ["shop/price_stats.py:7", "report.py:14"]),
        ('File "C:\\work\\shop\\price stats.py", line 3, in f', ["shop/price_stats.py:3"]),
        ("E shop/price stats.py:4: AssertionError", ["shop/price_stats.py:4"]),
        ("…ce_stats.py:5", ["shop/price_stats.py:5"]),
        ("op/pricestats.py:6", ["shop/price_stats.py:6"]),
        ("../src/main.c:3:9: error: expected ';'", ["src/main.c:3"]),
        ("main.c(12,1): error C2143", ["src/main.c:12"]),
        ("at f (file:///app/b/index.js:2:7)\nat g (/app/a/index.js:9:1)", ["b/index.js:2", "a/index.js:9"]),
        ("index.js:2", []),
        ("report.py:21 report.py:0", []),
        ("port.py:3", []),
        ('File "/venv/site-packages/x/report.py", line 2', []),
        (".env.local:1", []),
    ],
)
def test_places_are_found_through_the_slips_of_ocr(workspace, text, places):
    assert list(map(str, find_places(text, workspace))) == places


def test_a_file_outside_the_workspace_is_not_taken_for_its_namesake_nor_followed_to(workspace, tmp_path):
    (tmp_path / "report.py").write_text("elsewhere\n")
    (workspace.root / "link.py").symlink_to(tmp_path / "report.py")
    assert find_places(f'File "{tmp_path}/report.py", line 1\nlink.py:1', workspace) == []


def test_the_code_is_that_around_the_line(workspace):
    (place,) = find_places("report.py:14", workspace)
    assert code_around(place, workspace, 32) == (12, "line 12\nline 13\nline 14\nline 15")


@given(
    st.lists(
        st.sampled_from(['File "', '", line ', "report.py", ":", "7", "/", "~", "..", "\0", " ", "x" * 300])
    )
)
def test_any_text_gives_only_lines_that_exist(workspace, pieces):
    for place in find_places("".join(pieces), workspace):
        assert (place.name, place.line) == ("report.py", 7)
