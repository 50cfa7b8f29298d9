import time

import pytest

from app.core.application import open_maxwell
from app.core.downloads import Downloads
from app.host.folders import Folders
from app.protocol.bus import EventBus
from app.protocol.errors import MaxwellError
from tests.support.driving import until


def endless(unwound):
    def fetch(name, reporter):
        try:
            while True:
                reporter.progress(f"Downloading {name}", 1, 2)
                time.sleep(0.01)
        finally:
            unwound.append(name)

    return fetch


async def test_a_download_starts_once_and_ends_when_stopped_or_at_exit():
    unwound, events = [], EventBus()
    downloads = Downloads(endless(unwound), events)
    with events.subscribe() as published:
        for name in ("a", "a", "b"):
            downloads.start(name)
        await until(lambda: [each.done for each in downloads.current.values()] == [1, 1])
        await downloads.stop("a")
        assert (unwound, list(downloads.current)) == (["a"], ["b"])
        await downloads.close()
        assert unwound == ["a", "b"]
        assert published.drain() == []


async def test_the_model_that_is_loading_is_deleted_only_after_it_is_unloaded(
    folders, configure, tmp_path, monkeypatch
):
    fetch = endless([])
    monkeypatch.setattr("app.runtime.local.prepare", lambda folders, settings, *rest: fetch(*rest))
    configure('model = "QWEN3.5-4B"')
    folders = Folders(folders.home, tmp_path / "cache")
    (folders.models / "qwen3.5-4b").mkdir(parents=True)
    async with open_maxwell(folders) as app:
        app.warm_up()
        await until(lambda: app.status.state == "preparing")
        with pytest.raises(MaxwellError, match="in use"):
            await app.delete_model("qwen3.5-4b")
        await app.unload_model()
        await app.delete_model("qwen3.5-4b")
    assert not (folders.models / "qwen3.5-4b").exists()


async def test_writing_down_the_automatic_choice_is_no_change_of_model(folders, monkeypatch):
    class Chosen:
        class model:
            name = "best"

    def replace(launch, **_):
        raise MaxwellError("Far enough.")

    monkeypatch.setattr("app.runtime.local.prepare", lambda *_: Chosen)
    monkeypatch.setattr("app.runtime.local.replace", replace)
    async with open_maxwell(folders) as app:
        first = app.tiers.smart.current
        with pytest.raises(MaxwellError, match="Far enough"):
            await first.describe()
        await app.reload_settings()
        assert (app.settings.model, app.tiers.smart.current) == ("best", first)
        await app.save_settings(model=None)
        assert app.tiers.smart.current is not first
