import asyncio

import pytest
from PIL import Image

from app.agent import picture_text
from app.core.screen import ScreenQuestion
from app.runtime.llama_connection import LlamaConnection
from tests.support.real import BRIEF, reread, running, words

pytestmark = pytest.mark.engine


@pytest.fixture
def prefilled(monkeypatch):
    """The text of each screen that the engine has read ahead. A screen's text is made up from its width."""
    done, prefill = asyncio.Queue(), LlamaConnection.prefill

    async def read_text(image):
        return [words(30, f"w{image.width}")]

    async def watched(self, request):
        await prefill(self, request)
        for attachment in request.messages[-1].attachments:
            done.put_nowait(attachment.text)

    monkeypatch.setattr(picture_text, "read_text", read_text)
    monkeypatch.setattr(LlamaConnection, "prefill", watched)
    return done


def snapshots(folders):
    return {
        path.name for path in folders.snapshots.rglob("*") if path.is_file() and "prefix" not in path.name
    }


async def test_the_last_look_is_read_ahead_and_no_other_keeps_a_snapshot(local, folders, prefilled):
    local("[engine]\nthreads = 1\n")
    async with running(folders) as (app, _):
        unasked = ScreenQuestion(app, None)
        unasked.look(Image.new("RGB", (7, 7)))
        assert "w7" in await prefilled.get()
        question = ScreenQuestion(app, None, BRIEF)
        for width in (8, 9):
            question.look(Image.new("RGB", (width, 8)))
            assert f"w{width}" in await prefilled.get()
        assert snapshots(folders) == set()
        await unasked.close()
        finished = await question.ask("What is this?")
        assert finished.status == "done" and reread(finished.usage) < 30
        await question.close()
    assert all(question.session.conversation in name for name in snapshots(folders)) and snapshots(folders)
