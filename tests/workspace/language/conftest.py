import pytest

from app.host.settings import LanguageSettings
from app.workspace.language.servers import LanguageServers
from tests.support.languages import Noting


@pytest.fixture
async def serve(project, monkeypatch):
    """Makes the project's servers, with no sandbox, from a command for Python or from what is installed."""
    monkeypatch.setattr("app.workspace.language.servers.CHECK_SECONDS", 50)
    made = []

    async def serve(command=None, sandbox=None):
        settings = LanguageSettings(servers={} if command is None else {"python": command})
        made.append(servers := LanguageServers(project, lambda: settings))
        servers.sandbox, servers.watcher = sandbox, Noting()
        await servers.refresh()
        return servers

    yield serve
    for servers in made:
        await servers.close()
