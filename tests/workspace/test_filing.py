import pytest

from app.protocol.errors import MaxwellError
from app.workspace import filing
from tests.support.trees import plant


@pytest.mark.parametrize("target", ["b.txt", "B", "dangling", "a/inner/a"])
def test_a_move_replaces_nothing(project, target):
    plant(project, {"a/f": "1", "b.txt": "2", "B/g": "3"})
    (project / "dangling").symlink_to("nowhere")
    with pytest.raises(MaxwellError):
        filing.move(project / "a", project / target)
    assert [(project / name).read_text() for name in ("a/f", "b.txt", "B/g")] == ["1", "2", "3"]


def test_names_that_differ_in_case_alone_are_two_files_where_the_disk_says_so(project):
    plant(project, {"a": "1", "A": "2", "b": "3"})
    with pytest.raises(MaxwellError, match="already"):
        filing.move(project / "a", project / "A")
    filing.move(project / "b", project / "B")
    assert (project / "B").read_text() == "3"


def test_copies_get_free_names_and_erasing_a_link_spares_its_target(project):
    plant(project, {"d/a.py": "1"})
    assert [filing.duplicate(project / "d/a.py").name for _ in range(2)] == ["a copy.py", "a copy 2.py"]
    (project / "link").symlink_to("d")
    filing.erase(project / "link")
    assert [path.name for path in project.iterdir()] == ["d"] and (project / "d/a copy.py").read_text() == "1"
