import asyncio
import stat
import subprocess
import sys

import pytest

from app.host import instance
from app.host.folders import RESOURCES
from app.host.instance import Instance, Launch, LoopbackPort, SocketFile
from app.host.later_launches import receive_launches
from app.host.threads import cancel_and_wait
from app.protocol.errors import MaxwellError

ODD = Launch("/a b/\udcff", hidden=True, question='two\nlines, "é"')


@pytest.mark.parametrize("door", [SocketFile, LoopbackPort])
@pytest.mark.parametrize("name", ["home", "long" * 50], ids=["short", "long"])
async def test_a_later_launch_reaches_the_first_whole_and_nonsense_does_not(tmp_path, door, name):
    folder, taken = tmp_path / name / "run", asyncio.Queue()
    first = Instance(folder, door(folder))
    assert first.claim(Launch())
    assert stat.S_IMODE(first.door.path.stat().st_mode) == 0o600
    receiving = asyncio.create_task(receive_launches(first, taken.put_nowait))
    for nonsense in (b"hello\n", b"[" * 5000 + b"\n", b'{"folder": 1}\n', Launch().to_line("wrong key")):
        with first.door.make_socket() as caller:
            door(folder).connect(caller)
            caller.sendall(nonsense)
            assert await asyncio.to_thread(caller.recv, 10) == b""
    assert not await asyncio.to_thread(Instance(folder, door(folder)).claim, ODD)
    assert await taken.get() == ODD
    await cancel_and_wait(receiving)
    assert not first.door.path.exists()


def test_a_suspended_one_is_reported_and_a_killed_one_is_replaced(tmp_path, monkeypatch):
    code = (
        "import sys, pathlib; from app.host.instance import *;"
        "one = Instance(pathlib.Path(sys.argv[1])); print(one.claim(Launch()), flush=True); input()"
    )
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", code, tmp_path], cwd=RESOURCES.parent, stdin=pipe, stdout=pipe
    ) as one:
        assert one.stdout.readline() == b"True\n"
        monkeypatch.setattr(instance, "ANSWER_SECONDS", 0.2)
        with pytest.raises(MaxwellError, match="does not answer"):
            Instance(tmp_path).claim(Launch())
        one.kill()
    heir = Instance(tmp_path)
    assert heir.door.path.exists()
    assert heir.claim(Launch())
    assert heir.listener
    heir.stop_listening()


def test_a_home_that_cannot_be_used_does_not_keep_the_window_from_saying_so(tmp_path, capsys):
    (tmp_path / "home").write_text("a file")
    assert Instance(tmp_path / "home" / "run").claim(Launch())
    assert "will not find this one" in capsys.readouterr().err


def test_a_launch_loads_neither_qt_nor_the_core():
    slow = ["PySide6", "pydantic", "app.core", "asyncio"]
    code = (
        f"import sys, app.__main__, app.host.locks; print([name for name in {slow} if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=RESOURCES.parent) == "[]\n"
