"""Fixtures for tests that download a model. A conftest imports those that it needs."""

import threading

import pytest

from app.runtime.engines import download
from tests.support.hub_server import HubServer
from tests.support.random_gguf import write_tiny_model
from tests.support.release_server import stand_in_server


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, an engine that only answers probes, and a stand-in hub to fetch from."""
    engine = tmp_path / "llama-server"
    engine.write_bytes(stand_in_server())
    engine.chmod(0o755)
    monkeypatch.setenv("MAXWELL_ENGINE", str(engine))
    monkeypatch.setenv("MAXWELL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_TOKEN", "made-up")
    with HubServer() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        yield server


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    return write_tiny_model(tmp_path_factory.mktemp("weights") / "w.gguf", "dense").read_bytes()


@pytest.fixture
def held(monkeypatch):
    """Downloads stall once they have written something, until this is set. They can still be stopped."""
    release, count = threading.Event(), download._Transfer._count

    def stalling(transfer, block, verb):
        count(transfer, block, verb)
        while verb == "Downloading" and transfer._done > 100_000 and not release.wait(0.02):
            count(transfer, b"", verb)

    monkeypatch.setattr(download._Transfer, "_count", stalling)
    yield release
    release.set()
