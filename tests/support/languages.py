"""Language servers for tests: the real ty, and the one in language_server.py."""

import json
import shutil
import sys
from importlib.metadata import files
from pathlib import Path

from app.workspace.language.service import Watcher

INSTALLED = str(next(each for each in files("ty") if each.name == "ty").locate().resolve().parent)
"""Where ty is."""


class Scripted:
    """Lies in the project, where the sandbox lets it be read."""

    def __init__(self, project, manner="push"):
        self._project = project
        shutil.copy(Path(__file__).with_name("language_server.py"), project / ".server")
        self.command = (sys.executable, "-S", ".server", manner)
        self.setting = f"language.servers.python = {json.dumps(self.command)}\n"

    def answer(self, **replies):
        """By method, with _ for /. None leaves a request unanswered."""
        named = {method.replace("_", "/"): reply for method, reply in replies.items()}
        (self._project / "answers.json").write_text(json.dumps(named))

    def heard(self, method=None):
        record = self._project / "heard.jsonl"
        lines = record.read_text().split("\n")[:-1] if record.exists() else []
        return [each for each in map(json.loads, lines) if each.get("method") == method]


class Noting(Watcher):
    def __init__(self):
        self.problems = {}
        self.ever = []
        self.troubles = []

    def problems_changed(self, path, problems):
        self.problems[path] = [each.summary for each in problems]
        self.ever += self.problems[path]

    def trouble(self, text):
        self.troubles.append(text)


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
