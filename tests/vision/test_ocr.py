import asyncio
import sys

import psutil
import pytest
from PIL import Image

from app.host import itself
from app.protocol.errors import MaxwellError
from app.vision import ocr
from app.vision.ocr import read_text
from tests.support.desktops import FAULTS, desktop, page

TRACEBACK = FAULTS["ZeroDivisionError"]


@pytest.fixture
def children(monkeypatch):
    started = []

    def start(subcommand):
        started.append(itself.start_itself(subcommand))
        return started[-1]

    monkeypatch.setattr(ocr, "start_itself", start)
    return started


async def test_windows_side_by_side_are_read_one_after_the_other_with_their_indentation(children):
    text = "\n".join(await read_text(desktop(TRACEBACK, size=(1400, 620))))
    method = "    def add(self, item, count=1):\n        if count > 0:\n            self.lines.append((item, count))"
    assert text.index(method) < text.index("basket.json") < text.index(TRACEBACK)
    assert "\n    def __init__(self, customer):\n" in text
    assert not psutil.pid_exists(children[0].pid)


async def test_small_text_on_a_4k_screen_is_read():
    screen = Image.new("RGB", (3840, 2160), "#3b5b7a")
    screen.paste(page(TRACEBACK, (600, 130), points=11), (3000, 1900))
    text = "\n".join(await read_text(screen))
    assert 'price_stats.py", line 7' in text and text.endswith("\nZeroDivisionError: division by zero")


async def test_the_time_limit_and_cancelling_both_end_the_process(children):
    picture = page(TRACEBACK, (600, 200))
    with pytest.raises(MaxwellError, match=r"took over 0\.001 seconds"):
        await read_text(picture, seconds=0.001)
    reading = asyncio.create_task(read_text(picture))
    await asyncio.sleep(0)
    reading.cancel()
    await asyncio.wait([reading])
    assert [child.poll() is not None for child in children] == [True, True]


async def test_a_frozen_build_starts_itself_and_a_failure_names_its_cause(tmp_path, monkeypatch):
    program = tmp_path / "maxwell"
    program.write_text('#!/bin/sh\necho "started with $*" >&2\nexit 1\n')
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(MaxwellError, match=r"could not be read: started with ocr-worker\."):
        await read_text(page("words", (800, 600)))
