from functools import partial

import pytest

from app.runtime.discovery import Surroundings
from app.wizard.part import WizardPart
from tests.support.fetching import held, hub, weights
from tests.support.scripted import ScriptedServer
from tests.support.surroundings import port_of, set_catalogue
from tests.ui.desk import open_desk

__all__ = ["held", "hub", "weights"]


@pytest.fixture(autouse=True)
def away_from_the_desktop(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")


@pytest.fixture
def running():
    """A model server that Maxwell has not been told of."""
    server = ScriptedServer()
    server.otherwise = "Hello from the server."
    yield server
    server.close()


@pytest.fixture
def launched(theme, project, running, tmp_path):
    """The window with the wizard, in a home that has no model. It looks only at what the test has set up."""
    surroundings = Surroundings((tmp_path / "others",), (port_of(running.url),))
    return partial(open_desk, theme, project, more=[partial(WizardPart, surroundings=surroundings)])


@pytest.fixture
def shop(hub, weights, tmp_path, monkeypatch):
    """The stand-in hub, with a catalogue of two models that it has."""
    set_catalogue(monkeypatch, tmp_path, ("big", "o/big-GGUF", 0.2), ("small", "o/small-GGUF", 0.1))
    for repository in ("o/big-GGUF", "o/small-GGUF"):
        hub.publish(repository, {"m-Q8_0.gguf": weights})
    return hub
