import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.runtime.cache.snapshots import SnapshotFolder


def put(folder, key, data, identity="model", family="kin"):
    written = folder.begin()
    written.write_bytes(data)
    folder.commit(written, identity, key, family)


def keys(folder):
    return sorted(path.name.split(".")[2] for path in folder.path.glob("maxwell.*"))


@pytest.fixture
def folder(tmp_path):
    return SnapshotFolder(tmp_path / "snapshots", limit_bytes=300, reserve_bytes=0)


def test_a_new_snapshot_replaces_the_old_and_belongs_to_one_model(folder):
    put(folder, "a", b"old")
    put(folder, "a", b"new")
    assert (folder.find("model", "a").read_bytes(), folder.find("other", "a"), keys(folder)) == (
        b"new",
        None,
        ["a"],
    )


@given(st.binary(min_size=1, max_size=200), st.data())
def test_c6_any_damage_is_noticed_and_the_file_removed(tmp_path_factory, content, data):
    folder = SnapshotFolder(tmp_path_factory.mktemp("damaged"), 1000, 0)
    put(folder, "a", content)
    at = data.draw(st.integers(0, len(content) - 1))
    flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
    folder.find("model", "a").write_bytes(
        data.draw(st.sampled_from([content[:at], flipped, content + b"\0"]))
    )
    assert (folder.find("model", "a"), keys(folder)) == (None, [])


def test_the_least_recently_used_goes_first(folder):
    for age, key in enumerate("abc"):
        put(folder, key, key.encode() * 100)
        os.utime(folder.find("model", key), (age, age))
    folder.find("model", "a")
    put(folder, "d", b"d" * 100)
    assert keys(folder) == ["a", "c", "d"]


def test_one_larger_than_the_budget_evicts_no_other(folder):
    put(folder, "a", b"a")
    with pytest.raises(OSError, match="disk_limit"):
        put(folder, "a", b"b" * 301)
    assert (keys(folder), folder.find("model", "a").read_bytes()) == (["a"], b"a")


def test_only_maxwells_own_files_are_ever_removed(folder):
    put(folder, "a", b"1")
    put(folder, "a", b"1", identity="other")
    put(folder, "a-title", b"1")
    put(folder, "ab", b"1")
    (abandoned := folder.begin()).write_bytes(b"cut short")
    os.utime(abandoned, (0, 0))
    (folder.path / "mine.kv").write_bytes(b"x" * 1000)
    folder.prepare()
    folder.delete("a")
    assert (keys(folder), (folder.path / "mine.kv").exists()) == (["ab"], True)


def test_the_last_of_a_disk_is_not_taken(tmp_path):
    with pytest.raises(OSError, match="nearly full"):
        SnapshotFolder(tmp_path, 1000, reserve_bytes=2**62).begin()


def test_a_key_without_a_snapshot_gets_the_last_used_of_its_family(folder):
    for age, (key, family) in enumerate([("a", "kin"), ("b", "kin"), ("c", "strangers")]):
        put(folder, key, key.encode(), family=family)
        os.utime(folder.find("model", key), (age, age))
    assert folder.find("model", "fork", "kin").read_bytes() == b"b"
    assert folder.find("model", "a", "kin").read_bytes() == b"a"
    assert [folder.find("model", "fork"), folder.find("other", "fork", "kin")] == [None, None]
