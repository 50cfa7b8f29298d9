"""run.py, on a copy beside a stand-in project that installs without the network."""

import ast
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

RUN = Path(__file__).parent.parent / "run.py"
PARALLEL = "--numprocesses=auto --maxprocesses=4 --dist=loadgroup"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or shell scripts")
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has system packages to install")

PROJECT = {
    "constraints.txt": "",
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "backend.py": """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    with open("installs", "a") as log:
        log.write("x")
    name, info = "maxwell_desktop-1-py3-none-any.whl", "maxwell_desktop-1.dist-info"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("maxwell.pth", os.getcwd())
        metadata = "Metadata-Version: 2.1\\nName: maxwell-desktop\\nVersion: 1\\nProvides-Extra: test\\n"
        wheel.writestr(info + "/METADATA", metadata)
        wheel.writestr(info + "/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "/RECORD", "")
    return name
""",
    "app/__init__.py": "",
    "app/__main__.py": """
import json, os, sys, time

if sys.argv[1] == "wait":
    try:
        print("ready", flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        sys.exit(42)
facts = {"arguments": sys.argv[1:], "cwd": os.getcwd(), "input": sys.stdin.read(), "prefix": sys.prefix}
print(json.dumps(facts | {"path": os.environ["PATH"], "venv": os.environ.get("VIRTUAL_ENV")}))
sys.exit(7)
""",
    "pytest.py": "import os, sys; print(os.getcwd(), *sys.argv[1:])",
}


class Checkout:
    def __init__(self, root):
        self.root = root / "my checkout"
        for name, text in PROJECT.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        shutil.copy(RUN, self.root)
        self.elsewhere = root / "project"
        (self.elsewhere / "app").mkdir(parents=True)
        (self.elsewhere / "app/__init__.py").write_text("raise SystemExit('the wrong app')")
        # With no package manager on the PATH, nothing can be installed on the machine that runs the tests.
        self.environment = os.environ | {"PATH": str(self.elsewhere), "PYTHONPATH": ".", "PIP_NO_INDEX": "1"}
        self.environment.pop("VIRTUAL_ENV", None)

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, self.root / "run.py", *arguments]
        return subprocess.Popen(command, cwd=self.elsewhere, env=self.environment, text=True, **pipes)

    def run(self, *arguments):
        with self.start(*arguments) as process:
            output, errors = process.communicate("typed")
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    @property
    def installs(self):
        return len((self.root / "installs").read_text())


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """It begins with a broken .venv, and with two runs at once."""
    checkout = Checkout(tmp_path_factory.mktemp("run"))
    (checkout.root / ".venv/bin").mkdir(parents=True)
    (checkout.root / ".venv/bin/python").write_text("not a program")
    with ThreadPoolExecutor() as pool:
        checkout.first_runs = list(pool.map(checkout.run, ["one", "two"]))
    checkout.first_installs = checkout.installs
    return checkout


@pytest.fixture
def script():
    spec = importlib.util.spec_from_file_location("run", RUN)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_a_broken_venv_is_mended_once_and_only_maxwell_writes_to_standard_output(checkout):
    assert [json.loads(run.stdout)["arguments"] for run in checkout.first_runs] == [["one"], ["two"]]
    assert "".join(run.stderr for run in checkout.first_runs).count("Mending") == 1
    assert checkout.first_installs == 1


def test_maxwell_runs_as_if_started_directly(checkout):
    before = checkout.installs
    result = checkout.run("run", "a b", "$HOME")
    assert (result.returncode, result.stderr, checkout.installs) == (7, "", before)
    assert json.loads(result.stdout) == {
        "arguments": ["run", "a b", "$HOME"],
        "cwd": str(checkout.elsewhere),
        "input": "typed",
        "prefix": str(checkout.root / ".venv"),
        "path": checkout.environment["PATH"],
        "venv": None,
    }


@posix
def test_ctrl_c_is_maxwells_to_answer(checkout):
    with checkout.start("wait") as process:
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGINT)
        assert process.wait() == 42


def test_changed_pins_install_again_and_the_test_extra_serves_both(checkout):
    before = checkout.installs
    (checkout.root / "constraints.txt").write_text("this is ! no requirement\n")
    failed = checkout.run("run")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "could not be installed" in failed.stderr and "Traceback" not in failed.stderr
    (checkout.root / "constraints.txt").write_text("rich==15.0.0\n")
    assert checkout.run("test", "-k", "c24").stdout == f"{checkout.root} {PARALLEL} -k c24\n"
    assert checkout.run("run").returncode == 7
    assert checkout.installs == before + 1


def test_an_old_python_gets_a_plain_message():
    ast.parse(RUN.read_text(), feature_version=(3, 6))
    pretend = f"import runpy, sys; sys.version_info = (3, 8); runpy.run_path({str(RUN)!r})"
    result = subprocess.run([sys.executable, "-c", pretend], capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.startswith("Maxwell needs Python 3.11 or newer")


@linux
class TestSystemPackages:
    @pytest.fixture
    def system(self, tmp_path, monkeypatch):
        """Gives a machine with only the named programs, and returns the log of their calls."""

        def system(*programs, user=0, status=0):
            monkeypatch.setenv("PATH", str(tmp_path))
            monkeypatch.setattr(os, "geteuid", lambda: user)
            (tmp_path / "env").symlink_to("/usr/bin/env")
            (tmp_path / "log").touch()
            for name in programs:
                (tmp_path / name).write_text(
                    f'#!/bin/sh\necho {name} "$@" >> "{tmp_path}/log"\nexit {status}\n'
                )
                (tmp_path / name).chmod(0o755)
            return tmp_path / "log"

        return system

    @pytest.mark.parametrize(
        ("manager", "expected"),
        [
            ("apt-get", "apt-get update -qq\napt-get install -y --no-install-recommends g++ libabsent1\n"),
            ("dnf", "dnf install -y gcc-c++ libabsent.so.1()(64bit)\n"),
            ("pacman", "pacman -S --needed --noconfirm gcc absent\n"),
            ("zypper", "zypper --non-interactive install gcc-c++ libabsent.so.1()(64bit)\n"),
        ],
    )
    def test_root_installs_only_what_is_missing(self, script, system, manager, expected):
        log = system(manager)
        libraries = [
            script.library("libabsent.so.1", "libabsent1", "absent"),
            script.library("libc.so.6", "c", "c"),
        ]
        assert script.provide([script.COMPILER, *libraries], "things")
        assert log.read_text() == expected

    def test_sudo_is_used_if_it_needs_no_password(self, script, system):
        log = system("dnf", "sudo", user=1000)
        assert script.provide([script.COMPILER], "things")
        assert log.read_text() == "sudo -n true\nsudo -n dnf install -y gcc-c++\n"

    def test_otherwise_the_command_is_printed_once(self, script, system, tmp_path, capfd, monkeypatch):
        log = system("apt-get", "sudo", user=1000, status=1)
        script.ADVISED = tmp_path / "advised"
        for name in ("MAXWELL_BASE_URL", "MAXWELL_ENGINE"):
            monkeypatch.delenv(name, raising=False)
        for _ in range(2):
            script.prepare_system(["chat"], testing=False)
        output, errors = capfd.readouterr()
        assert output == "" and errors.count("    sudo apt-get install ripgrep bubblewrap g++\n") == 1
        assert log.read_text() == "sudo -n true\n"

    def test_a_python_without_venv_gets_a_plain_message(self, script, system, tmp_path, capfd, monkeypatch):
        system("apt-get", "python3", user=1000, status=1)
        script.VENV = tmp_path / ".venv"
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python3"))
        with pytest.raises(SystemExit, match="lacks the venv module"):
            script.create_environment()
        assert f"sudo apt-get install python3.{sys.version_info.minor}-venv" in capfd.readouterr().err

    @pytest.mark.parametrize(
        ("display", "arguments", "wanted"),
        [
            (":0", [], True),
            (":0", ["--tray"], True),
            (":0", ["."], True),
            (":0", ["run", "."], False),
            (":0", ["doctor"], False),
            (":0", ["--help"], False),
            ("", [], False),
        ],
    )
    def test_qts_libraries_are_wanted_only_for_a_window(
        self, script, monkeypatch, display, arguments, wanted
    ):
        monkeypatch.setenv("DISPLAY", display)
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        asked = []
        script.provide = lambda needs, what: asked.append(needs) or True
        script.prepare_system(arguments, testing=False)
        assert (script.WINDOW in asked) == wanted
