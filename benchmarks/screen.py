"""How long the screen question makes the user wait.

    python benchmarks/screen.py [--overlay-only] [--presses N]

It starts the real program under Xvfb and openbox, presses the hotkey through XTEST, and times until the X server
shows the overlay's pixels. The other figure is that of screen_ahead.py. Leave the machine idle meanwhile.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from rich.console import Console
from rich.table import Table
from Xlib import XK, X
from Xlib.display import Display
from Xlib.error import XError
from Xlib.ext.xtest import fake_input

from app.host.folders import RESOURCES
from app.ui.capture.veil import TITLE

# No server has port 0, and the overlay needs no model.
NO_MODEL = {"MAXWELL_BASE_URL": "http://127.0.0.1:0/v1", "MAXWELL_MODEL": "none"}


class Wait(NamedTuple):
    """Milliseconds from the key press."""

    mapped: float
    painted: float
    focused: float


def until(condition: Callable[[], object], pause: float = 0.002) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("The program never got there.")
        time.sleep(pause)


@contextmanager
def running(*command: str, **variables: str) -> Iterator[subprocess.Popen[str]]:
    environment = {name: value for name, value in os.environ.items() if name != "WAYLAND_DISPLAY"} | variables
    with subprocess.Popen(
        command,
        env=environment,
        cwd=RESOURCES.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


class Desktop:
    def __init__(self, display: Display) -> None:
        self._display, self._root = display, display.screen().root

    def press(self, *names: str) -> None:
        codes = [self._display.keysym_to_keycode(XK.string_to_keysym(name)) for name in names]
        for kind, order in ((X.KeyPress, codes), (X.KeyRelease, codes[::-1])):
            for code in order:
                fake_input(self._display, kind, code)
        self._display.sync()

    def titles(self, listing: str) -> list[str]:
        """Of the windows in that property of the root that are mapped."""
        found = []
        for key in self.read(self._root, listing) or ():
            with suppress(XError):
                window = self._display.create_resource_object("window", key)
                if window.get_attributes().map_state == X.IsViewable:
                    found.append(bytes(self.read(window, "_NET_WM_NAME") or b"").decode())
        return found

    def read(self, window: Any, name: str) -> Any:
        found = window.get_full_property(self._display.get_atom(name), X.AnyPropertyType)
        return found.value if found else None

    def is_managed(self) -> bool:
        return self.read(self._root, "_NET_NUMBER_OF_DESKTOPS") is not None

    def overlay_in(self, listing: str) -> bool:
        return any(title.startswith(TITLE) for title in self.titles(listing))

    def shows_frame(self) -> bool:
        """The overlay's frame is blue, where the bare desktop is black."""
        height = self._display.screen().height_in_pixels
        data = self._root.get_image(0, height - 1, 1, 1, X.ZPixmap, 0xFFFFFF).data
        blue, _, red = (data.encode() if isinstance(data, str) else data)[:3]
        return bool(blue > red + 50)

    def time_hotkey(self) -> Wait:
        if self.shows_frame():
            raise SystemExit("The screen looks like the overlay already.")
        start, marks = time.perf_counter(), []
        self.press("Control_L", "Alt_L", "m")
        for condition in (
            lambda: self.overlay_in("_NET_CLIENT_LIST"),
            self.shows_frame,
            lambda: self.overlay_in("_NET_ACTIVE_WINDOW"),
        ):
            until(condition)
            marks.append(1000 * (time.perf_counter() - start))
        self.press("Escape")
        until(lambda: not self.overlay_in("_NET_CLIENT_LIST"))
        return Wait(*marks)


def measure_overlay(presses: int) -> list[Wait]:
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (scratch / "project").mkdir()
        screen = ("-noreset", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp")
        server = stack.enter_context(running("Xvfb", *screen))
        assert server.stdout is not None
        there = {"DISPLAY": f":{server.stdout.readline().strip()}", "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
        stack.enter_context(running("openbox", **there))
        desktop = Desktop(stack.enter_context(closing(Display(there["DISPLAY"]))))
        until(desktop.is_managed, 0.05)
        there |= NO_MODEL | {"QT_QPA_PLATFORM": "xcb", "MAXWELL_HOME": str(scratch / "home")}
        program = stack.enter_context(running(sys.executable, "-m", "app", str(scratch / "project"), **there))
        until(lambda: "project — Maxwell" in desktop.titles("_NET_ACTIVE_WINDOW"), 0.05)
        waits, process = [], psutil.Process(program.pid)
        for _ in range(presses):
            until(lambda: process.cpu_percent(1.5) < 3)
            waits.append(desktop.time_hotkey())
        return waits


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--overlay-only", action="store_true", help="start no model")
    parser.add_argument("--presses", type=int, default=10, choices=range(1, 101), metavar="N")
    arguments = parser.parse_args()

    waits = measure_overlay(arguments.presses)
    table = Table("Hotkey to overlay, 1920x1080", "First press", "Median", "Slowest")
    for stage, times in zip(Wait._fields, zip(*waits, strict=True), strict=True):
        table.add_row(stage, *(f"{each:.0f} ms" for each in (times[0], statistics.median(times), max(times))))
    ready = [wait.focused for wait in waits]
    figures: dict[str, object] = {
        "overlay_ms": round(statistics.median(ready)),
        "overlay_first_ms": round(ready[0]),
        "overlay_slowest_ms": round(max(ready)),
        "overlay_mapped_ms": round(statistics.median(wait.mapped for wait in waits)),
    }
    Console().print(table)
    if not arguments.overlay_only:
        from screen_ahead import measure

        results = measure()
        table = Table("First token", "After 10 s of typing", "Nothing ahead", "Times sooner")
        for each in results:
            table.add_row(each.model, f"{each.ahead:.2f} s", f"{each.cold:.2f} s", f"{each.speedup:.1f}")
        Console().print(table)
        figures["screen_ahead_speedup"] = round(min(each.speedup for each in results), 2)
        figures["screen_ahead_speedups"] = {each.model: round(each.speedup, 2) for each in results}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
