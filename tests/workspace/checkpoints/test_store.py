import os
import time
from types import SimpleNamespace

import pytest

from app.protocol.errors import MaxwellError
from app.protocol.progress import Cancelled
from app.workspace.checkpoints import index, scan
from app.workspace.checkpoints.coverage import Limits
from app.workspace.checkpoints.recording import Recording
from app.workspace.checkpoints.scan import TooLarge
from app.workspace.checkpoints.store import DATABASE
from tests.support.undoing import Bench, fill, paths


def test_an_unchanged_file_is_read_once_even_by_a_later_process(bench, another, project, monkeypatch):
    fill(project, {"a": "1", "deep/b": "2"})
    monkeypatch.setattr(index, "time", SimpleNamespace(time_ns=lambda: time.time_ns() + 10**10))
    with bench.call():
        pass
    read, real = [], index.read_state
    monkeypatch.setattr(index, "read_state", lambda path, *rest: read.append(path.name) or real(path, *rest))
    with bench.call(), another().call():
        fill(project, {"deep/b": "longer"})
    assert read == ["b"]


def test_a_folder_whose_names_are_remembered_is_still_watched(bench, project):
    fill(project, {"deep/a": "old", "other/b": "old"})
    time.sleep(0.05)
    with bench.call():
        pass
    fill(project, {"other/users": "mine"})
    with bench.call():
        fill(project, {"deep/a": "new", "other/made": "new"})
    assert paths(bench.undo().changed) == ["deep/a", "other/made"]


def test_a_second_write_within_one_tick_of_a_coarse_clock_is_seen(bench, project, monkeypatch):
    tick = int(time.time()) * 10**9
    monkeypatch.setattr(scan, "_signature", lambda s: (s.st_mode, s.st_size, tick, tick, s.st_ino))
    fill(project, {"a": "old"})
    with bench.call():
        fill(project, {"a": "new"})
    bench.undo()
    assert (project / "a").read_text() == "old"


def test_a_workspace_past_a_limit_is_refused_before_any_file_is_read(another, project):
    fill(project, {f"data/{n}": "x" * 10 for n in range(20)})
    for limits, told in ((Limits(entries=10), "10 files and folders"), (Limits(tree_bytes=100), "0 MB")):
        with pytest.raises(TooLarge, match=f"more than {told}.*smaller folder"), another(limits).call():
            pass
    assert another().rows("SELECT * FROM contents") == []


def test_a_crowded_workspace_does_without_its_ignored_folders(another, project):
    fill(project, {".gitignore": "data/\n.env\n", ".env": "KEY", **{f"data/{n}": "" for n in range(20)}})
    bench = another(Limits(entries=10))
    bench.shell("rm -r .env data")
    outcome = bench.undo()
    assert (paths(outcome.changed), outcome.uncovered) == ([".env"], ["data"])


def test_a_command_that_floods_the_workspace_is_still_undone_as_far_as_may_be(another, project):
    fill(project, {"a": "mine"})
    bench = another(Limits(entries=10))
    bench.shell("rm a; mkdir flood; touch flood/{1..20}")
    outcome = bench.undo()
    assert (paths(outcome.changed), outcome.uncovered) == (["a"], ["flood"])
    (project / ".gitignore").write_text("flood")
    bench.new_turn()
    bench.shell("touch {1..20}")
    assert bench.undo().unrecorded


def test_maxwells_own_folder_inside_the_workspace_is_left_out(project):
    bench = Bench(project, project / "home" / "checkpoints")
    bench.shell("touch $PWD/a")
    assert paths(bench.undo().changed) == ["a"]
    assert bench.rows("SELECT CAST(path AS TEXT) FROM files ORDER BY path") == [("a",), ("home",)]


def test_old_turns_and_their_contents_are_dropped(another, project):
    bench = another(Limits(turns=3))
    for number in range(6):
        fill(project, {"users": f"user {number}"})
        bench.new_turn()
        with bench.call():
            fill(project, {"a": f"max {number}"})
    kept = {data for (data,) in bench.rows("SELECT data FROM contents")}
    assert kept == {b"user 5", b"max 2", b"max 3", b"max 4", b"max 5"}


def test_the_file_stays_within_its_size_but_for_the_newest_turn(another, project):
    bench = another(Limits(store_bytes=500_000))
    for size in (100_000,) * 8 + (600_000,):
        assert (
            not (file := bench.checkpoints.store.folder / DATABASE).exists() or file.stat().st_size <= 500_000
        )
        bench.new_turn()
        bench.write("a", os.urandom(size))
    bench.undo()
    assert (project / "a").stat().st_size == 100_000


def test_other_workspaces_stores_go_when_long_unused_or_too_many(tmp_path, folders):
    def used(name, days_ago, limits=None):
        (tmp_path / name).mkdir()
        bench = Bench(tmp_path / name, folders.checkpoints, limits)
        bench.write("f", os.urandom(200_000))
        os.utime(bench.checkpoints.store.folder / DATABASE, (time.time() - days_ago * 86_400,) * 2)
        return bench.checkpoints.store.folder

    stores = [used("a", 31), used("b", 2), used("c", 1)]
    assert [store.exists() for store in stores] == [False, True, True]
    stores.append(used("d", 0, Limits(total_bytes=700_000)))
    assert [store.exists() for store in stores] == [False, False, True, True]


def test_a_damaged_or_newer_store_is_reported_and_nothing_is_written(bench, project):
    fill(project, {"a": "mine"})
    bench.rows("PRAGMA user_version = 3")
    with pytest.raises(MaxwellError, match="newer Maxwell"):
        bench.write("a", b"max")
    (bench.checkpoints.store.folder / DATABASE).write_bytes(b"garbage" * 999)
    with pytest.raises(MaxwellError, match=r"damaged.*Move that folder away"):
        bench.write("a", b"max")
    assert (project / "a").read_text() == "mine"


def test_altered_contents_are_never_restored(bench, project):
    fill(project, {"a": "mine"})
    bench.write("a", b"max")
    bench.rows("UPDATE contents SET data = x'00'")
    with pytest.raises(MaxwellError, match="damaged"):
        bench.undo()
    assert [(path.name, path.read_text()) for path in project.iterdir()] == [("a", "max")]


def test_a_stop_ends_a_checkpoint_that_is_under_way(bench, project, monkeypatch):
    fill(project, {"a": "1", "b": "2"})
    recording, real = Recording(bench.checkpoints, "", "run", "make", ()), index.read_state
    with monkeypatch.context() as patch:
        patch.setattr(index, "read_state", lambda *given: recording._ending.set() or real(*given))
        with pytest.raises(Cancelled):
            recording.begin()
    recording.end()
    bench.shell("rm a b")
    assert paths(bench.undo().changed) == ["a", "b"]


def test_undo_refuses_while_a_call_is_running(bench, another):
    bench.write("a", b"max")
    with bench.call(), pytest.raises(MaxwellError, match="Max is changing files"):
        another().undo()


def test_the_format_is_as_documented(bench, project):
    fill(project, {"a": "mine"})
    bench.write("a", b"max")
    recipe = """
        SELECT turn, CAST(path AS TEXT), data FROM changes JOIN contents ON digest = old_content
    """
    assert bench.rows(recipe) == [(1, "a", b"mine")]
    assert bench.rows("PRAGMA user_version") == [(2,)]
    assert bench.checkpoints.store.folder.stat().st_mode & 0o077 == 0
