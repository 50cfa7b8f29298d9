"""Joins the screen question to the window and the core."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from app.core.session import Session
from app.host.memory import trim_memory
from app.host.threads import in_thread
from app.ui.capture.choosing import Asked, Choosing
from app.ui.capture.focus import bring_forward
from app.ui.capture.handover import Handover
from app.ui.capture.overlay import Overlay
from app.ui.capture.panel import Trouble
from app.ui.capture.shortcut import Shortcut, Watch, watch_desktop
from app.ui.jobs import Action, describe
from app.ui.stage import Part, Stage
from app.ui.widgets import discard
from app.vision.capture import capture_screen, load_capture
from app.vision.shot import Shot

if TYPE_CHECKING:
    from app.core.screen import ScreenQuestion
    from app.ui.capture.answer import Answer

# How long a menu or a window of ours may take to fade from the screen.
_FADE_SECONDS = 0.25


async def _free_pictures() -> None:
    # Qt deletes the windows first.
    await asyncio.sleep(_FADE_SECONDS)
    await in_thread(trim_memory)


class CapturePart(Part):
    """There is one overlay at most, and one answer. A new question ends the one before."""

    def __init__(
        self,
        stage: Stage,
        set_up: Action | None = None,
        capture: Callable[[], Awaitable[Shot]] = capture_screen,
        watch: Watch = watch_desktop,
    ) -> None:
        """`set_up` lets the user choose a model, and returns when they are done."""
        self._stage, self._set_up, self._capture = stage, set_up, capture
        self._handover = Handover(stage)
        self._choosing: asyncio.Task[None] | None = None
        self._tracked: set[asyncio.Task[None]] = set()
        self._overlay: Overlay | None = None
        self._answer: Answer | None = None
        self._trouble: Trouble | None = None
        requests = stage.window.requests
        stage.window.commands.add("&Chat", 20, "Ask About the Sc&reen…", lambda: requests.ask_screen.emit(""))
        requests.ask_screen.connect(self._start)
        self._shortcut = Shortcut(stage, watch, partial(self._start, "", from_menu=False))
        self._shortcut.register()
        stage.jobs.start(partial(in_thread, load_capture))

    async def enter(self, session: Session) -> None:
        self._handover.enter(session)

    def _start(self, text: str, *, from_menu: bool = True) -> None:
        if self._choosing is None or self._choosing.done():
            self._choosing = self._track(partial(self._ask, text, from_menu))
        elif self._overlay is not None:
            self._stage.jobs.start(partial(self._overlay.recall, text))

    def _track(self, action: Action) -> "asyncio.Task[None] | None":
        """Start a job of the screen question. A program that was started only to ask may end with the last of them."""
        if task := self._stage.jobs.start(action):
            self._tracked.add(task)
            task.add_done_callback(self._on_closed)
        return task

    def _on_closed(self, task: "asyncio.Task[None]") -> None:
        self._tracked.discard(task)
        if not self._tracked:
            self._stage.window.requests.screen_closed.emit()
            self._stage.jobs.start(_free_pictures)

    async def _ask(self, text: str, from_menu: bool) -> None:
        earlier, asked = self._answer, None
        try:
            if earlier is not None:
                earlier.panel.hide()
            if self._trouble is not None:
                self._trouble.close()
            if from_menu or earlier or self._trouble:
                await asyncio.sleep(_FADE_SECONDS)
            asked = await self._choose(await self._capture(), text)
        except Exception as error:
            self._track(partial(self._report, describe(error), text))
        if earlier is not None and earlier.is_open:
            if asked:
                earlier.panel.close()
            else:
                earlier.panel.show()
        if asked:
            self._track(partial(self._show_answer, asked))

    async def _choose(self, shot: Shot, text: str) -> Asked | None:
        self._overlay = Overlay(self._stage.window.theme, shot, text)
        choosing = Choosing(self._overlay, shot, self._begin)
        try:
            return await choosing.run()
        finally:
            self._overlay = None
            # Stopping the model can take a while, and the hotkey has to work again at once.
            if self._track(choosing.close) is None:
                await choosing.close()

    async def _begin(self) -> "ScreenQuestion":
        await in_thread(partial(import_module, "app.core.screen"))
        from app.core.screen import ScreenQuestion

        session = self._handover.session
        return ScreenQuestion(self._stage.maxwell, session.workspace if session else None)

    async def _show_answer(self, asked: Asked) -> None:
        from app.ui.capture.answer import Answer

        self._answer = answer = Answer(self._stage, asked.question, self._handover, self._set_up)
        answer.panel.settle(asked.room, asked.region)
        try:
            await answer.run(asked.text)
        finally:
            if self._answer is answer:
                self._answer = None

    async def _report(self, message: str, text: str) -> None:
        """In a window of its own, since the main one may be hidden."""
        closed = asyncio.Event()
        self._trouble = trouble = Trouble(self._stage.window.theme, message)
        trouble.closed.connect(lambda: closed.set())
        trouble.retried.connect(lambda: self._stage.window.requests.ask_screen.emit(text))
        try:
            await bring_forward(trouble)
            await closed.wait()
        finally:
            self._trouble = None
            discard(trouble)
