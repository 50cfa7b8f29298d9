"""Reads the text in a picture, in a process that ends with the job. Nothing of it touches the disk."""

import asyncio
import json
import math
import struct
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from app.host.itself import start_itself
from app.host.piped import PipedChild
from app.host.threads import in_thread, uninterrupted
from app.protocol.errors import MaxwellError

if TYPE_CHECKING:
    from PIL.Image import Image

WORKER = "ocr-worker"
# Width and height. The RGB bytes follow, and the answer is a JSON list.
HEADER = struct.Struct(">II")
MOST_PIXELS = 2 * 3840 * 2160
TIME_LIMIT = 120


async def read_text(image: "Image", seconds: float = TIME_LIMIT) -> list[str]:
    """Its blocks of text in reading order: one for each window, pane or column. Cancelling ends the process."""
    try:
        child = start_itself(WORKER)
    except OSError as error:
        raise _failure(str(error)) from error
    # Apart from the reading, since a write to a process that has died can wait for ever.
    threading.Thread(target=_feed, args=(child, image), daemon=True).start()
    try:
        async with asyncio.timeout(seconds):
            answer = await in_thread(lambda: _answer(child))
    except TimeoutError:
        raise MaxwellError(
            f"Reading the text in the image took over {seconds:g} seconds.", "Try a smaller part of it."
        ) from None
    finally:
        await uninterrupted(in_thread(child.kill))
    try:
        blocks: list[str] = json.loads(answer)
    except ValueError:
        complaints = await in_thread(child.last_words)
        raise _failure(complaints[-1] if complaints else "its process ended early") from None
    return blocks


def _failure(cause: str) -> MaxwellError:
    return MaxwellError(
        f"The text in the image could not be read: {cause.rstrip('.')}.",
        "Try a smaller part of it. If that fails too, install Maxwell again.",
    )


def _feed(child: PipedChild, image: "Image") -> None:
    # A process that has died says why on its standard error.
    with suppress(OSError), child.input:
        if (excess := math.sqrt(image.width * image.height / MOST_PIXELS)) > 1:
            image = image.resize((math.ceil(image.width / excess), math.ceil(image.height / excess)))
        child.input.write(HEADER.pack(*image.size))
        child.input.write(image.convert("RGB").tobytes())


def _answer(child: PipedChild) -> bytes:
    with child.output:
        return child.output.readline()
