import sys

from app.host.piped import PipedChild
from app.host.processes import Child
from tests.support.driving import alive, until


def test_its_three_streams_are_separate_and_its_input_can_end(tmp_path, monkeypatch):
    monkeypatch.setenv("MAXWELL_API_KEY", "secret")
    script = 'tr a-z A-Z; echo "$GIVEN $MAXWELL_API_KEY" >&2'
    with PipedChild(["/bin/sh", "-c", script], cwd=tmp_path, env={"GIVEN": "given"}) as child:
        with child.input:
            child.input.write(b"words")
        with child.output:
            assert child.output.read() == b"WORDS"
        assert child.wait() == 0
    assert child.last_words() == ["given"]


async def test_it_ends_when_its_parent_is_killed_even_if_it_never_reads():
    parent = """
import os, pathlib
from app.host.piped import PipedChild
child = PipedChild(["/bin/sh", "-c", "sleep 600 & echo $$ $!; wait"], cwd=pathlib.Path(), env={})
print(child.output.readline().decode(), end="", flush=True)
os.kill(os.getpid(), 9)
"""
    with Child([sys.executable, "-c", parent]) as maxwell:
        pids = [int(word) for word in next(maxwell.lines()).split()]
        assert len(pids) == 2
        await until(lambda: not any(map(alive, pids)))
