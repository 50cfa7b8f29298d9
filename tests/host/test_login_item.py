import os
import plistlib
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from app.core.application import open_maxwell
from app.host.folders import Folders
from app.host.login_item import (
    login_command,
    set_autostart,
    set_launch_agent,
    set_run_value,
    set_start_at_login,
)
from app.protocol.errors import MaxwellError
from tests.support.display import until

AWKWARD = ["two words", "$HOME `id` \"q\" 'q'", "back\\slash\\", "100% %f", "new\nline\ttab", "é;&#~*"]


@pytest.fixture(autouse=True)
def autostart(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return tmp_path / "config" / "autostart"


def test_glib_starts_the_entry_with_exactly_its_arguments(autostart, tmp_path):
    result = tmp_path / "arguments"
    script = f"import sys, pathlib; pathlib.Path({str(result)!r}).write_text(ascii(sys.argv[1:]))"
    set_autostart(autostart, "trial", [sys.executable, "-c", script, *AWKWARD])
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    subprocess.run(["gio", "launch", autostart / "trial.desktop"], env=environment, check=True)
    assert until(lambda: result.exists() and result.read_text()) == ascii(AWKWARD)


async def test_the_entry_follows_the_setting_however_it_is_saved(autostart, server, folders, configure):
    async with open_maxwell(folders) as maxwell:
        await maxwell.save_settings(**{"desktop.start_at_login": True})
        (entry,) = autostart.iterdir()
        assert f"--tray --home {folders.home}" in entry.read_text()
        configure("")
        await maxwell.reload_settings()
        assert not entry.exists()


async def test_a_failure_is_a_notice_and_the_setting_is_saved(autostart, server, folders):
    autostart.parent.write_text("a file in the way")
    async with open_maxwell(folders) as maxwell:
        with maxwell.events.subscribe() as events:
            await maxwell.save_settings(**{"desktop.start_at_login": True})
            assert "Start at login could not be changed" in events.drain()[-1].text
        assert maxwell.settings.desktop.start_at_login


def test_homes_keep_apart_and_the_desktops_own_switch_is_respected(autostart, folders, tmp_path):
    set_start_at_login(folders, True)
    (entry,) = autostart.iterdir()
    entry.write_text(entry.read_text() + "Hidden=true\n")
    set_start_at_login(folders, True)
    set_start_at_login(Folders(tmp_path / "other", folders.cache), False)
    assert entry.read_text().endswith("Hidden=true\n")


def test_the_command_names_only_unusual_folders_and_suits_a_frozen_build(monkeypatch):
    for name in ("MAXWELL_HOME", "MAXWELL_CACHE", "APPIMAGE"):
        monkeypatch.delenv(name, raising=False)
    assert login_command(Folders.from_environment()) == [sys.executable, "-P", "-m", "app", "--tray"]
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert login_command(Folders(Path("/h"), Path("/c"))) == [
        sys.executable,
        "--tray",
        "--home",
        "/h",
        "--cache",
        "/c",
    ]


def test_a_launch_agent(tmp_path):
    set_launch_agent(tmp_path / "agents", "trial", AWKWARD)
    (path,) = (tmp_path / "agents").iterdir()
    job = plistlib.loads(path.read_bytes())
    assert (job["Label"], job["ProgramArguments"], job["RunAtLoad"]) == (path.stem, AWKWARD, True)
    set_launch_agent(tmp_path / "agents", "trial", None)
    assert not path.exists()


def test_the_run_key_with_a_stand_in_registry():
    def query(key, name):
        if name not in key:
            raise FileNotFoundError
        return key[name], 1

    values = {}
    registry = SimpleNamespace(
        HKEY_CURRENT_USER=0,
        REG_SZ=1,
        CreateKey=lambda *_: nullcontext(values),
        QueryValueEx=query,
        SetValueEx=lambda key, name, _, kind, value: key.update({name: value}),
        DeleteValue=dict.pop,
    )
    set_run_value(registry, "trial", ["C:\\Program Files\\Max.exe", "--home", "D:\\my home\\"])
    assert values == {"trial": '"C:\\Program Files\\Max.exe" --home "D:\\my home\\\\"'}
    with pytest.raises(MaxwellError, match="260"):
        set_run_value(registry, "trial", ["x" * 261])
    for _ in range(2):
        set_run_value(registry, "trial", None)
    assert values == {}
