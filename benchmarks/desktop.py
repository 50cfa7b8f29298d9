"""The window's start-up time, idle memory and longest stall, beside a bare PySide6 window.

python benchmarks/desktop.py [--rounds N]

It needs Linux with Xvfb, openbox and xdotool, which `run.py test` installs. The model is a scripted server.

Start: from launching the process until a typed letter, selected and copied, reaches the X clipboard.
Memory: the process's proportional set size, after a chat turn, with a file and a terminal open.
Stalls: see desktop_stalls.py. If Chromium is installed, an empty window of its is measured too.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from Xlib import XK, X
from Xlib.display import Display as Connection
from Xlib.error import XError
from Xlib.ext import xtest

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.support.display import Display  # noqa: E402
from tests.support.scripted import Say, ScriptedServer, call  # noqa: E402

BARE = """
from PySide6.QtWidgets import QApplication, QLineEdit, QMainWindow
application = QApplication([])
window = QMainWindow(windowTitle="Bare")
window.setCentralWidget(QLineEdit())
window.resize(1311, 737)
window.show()
application.exec()
"""
SECTION = """## Step {n}

The parser reads **one line** at a time, and `cache_{n}` keeps what it has seen, so the second pass is cheap.

```python
def step_{n}(lines):
    return [line.strip() for line in lines if line]  # keep {n}
```

| Case | Result |
|---|---|
| empty | nothing |
| long | {n} rows |

"""
SETTLE_SECONDS = 5


def wait_for(condition: Callable[[], object], seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The program never got there.")
        time.sleep(0.002)


@contextmanager
def running(display: Display, *command: str) -> Iterator[subprocess.Popen[str]]:
    process = display.start(*command)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


def seconds_to_typing(display: Display, *command: str) -> float:
    with closing(Connection(display.name)) as x:
        clipboard = x.intern_atom("CLIPBOARD")

        def focused() -> bool:
            try:
                window = x.get_input_focus().focus
                return not isinstance(window, int) and window.get_wm_class() is not None
            except XError:
                return False

        def press(*names: str) -> None:
            codes = [x.keysym_to_keycode(XK.string_to_keysym(name)) for name in names]
            for kind, order in ((X.KeyPress, codes), (X.KeyRelease, codes[::-1])):
                for code in order:
                    xtest.fake_input(x, kind, code)

        wait_for(lambda: not x.get_selection_owner(clipboard) and not focused())
        began = time.monotonic()
        with running(display, *command):
            wait_for(focused)
            for keys in (["x"], ["Control_L", "a"], ["Control_L", "c"]):
                press(*keys)
            wait_for(lambda: x.get_selection_owner(clipboard))
            return time.monotonic() - began


def megabytes(process: subprocess.Popen[str], *, children: bool = False) -> float:
    time.sleep(SETTLE_SECONDS)
    first = psutil.Process(process.pid)
    return (
        sum(each.memory_full_info().pss for each in (first, *(first.children(True) if children else ())))
        / 1e6
    )


def working_memory(display: Display, server: ScriptedServer, project: Path) -> float:
    server.script(call("read", path="module.py"), Say(SECTION.format(n=1)))
    program, asked = display.open(project), len(server.requests)
    try:
        display.send("Explain module.py")
        wait_for(lambda: len(server.requests) == asked + 2)
        for keys, text in (("ctrl+p", "module"), ("ctrl+grave", "touch opened")):
            display.xdotool("key", keys, "sleep", "1.5")
            display.send(text)
            time.sleep(1)
        wait_for((project / "opened").exists)
        display.xdotool("key", "ctrl+shift+e", "key", "ctrl+e", "type", "#")
        display.xdotool("key", "ctrl+s")
        wait_for(lambda: (project / "module.py").read_text().startswith("#"))
        return megabytes(program)
    finally:
        program.terminate()
        program.wait(30)


def chromium_memory(display: Display, scratch: Path) -> float | None:
    if (program := shutil.which("chromium")) is None:
        return None
    quiet = (
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    )
    offline = ("--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", f"--user-data-dir={scratch}")
    as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
    with running(display, program, *quiet, *offline, *as_root, "about:blank") as process:
        wait_for(lambda: "Chromium" in display.xdotool("getactivewindow", "getwindowname"))
        return megabytes(process, children=True)


def stalls(display: Display, server: ScriptedServer, project: Path) -> dict[str, float]:
    server.script(Say("".join(SECTION.format(n=n) for n in range(50)), pause=1 / 200))
    child = display.start(sys.executable, str(ROOT / "benchmarks/desktop_stalls.py"), str(project))
    output, errors = child.communicate(timeout=600)
    if child.returncode:
        raise SystemExit(errors)
    measured: dict[str, float] = json.loads(output.splitlines()[-1])
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--rounds", type=int, default=7, help="launches of each program, after one to warm up"
    )
    rounds = parser.parse_args().rounds
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ScriptedServer()) as server,
        closing(Display()) as display,
    ):
        scratch, project = Path(folder), Path(folder, "project")
        project.mkdir()
        shutil.copy(ROOT / "run.py", project / "module.py")
        server.otherwise = "A title"
        # Users' modules are compiled once, and not at every start.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ |= {"MAXWELL_BASE_URL": server.url, "MAXWELL_MODEL": "scripted"}
        bare, maxwell = (sys.executable, "-c", BARE), (sys.executable, "-m", "app", str(project))

        os.environ["MAXWELL_HOME"] = str(scratch / "start")
        launches = [
            [seconds_to_typing(display, *each) for each in (bare, maxwell)] for _ in range(rounds + 1)
        ]
        bare_start, start = map(statistics.median, zip(*launches[1:], strict=True))

        os.environ["MAXWELL_HOME"] = str(scratch / "memory")
        with running(display, *bare) as process:
            bare_memory = megabytes(process)
        memory = working_memory(display, server, project)
        chromium = chromium_memory(display, scratch / "chromium")

        os.environ["MAXWELL_HOME"] = str(scratch / "stalls")
        longest = stalls(display, server, project)

    print(f"{'':<44}{'Maxwell':>10}{'bare':>10}{'ratio':>8}")
    print(f"{'start, seconds':<44}{start:>10.2f}{bare_start:>10.2f}{start / bare_start:>8.2f}")
    print(f"{'memory, MB':<44}{memory:>10.0f}{bare_memory:>10.0f}{memory / bare_memory:>8.2f}")
    if chromium:
        print(
            f"{'memory beside an empty Chromium window':<44}{memory:>10.0f}{chromium:>10.0f}{memory / chromium:>8.2f}"
        )
    for name, milliseconds in longest.items():
        print(f"{f'stall, ms: {name}':<44}{milliseconds:>10.0f}")
    figures = {
        "start_ratio": round(start / bare_start, 2),
        "memory_ratio": round(memory / bare_memory, 2),
        "longest_stall_ms": round(max(longest.values())),
        "chromium_ratio": chromium and round(memory / chromium, 2),
        "stalls_ms": {name: round(milliseconds) for name, milliseconds in longest.items()},
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
