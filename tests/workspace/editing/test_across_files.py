import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.workspace.editing import across_files
from app.workspace.editing.across_files import FileMatches, Scope, replace_in_file, search_files
from app.workspace.editing.encoding import decode
from app.workspace.editing.searching import Search
from app.workspace.workspace import Workspace
from tests.support.trees import plant


async def found(project, search, scope=""):
    result = await search_files(Workspace(project), search, Scope.parse(scope), {})
    return [(each.path.name, m.line, m.column, m.text) for each in result.items for m in each.matches]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("search", [Search("café"), Search("caf"), Search(r"caf.$", is_regex=True)])
async def test_a_file_gives_the_same_match_however_it_was_saved(project, encoding, search):
    (project / "é f.txt").write_bytes("one\r\n  Café\r\n".encode(encoding))
    (project / "image.png").write_bytes(b"\0caf\xc3\xa9")
    assert [each[:3] for each in await found(project, search)] == [("é f.txt", 2, 3)]


async def test_the_scope_takes_files_in_and_leaves_them_out(project):
    plant(project, dict.fromkeys(["a.py", "b.md", "c.txt", "tests/d.py", ".env"], "--x"))
    assert len(await found(project, Search("--x"))) == 5
    assert [each[0] for each in await found(project, Search("--x"), "*.{py,md}, !tests/")] == ["a.py", "b.md"]


async def test_a_search_that_stops_at_the_limit_says_so(project, monkeypatch):
    monkeypatch.setattr(across_files, "MOST_MATCHES", 3)
    plant(project, {"a": "x x x", "b": "x"})
    result = await search_files(Workspace(project), Search("x"), Scope.parse(""), {})
    assert not result.complete and [len(each.matches) for each in result.items] == [3]


@given(
    st.lists(
        st.tuples(st.sampled_from([b"a", b"b\xff", b"old", b"c old"]), st.sampled_from([b"\n", b"\r\n"])),
        max_size=8,
    ),
    st.sampled_from(["new", "", "two\nlines"]),
)
def test_lines_without_a_match_keep_their_bytes(tmp_path, lines, template):
    lines = [b"%d:%s%s" % (number, *line) for number, line in enumerate(lines)]
    (path := tmp_path / "f").write_bytes(data := b"".join(lines))
    replace_in_file(FileMatches(path, [], hash(decode(data).text)), Search("old"), template)
    assert decode(path.read_bytes()).text == decode(data).text.replace("old", template)
    assert {line for line in lines if b"old" not in line} <= set(path.read_bytes().splitlines(keepends=True))
