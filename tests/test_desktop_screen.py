"""The screen question in the real program, with real keys."""

import base64
import io
import re
import sys
from contextlib import closing

import pytest
from PIL import Image

from app.host.hotkey import parse_hotkey
from app.protocol.errors import MaxwellError
from tests.support.display import Display, ending, until
from tests.ui.desk import answer_titles

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Xvfb")
TERMINAL = ("xterm", "-T", "other", "-bg", "#102030", "-fg", "white", "-fa", "monospace", "-fs", "14")


class TwoMonitors(Display):
    def start(self, *command):
        if command[0] == "openbox":
            for monitor in (
                ("left", "600/160x768/200+0+0", "screen"),
                ("right", "766/200x768/200+600+0", "none"),
            ):
                assert super().start("xrandr", "--setmonitor", *monitor).wait() == 0
        return super().start(*command)


@pytest.fixture
def display():
    with closing(TwoMonitors()) as started:
        yield started


def test_a_real_key_asks_about_a_window_that_lies_across_two_scaled_monitors(
    display, server, project, tmp_path, monkeypatch
):
    answer_titles(server)
    server.script("That is a KeyError.", "Fixed.")
    (project / "shop.py").write_text("prices = {}\nprint(prices['tea'])\n")
    monkeypatch.setenv("QT_SCALE_FACTOR", "1.5")
    program = display.open(project)
    typed = tmp_path / "typed"
    script = 'echo; echo " shop.py:2: KeyError"; stty raw; cat > "$0"'
    display.start(*TERMINAL, "-geometry", "60x12+200+100", "-e", "sh", "-c", script, str(typed))

    def active():
        return display.xdotool("getactivewindow", "getwindowname")

    until(lambda: active() == "other" and typed.exists())
    display.xdotool("mousemove", "100", "100")
    # The key is registered some time after the window shows.
    until(lambda: active() == "Ask about the screen" or display.xdotool("key", "ctrl+alt+m", "sleep", "0.5"))
    display.xdotool("key", "Escape")
    until(lambda: active() == "other")
    before = typed.read_bytes()
    display.xdotool("key", "ctrl+alt+m")
    until(lambda: active() == "Ask about the screen")
    display.xdotool("mousemove", "700", "250", "click", "1")
    display.send("what went wrong?")
    until(lambda: server.requests and active() == "Max, about the screen")
    assert "what went wrong?" in str(server.requests[0])
    assert "KeyError" in str(server.requests[0])
    (encoded,) = re.findall(r"base64,([\w+/=]+)", str(server.requests[0]))
    image = Image.open(io.BytesIO(base64.b64decode(encoded))).convert("RGB")
    count, colour = max(image.getcolors(image.width * image.height))
    assert colour == (0x10, 0x20, 0x30)
    assert count > 0.8 * image.width * image.height
    assert typed.read_bytes() == before

    def fixing():
        return "line 2 of `shop.py`" in str([request["messages"][-1] for request in server.requests])

    until(lambda: fixing() or display.xdotool("key", "ctrl+shift+Return", "sleep", "0.2"))
    until(lambda: active().endswith("— Maxwell"))
    program.terminate()
    assert ending(program) == (0, [])


def test_a_key_that_is_taken_is_refused_and_only_the_exact_chord_is_heard(display, monkeypatch):
    from app.host.keys.x11 import listening

    monkeypatch.setenv("DISPLAY", display.name)
    hotkey, heard, last = parse_hotkey("Ctrl+Alt+Shift+1"), [], []
    with listening(hotkey, lambda: heard.append(1)), listening(parse_hotkey("F9"), lambda: last.append(1)):
        with pytest.raises(MaxwellError, match="another program has it"), listening(hotkey, print):
            pass
        until(lambda: last or display.xdotool("key", "F9"))
        until(lambda: heard or display.xdotool("key", "ctrl+alt+shift+1", "sleep", "0.3"))
        heard.clear()
        others = ("1", "ctrl+alt+1", "ctrl+alt+shift+2", "super+ctrl+alt+shift+1")
        display.xdotool("key", *others, "shift+alt+ctrl+1", "Num_Lock", "ctrl+alt+shift+1", "sleep", "0.3")
        until(lambda: len(heard) >= 2)
        assert len(heard) == 2
    with listening(hotkey, print):
        pass
