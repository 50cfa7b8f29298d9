"""The real program with a real tray."""

import signal
import subprocess
import sys
from contextlib import closing

import pytest

from app.host.folders import RESOURCES
from tests.support.display import TRAY_ICON, Display, ending, until
from tests.support.scripted import Say
from tests.ui.desk import answer_titles


@pytest.fixture
def display(server, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    answer_titles(server)
    with closing(Display()) as started:
        yield started


def launch(display, *arguments):
    return display.start(sys.executable, "-m", "app", *map(str, arguments))


def windows(display):
    return display.xdotool("search", "--onlyvisible", "--name", " Maxwell$").split()


def in_front(display, folder):
    # The window manager goes on naming a window that has been hidden.
    return (
        windows(display) and display.xdotool("getwindowfocus", "getwindowname") == f"{folder.name} — Maxwell"
    )


def test_closing_hides_and_a_click_a_launch_or_the_loss_of_the_tray_brings_it_back(
    display, server, project, tmp_path
):
    def close():
        display.xdotool("key", "alt+F4")
        until(lambda: not windows(display))

    server.script(Say("Hello."))
    display.start_tray()
    program = display.open(project)
    display.send("hi")
    until(lambda: server.requests)
    display.xdotool(
        "getwindowfocus",
        "windowsize",
        "--sync",
        "%1",
        "700",
        "500",
        "windowmove",
        "--sync",
        "%1",
        "120",
        "90",
    )
    place = display.xdotool("getwindowfocus", "getwindowgeometry")
    close()
    until(lambda: windows(display) or display.xdotool("mousemove", *TRAY_ICON, "click", "1"))
    until(lambda: in_front(display, project))
    until(lambda: display.xdotool("getwindowfocus", "getwindowgeometry") == place)
    close()
    assert ending(launch(display, tmp_path)) == (0, [])
    until(lambda: in_front(display, tmp_path))
    close()
    display.stop_tray()
    until(lambda: in_front(display, tmp_path))
    display.xdotool("key", "alt+F4")
    assert ending(program) == (0, [])


def test_of_two_started_at_once_one_stays_hidden_and_its_menu_quits(display, project, folders, monkeypatch):
    display.start_tray()
    monkeypatch.setenv("MAXWELL_HOME", str(folders.home / "not this one"))
    both = [launch(display, "--tray", project, "--home", folders.home) for _ in range(2)]
    (gone,) = until(lambda: [each for each in both if each.poll() is not None])
    assert ending(gone) == (0, [])
    (program,) = set(both) - {gone}

    def own_windows():
        return display.xdotool("search", "--onlyvisible", "--pid", str(program.pid)).split()

    until(own_windows)
    assert (folders.running / "desktop.sock").exists()
    assert not windows(display)
    until(
        lambda: (
            len(own_windows()) > 1 or display.xdotool("mousemove", *TRAY_ICON, "click", "3", "sleep", "0.3")
        )
    )
    display.xdotool("key", "q")
    assert ending(program) == (0, [])


def test_a_screen_question_with_no_tray_starts_the_program_and_ends_it(display):
    program = launch(display, "ask-screen", "what", "is", "this?")
    until(lambda: display.xdotool("getwindowfocus", "getwindowpid") == str(program.pid))
    assert not windows(display)
    assert ending(launch(display, "ask-screen")) == (0, [])
    assert not windows(display)
    until(lambda: program.poll() is not None or display.xdotool("key", "Escape", "sleep", "0.5"))
    assert ending(program) == (0, [])


def test_started_hidden_with_broken_settings_it_shows_the_window(display, project, configure):
    configure("not toml")
    program = launch(display, "--tray", project)
    until(lambda: windows(display))
    program.send_signal(signal.SIGTERM)
    assert ending(program) == (0, [])


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--tray", "/no/such"], 2, "is not a folder"),
        (["--tray"], 1, "no display"),
        (["ask-screen", "--", "-what?"], 1, "no display"),
    ],
)
def test_what_cannot_start_says_why(arguments, status, said, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    command = [sys.executable, "-m", "app", *arguments]
    done = subprocess.run(command, cwd=RESOURCES.parent, capture_output=True, text=True)
    assert done.returncode == status
    assert said in done.stderr
