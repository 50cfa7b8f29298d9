import os
from pathlib import Path

import pytest

from app.host.sandbox.layout import Layout
from app.host.sandbox.probe import Probe
from app.host.sandbox.sandbox import Sandbox
from app.host.settings import LanguageSettings, SandboxSettings
from app.host.shell import shell_prefix
from app.protocol.errors import MaxwellError
from app.workspace.language.catalogue import language_of
from app.workspace.language.launch import NoServer, plan_launch
from app.workspace.workspace import is_secret

PROBE = Probe(SandboxSettings(), shell_prefix)


def install(path, script=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def plan(project, sandbox=None, **servers):
    settings = LanguageSettings(servers=servers)
    return plan_launch(language_of(Path("a.py"), settings), settings, project, sandbox)


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", str(tmp_path / "programs"))
    return tmp_path / "programs"


@pytest.fixture
def sandbox(project, folders):
    folders.home.mkdir(exist_ok=True)
    return Sandbox(PROBE, Layout(project, folders.scratch(project), folders.home, is_secret), tuple)


@pytest.mark.parametrize(
    ("name", "settings", "title"),
    [
        ("A.PY", {}, "Python"),
        ("a.jsx", {}, "TypeScript and JavaScript"),
        ("a.txt", {}, None),
        ("a.py", {"enabled": False}, None),
        ("a.ts", {"servers": {"javascript": []}}, None),
        ("a.ex", {"servers": {"ex": ["elixir-ls"]}}, ".ex files"),
        ("a.go", {"servers": {"go": ["other"]}}, "Go"),
        ("a.pem", {"servers": {"pem": ["any"]}}, None),
    ],
)
def test_a_files_language(name, settings, title):
    assert getattr(language_of(Path(name), LanguageSettings(**settings)), "title", None) == title


def test_the_workspaces_programs_run_only_when_named_by_path(project, programs, monkeypatch):
    own = install(project / ".venv/bin/ty")
    programs.mkdir()
    (programs / "ty").symlink_to(own)
    monkeypatch.chdir(project)
    monkeypatch.delenv("MAXWELL_LANGUAGE_PATH")
    monkeypatch.setenv("PATH", os.pathsep.join([str(own.parent), ".venv/bin", "", str(programs)]))
    with pytest.raises(NoServer, match="uv tool install ty"):
        plan(project)
    with pytest.raises(MaxwellError, match="not found"):
        plan(project, python=["ty"])
    launch = plan(project, python=[".venv/bin/ty", "server"])
    assert launch.arguments == [str(own), "server"]
    assert launch.environment["PATH"] == str(programs)
    assert launch.options == {"untrustedWorkspace": True}


def test_with_no_sandbox_one_that_runs_project_code_must_be_named(project, programs):
    install(programs / "pylsp")
    with pytest.raises(NoServer, match=r"language.servers.python = \['pylsp'\]"):
        plan(project)
    assert plan(project, python=["pylsp"]).name == "pylsp"
    install(programs / "pyright-langserver")
    install(programs / "ty")
    assert plan(project).name == "ty"


def test_only_a_confined_server_is_told_of_the_workspaces_python(project, programs, sandbox):
    install(programs / "pyright-langserver")
    python = install(project / ".venv/bin/python")
    assert plan(project, sandbox).configuration == {"python": {"pythonPath": str(python)}}
    assert plan(project, python=["pyright-langserver"]).configuration == {}


@pytest.mark.parametrize("named", [False, True])
async def test_what_a_server_can_reach_in_the_sandbox(
    serve, project, programs, sandbox, tmp_path, monkeypatch, named
):
    monkeypatch.setenv("SOME_TOKEN", "token")
    (project / ".env").write_text("secret")
    (project / "a.py").write_text("source")
    (private := tmp_path / "private").write_text("private")
    install(
        programs / "pylsp", f'exec 3>&2 2>&-; touch made; echo "[$(cat a.py .env {private})$SOME_TOKEN]" >&3'
    )
    service = (await serve(["pylsp"] if named else None, sandbox)).service(project / "a.py")
    await service.server_for(project / "a.py")
    assert service.status.detail.endswith("[source]")
    assert (project / "made").exists() == named
