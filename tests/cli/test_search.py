import json

import pytest

from app.cli.commands import run_cli
from app.store.database import Database
from tests.support.command_line import maxwell
from tests.support.history import say


@pytest.fixture
async def stored(folders, project):
    database = Database(folders.database)
    conversation = await say(database, "hello \x1b[2J [bold]there", "Pass --jinja to it", workspace=project)
    await say(database, "jinja elsewhere")
    await database.close()
    return conversation


@pytest.fixture
def search(stored, project, monkeypatch, capsys):
    monkeypatch.chdir(project)
    return lambda *arguments: (run_cli(["search", *arguments]), *capsys.readouterr())


def test_it_needs_no_model_and_no_sound_settings(stored, project, configure):
    configure("theme = ")
    done = maxwell("search", "--jinja", "--json", cwd=project)
    [hit] = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert (hit["conversation"], hit["message"], hit["excerpt"]) == (stored, 2, "Pass --jinja to it")
    assert hit["marks"] == [[5, 12]]


@pytest.mark.parametrize(
    ("arguments", "messages"),
    [
        (["jinja"], [3, 2]),
        (["jinja", "--here"], [2]),
        (["--", "--jinja"], [2]),
        (["-hello"], [3, 2]),
        (["jinja", "-elsewhere"], [2]),
        (["jinja", "--limit", "1", "--offset", "1"], [2]),
        (["absent"], []),
    ],
)
def test_arguments(search, arguments, messages):
    status, output, _ = search("--json", *arguments)
    assert (status, [hit["message"] for hit in json.loads(output)]) == (0, messages)


def test_plain_output_is_only_text_and_says_what_it_left_out(search):
    assert "You: hello \\x1b[2J [bold]there" in search("hello")[1]
    assert "1 of 2 messages" in search("jinja", "--limit", "1")[2]


def test_a_malformed_query_is_wrong_use_and_is_pointed_at(search):
    status, output, errors = search("中文 AND OR b")
    assert (status, output) == (2, "")
    assert errors.splitlines()[1:] == ["  中文 AND OR b", "       ^^^"]
    assert "AND needs a term after it" in errors
