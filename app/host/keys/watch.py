"""Waits for the hotkey, in the way that this system has."""

import asyncio
import importlib
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from app.host.hotkey import Hotkey
from app.host.threads import call_from_thread, in_thread, uninterrupted
from app.host.wayland import is_wayland


async def watch_hotkey(hotkey: Hotkey, pressed: Callable[[], object]) -> None:
    """Call `pressed` at each press, until cancelled. Raises MaxwellError if the key cannot be had.

    The key does not reach the program that has the focus. No other key is kept.
    """
    if is_wayland():
        portals = await in_thread(partial(importlib.import_module, "app.host.portals"))
        await portals.watch_shortcut(hotkey, pressed)
        return
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "x11")
    keys = await in_thread(partial(importlib.import_module, f"app.host.keys.{system}"))
    listening = keys.listening(hotkey, partial(call_from_thread, asyncio.get_running_loop(), pressed))
    held = ExitStack()
    try:
        await uninterrupted(in_thread(lambda: held.enter_context(listening)))
        await asyncio.Event().wait()
    finally:
        await uninterrupted(in_thread(held.close))
