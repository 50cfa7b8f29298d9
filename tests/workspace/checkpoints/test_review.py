import os
import shutil
import tempfile
from itertools import pairwise
from pathlib import Path

import apsw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.protocol.errors import MaxwellError
from app.workspace.checkpoints import restore, store
from app.workspace.checkpoints.browsing import Browser
from app.workspace.checkpoints.coverage import Limits
from app.workspace.checkpoints.decision import CONFLICT, UNCERTAIN, Decision, Scope
from app.workspace.checkpoints.hunks import Hunks, Tally
from app.workspace.checkpoints.journey import checkpoint_at, plan_journey, travel
from app.workspace.checkpoints.restore import Left
from app.workspace.merge import edits
from tests.support.undoing import Bench, fill, paths, picture

OLD = b"one\ntwo\nthree\nfour\nfive\nsix\nseven\n"
NEW = b"ONE\ntwo\nthree\nFOUR\nfive\nsix\nSEVEN\n"


def turns(bench):
    return Browser(bench.checkpoints).turns()


def hunks(bench, turn=1):
    turns(bench)
    with bench.checkpoints.open() as ledger:
        return Hunks(ledger).of(turn)


def decide(bench, verdict, hunk=None, path=None, turn=1):
    turns(bench)
    scope = Scope(turn, hunk.path, hunk.id) if hunk else Scope(turn, path)
    return Decision(bench.checkpoints, scope, verdict).apply()


def go(bench, turn, after=False, force=False):
    journey = plan_journey(bench.checkpoints, checkpoint_at(bench.checkpoints, turn, after))
    travel(bench.checkpoints, journey, force)
    return journey


@pytest.fixture
def file(bench, project):
    """Max has changed three of its lines."""
    (project / "a").write_bytes(OLD)
    bench.write("a", NEW)
    return project / "a"


LINE = st.sampled_from([b"a\n", b"b\n", b"\n", b"a\r\n", b"c\r", b"\xff\xfe\n", b"d\n", b"e\n"])
TEXT = st.tuples(
    st.sampled_from([b"", b"\xef\xbb\xbf"]),
    st.lists(LINE, max_size=14).map(b"".join),
    st.sampled_from([b"", b"z"]),
).map(b"".join)


@settings(max_examples=50)
@given(TEXT, TEXT, st.data())
def test_any_hunks_rejected_in_any_order_leave_exactly_the_others(old, new, data):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        root.mkdir()
        (file := root / "a").write_bytes(old)
        bench = Bench(root, root.with_name("stores"))
        bench.write("a", new)
        every, rejected = hunks(bench), set()
        assert bool(every) == (old != new)
        if not every:
            return

        def expected():
            lines = new.splitlines(keepends=True)
            for hunk in sorted(rejected, key=lambda hunk: -hunk.new.start):
                lines[hunk.new.start : hunk.new.stop] = old.splitlines(True)[hunk.old.start : hunk.old.stop]
            return b"".join(lines)

        for hunk in data.draw(st.lists(st.sampled_from(every), max_size=5)):
            rejected ^= {hunk}
            assert not decide(bench, "rejected" if hunk in rejected else "pending", hunk).left
            assert file.read_bytes() == expected()
        if len(rejected) < len(every):
            assert not bench.undo().uncertain
            assert file.read_bytes() == old
            bench.redo()
            assert file.read_bytes() == expected()
        decide(bench, "rejected")
        assert file.read_bytes() == old
        decide(bench, "pending")
        assert file.read_bytes() == new


@settings(max_examples=25)
@given(st.lists(st.sampled_from(["same", "max", "user"]), max_size=8), st.randoms())
def test_the_users_later_edits_survive_every_rejection(owners, random):
    def text(*who):
        blocks = (
            f"-- {n}\r\n" + (f"{owner} {n}\r\n" * (n % 3) if owner in who else f"line {n}\r\n")
            for n, owner in enumerate(["max", *owners])
        )
        return "".join(blocks).encode() + b"end"

    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / "project"
        root.mkdir()
        (file := root / "a").write_bytes(text())
        bench = Bench(root, root.with_name("stores"))
        bench.write("a", text("max"))
        file.write_bytes(text("max", "user"))
        every = hunks(bench)
        for hunk in random.sample(every, len(every)):
            assert not decide(bench, "rejected", hunk).left
        assert file.read_bytes() == text("user")


@settings(max_examples=15)
@given(st.randoms(use_true_random=True), st.sampled_from([3, 100_000]))
def test_the_edits_of_a_long_text_lead_to_the_other(random, variety):
    old = [b"%d\n" % random.randrange(variety) for _ in range(1200)]
    new = [*old[600:700], *(line for line in old if random.random() > 0.05), b"more\n"]
    found, lines = list(edits(old, new)), list(old)
    for edit in reversed(found):
        lines[edit.start : edit.end] = edit.lines
    assert lines == new
    assert all(first.end < second.start for first, second in pairwise(found))


def test_an_overlap_is_a_conflict_and_the_rest_is_rejected(bench, file):
    file.write_bytes(b"top\n" + NEW.replace(b"FOUR", b"mine"))
    (section,) = Browser(bench.checkpoints).diff(turns(bench)[0].turn.id, "a").sections
    assert (section.conflicts, section.line_now(6)) == ({hunks(bench)[1].id}, 7)
    assert decide(bench, "rejected").left == [Left("a", CONFLICT)]
    assert file.read_bytes() == b"top\n" + OLD.replace(b"four", b"mine")
    assert [hunk.verdict for hunk in hunks(bench)] == ["rejected", "pending", "rejected"]
    kept = bench.rows("SELECT data FROM replaced JOIN contents ON digest = content")
    assert kept == [(b"top\n" + NEW.replace(b"FOUR", b"mine"),)]


def test_a_line_that_the_user_has_removed_already_is_not_removed_twice(bench, project):
    (project / "a").write_bytes(b"x\n\ny\n")
    bench.write("a", b"x\n\n\ny\n")
    (project / "a").write_bytes(b"X\n\ny\n")
    assert decide(bench, "rejected").left == [Left("a", CONFLICT)]
    assert (project / "a").read_bytes() == b"X\n\ny\n"
    (project / "a").write_bytes(b"top\nx\n\ny\n")
    assert not decide(bench, "rejected").left
    assert (project / "a").read_bytes() == b"top\nx\n\ny\n"


def test_undo_keeps_what_the_user_wrote_in_place_of_a_rejected_hunk(bench, file):
    decide(bench, "rejected", hunks(bench)[1])
    file.write_bytes(file.read_bytes().replace(b"four", b"mine"))
    assert not bench.undo().uncertain
    assert file.read_bytes() == OLD.replace(b"four", b"mine")
    with pytest.raises(MaxwellError, match="has been undone"):
        decide(bench, "rejected", hunks(bench)[0])


def test_decisions_after_a_redo_are_undone_with_it(bench, file):
    first, second, _ = hunks(bench)
    decide(bench, "rejected", first)
    bench.undo()
    bench.redo()
    decide(bench, "pending", first)
    decide(bench, "rejected", second)
    bench.undo()
    assert file.read_bytes() == OLD
    bench.redo()
    assert file.read_bytes() == NEW.replace(b"FOUR", b"four")


def test_a_later_turn_survives_and_undo_passes_over_a_turn_that_is_all_rejected(bench, file):
    bench.new_turn()
    bench.write("a", NEW + b"eight\n")
    decide(bench, "rejected", hunks(bench)[0])
    assert file.read_bytes() == NEW.replace(b"ONE", b"one") + b"eight\n"
    decide(bench, "rejected", turn=2)
    bench.undo()
    assert file.read_bytes() == OLD


def test_every_kind_of_change_is_rejected_and_brought_back(bench, another, project):
    fill(project, {"gone/deep/a": "1", "run": "x\ny\n", "swap": "s", "binary": "\0a"})
    (project / "gone").chmod(0o750)
    (project / "link").symlink_to("run")
    before = picture(project)
    bench.shell(
        "rm -r gone swap; mkdir -p made/deep empty swap; touch made/deep/b swap/c; chmod 700 run; echo z >> run;"
        " ln -sfn binary link; echo b >> binary"
    )
    after = picture(project)
    names = ["binary", "empty", "gone/deep/a", "link", "made/deep/b", "run", "swap", "swap/c"]
    assert turns(bench)[0].tally == Tally(files=8, added=1, removed=2, hunks=9, pending=9)
    assert paths(Browser(bench.checkpoints).files(1)) == names
    assert not decide(bench, "rejected").left
    assert picture(project) == before
    assert not decide(another(), "pending").left
    assert picture(project) == after
    decide(bench, "rejected", next(hunk for hunk in hunks(bench) if hunk.part == "mode"))
    assert picture(project)["run"] == (before["run"][0], after["run"][1])
    bench.undo()
    assert picture(project) == before


def test_a_new_file_that_the_user_has_worked_on_is_not_removed(bench, project):
    bench.write("new/a", b"max\n")
    (project / "new/a").write_bytes(b"max\nmine\n")
    assert decide(bench, "rejected").left == [Left("new/a", CONFLICT)]
    assert (project / "new/a").read_bytes() == b"max\nmine\n"


def test_a_database_goes_back_with_its_log_or_not_at_all(bench, project):
    fill(project, {"db": "\0one"})
    bench.shell("echo two >> db; printf '\\0log' > db-wal")
    after = picture(project)
    decide(bench, "rejected", path="db")
    assert list(picture(project)) == ["db"]
    decide(bench, "pending", path="db-wal")
    assert picture(project) == after
    fill(project, {"db-wal": "\0later"})
    assert sorted(paths(decide(bench, "rejected", path="db").left)) == ["db", "db-wal"]
    assert picture(project)["db"] == after["db"]


def test_an_uncertain_change_is_marked_and_rejected_only_by_name(bench, project):
    with bench.call("rm a"):
        fill(project, {"notes": "mine"})
    turns(bench)
    assert [each.uncertain for each in Browser(bench.checkpoints).files(1)] == [True]
    assert decide(bench, "rejected").left == [Left("notes", UNCERTAIN)]
    assert (project / "notes").exists()
    decide(bench, "rejected", path="notes")
    assert picture(project) == {}


def test_a_verdict_on_many_leaves_earlier_ones_and_new_work_asks_again(bench, file):
    decide(bench, "accepted", hunks(bench)[0])
    bench.write("a", NEW + b"eight\n")
    assert turns(bench)[0].tally.pending == 3
    decide(bench, "accepted", hunks(bench)[0])
    decide(bench, "rejected", path="a")
    assert file.read_bytes() == OLD.replace(b"one", b"ONE")


def test_a_write_that_fails_or_is_cut_short_can_be_repeated(bench, file, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    def die(*_):
        raise KeyboardInterrupt

    hunk = hunks(bench)[0]
    with monkeypatch.context() as patch:
        patch.setattr(restore, "take", refuse)
        assert decide(bench, "rejected", hunk).left == [Left("a", "Permission denied")]
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Hunks, "judge", die)
        decide(bench, "rejected", hunk)
    assert hunks(bench)[0].verdict == "pending"
    assert decide(bench, "rejected", hunk).flipped == [hunk]
    assert file.read_bytes() == NEW.replace(b"ONE", b"one")


def test_a_dropped_turn_takes_its_review_along(another, project):
    bench = another(Limits(turns=1))
    (project / "a").write_bytes(OLD)
    bench.write("a", NEW)
    decide(bench, "rejected", hunks(bench)[0])
    bench.new_turn()
    bench.write("b", b"b")
    assert bench.rows("SELECT data FROM contents") == [(b"b",)]
    assert bench.rows("SELECT * FROM hunks") == bench.rows("SELECT * FROM replaced") == []


def test_a_store_of_format_1_is_reviewed(bench, project):
    (project / "a").write_bytes(NEW)
    mode = (project / "a").stat().st_mode & 0o777
    bench.checkpoints.store.folder.mkdir(parents=True)
    db = apsw.Connection(str(bench.checkpoints.store.file))
    db.execute(store._FORMAT_1 + "PRAGMA user_version = 1")
    db.execute("INSERT INTO about VALUES (?, '')", (os.fsencode(project),))
    db.execute("INSERT INTO turns VALUES (1, 'turn', 'c', 'r', 1.0, 1, NULL, 'standing')")
    old, new = map(store.Contents(db).keep, (OLD, NEW))
    db.execute(
        "INSERT INTO changes VALUES (1, 1, '', x'61', 'file', ?, ?, 'file', ?, ?, '')", (mode, old, mode, new)
    )
    db.close()
    decide(bench, "rejected", hunks(bench)[2])
    assert (project / "a").read_bytes() == NEW.replace(b"SEVEN", b"seven")
    bench.undo()
    assert (project / "a").read_bytes() == OLD


def test_looking_makes_no_store_and_writes_to_none(bench, project):
    assert (turns(bench), bench.checkpoints.store.folder.exists()) == ([], False)
    bench.write("new/a", NEW)
    turns(bench)
    (project / "new/a").write_bytes(OLD)
    written = bench.checkpoints.store.file.read_bytes()
    Browser(bench.checkpoints).diff(turns(bench)[0].turn.id, "new/a")
    assert bench.checkpoints.store.file.read_bytes() == written
    shutil.rmtree(bench.checkpoints.store.folder)
    assert turns(bench) == []


def test_any_checkpoint_is_reached_from_any_other_also_across_a_branch(bench, project):
    def turn(data):
        before = picture(project)
        bench.new_turn()
        bench.write("a", data)
        bench.write(f"{len(data)}/b", data)
        key = turns(bench)[0].turn.id
        points.update({(key, False): before, (key, True): picture(project)})

    points = {}
    turn(b"1\n")
    turn(b"1\n2\n")
    bench.undo()
    turn(b"1\n3\n4\n")
    for start in points:
        for end in points:
            go(bench, *start)
            journey = go(bench, *end)
            assert picture(project) == points[end]
            differing = {path for path, _ in points[start].items() ^ points[end].items()}
            assert (set(paths(journey.expected.changed)), journey.expected.uncertain) == (differing, [])


def test_a_return_keeps_the_users_edits_unless_forced_and_can_be_taken_back(bench, file, project):
    bench.new_turn()
    bench.write("b", b"max\n")
    file.write_bytes(NEW.replace(b"two", b"mine"))
    (project / "b").write_bytes(b"mine\n")
    before = picture(project)
    journey = go(bench, 1)
    assert (paths(journey.expected.changed), paths(journey.expected.uncertain)) == (["a"], ["b"])
    assert (file.read_bytes(), (project / "b").exists()) == (OLD.replace(b"two", b"mine"), True)
    assert [each.undone for each in turns(bench)] == [True, True]
    with pytest.raises(MaxwellError, match="changed meanwhile"):
        travel(bench.checkpoints, journey, force=False)
    travel(bench.checkpoints, plan_journey(bench.checkpoints, journey.start), force=False)
    assert picture(project) == before


def test_a_forced_return_is_taken_back_by_redo(bench, file, project):
    file.write_bytes(b"all mine\n")
    go(bench, 1, force=True)
    assert file.read_bytes() == OLD
    bench.redo()
    assert file.read_bytes() == b"all mine\n"
