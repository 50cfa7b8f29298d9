import asyncio
import weakref
from contextlib import asynccontextmanager
from functools import partial
from threading import Event

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPushButton

from app.core.screen import ScreenQuestion
from app.llm.http import ServerHttp
from app.protocol.errors import MaxwellError
from app.ui.capture.panel import AnswerPanel, Trouble
from app.ui.capture.part import CapturePart
from app.ui.capture.veil import Veil
from app.ui.chat.approval import ApprovalCard
from app.vision.geometry import Rect, View
from app.vision.shot import Monitor, Shot
from tests.support.scripted import Fail, Say, call
from tests.ui.desk import buttons, text_in, until, visible

KEY, HELD, LEFT = Qt.Key, Qt.KeyboardModifier, Qt.MouseButton.LeftButton
WHITE, RED, BLACK = (255, 255, 255), (255, 0, 0), (0, 0, 0)
# The monitor has twice the pixels that Qt counts, and lies left of the origin.
ORIGIN = -5000
WINDOW = Rect(ORIGIN + 100, 100, 600, 400)
SECRET = (200, 200, 300, 240)


def showing(kind):
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, kind) and each.isVisible()]


async def active(kind):
    return await until(
        lambda: isinstance(window := QApplication.activeWindow(), kind) and window.isVisible() and window
    )


def drag(widget, start, end):
    QTest.mousePress(widget, LEFT, pos=QPoint(*start))
    QTest.mouseRelease(widget, LEFT, pos=QPoint(*end))


def colours(image):
    return {colour for _, colour in image.getcolors()}


class Pixels(bytearray):
    """Unlike a bytearray, it can be referred to weakly."""


class Screen:
    """Stands in for the desktop, and notes what the question was shown."""

    def __init__(self):
        self.shots, self.looks, self.ours_showing = [], [], []
        self.failure = None
        self.closed = 0

    async def capture(self):
        if self.failure:
            raise self.failure
        self.ours_showing += showing(Veil | AnswerPanel | Trouble)
        size = (QGuiApplication.primaryScreen().size() * 2).toTuple()
        image = Image.new("RGB", size, WHITE)
        image.paste(RED, SECRET)
        pixels = Pixels(image.tobytes("raw", "BGRX"))
        self.shots.append(weakref.ref(pixels))
        return Shot((Monitor(View(Rect(ORIGIN, 0, *size), *size), pixels),), (WINDOW,))

    def count_closed(self):
        self.closed += 1


@pytest.fixture
def screen(monkeypatch):
    made, look = Screen(), ScreenQuestion.look
    monkeypatch.setattr(
        ScreenQuestion, "look", lambda self, image: (made.looks.append(image), look(self, image))
    )
    return made


@pytest.fixture
def asking(opened, screen):
    @asynccontextmanager
    async def asking(question="", **options):
        async with opened(more=[partial(CapturePart, capture=screen.capture)], **options) as desk:
            await until(lambda: "Chat: Ask About the Screen…" in dict(iter(desk.window.commands)))
            desk.window.requests.screen_closed.connect(screen.count_closed)
            desk.window.hide()
            assert not screen.shots
            desk.window.requests.ask_screen.emit(question)
            yield desk
        assert not screen.ours_showing

    return asking


async def answered(desk, text):
    await active(Veil)
    desk.press(KEY.Key_Return)
    panel = await active(AnswerPanel)
    await until(lambda: text in text_in(panel) and not buttons(panel, "Stop"))
    return panel


async def test_a_window_is_taken_a_part_blacked_out_and_the_talk_goes_on_in_the_main_window(
    asking, screen, server
):
    server.script("It is **red**.", "Very red.", "Still red.")
    async with asking() as desk:
        veil = await active(Veil)
        await until(lambda: screen.looks)
        QTest.mouseClick(veil, LEFT, pos=QPoint(60, 60))
        await until(lambda: screen.looks[-1].size == (600, 400))
        assert colours(screen.looks[-1]) == {WHITE, RED}
        await desk.click("Black out", veil)
        drag(veil, (150, 120), (100, 100))
        desk.type("what is this?")
        panel = await answered(desk, "It is red.")
        assert screen.looks[-1].size == (600, 400)
        assert dict(map(reversed, screen.looks[-1].getcolors())) == {BLACK: 4000, WHITE: 236_000}
        assert "what is this?" in str(server.requests[0])
        assert not showing(Veil)
        await until(lambda: screen.shots[0]() is None)

        pictures = [weakref.ref(each) for each in screen.looks]
        screen.looks.clear()
        desk.send("how red?")
        await until(lambda: "Very red." in text_in(panel) and buttons(panel, "Continue in Maxwell"))
        assert not screen.closed
        assert not buttons(panel, "Fix it")
        desk.press(KEY.Key_Return, HELD.ControlModifier)
        await until(lambda: screen.closed == 1 and "Very red." in desk.transcript)
        await until(lambda: not any(each() is not None for each in pictures))
        await desk.refocus()
        await desk.turn("and now?", "Still red.")


async def test_the_keyboard_alone_frames_blacks_out_and_undoes(asking, screen):
    async with asking() as desk:
        await active(Veil)
        desk.press(KEY.Key_2, HELD.ControlModifier)
        await until(lambda: screen.looks and screen.looks[-1].size == (600, 400))
        desk.press(KEY.Key_3, HELD.ControlModifier)
        await until(lambda: not isinstance(QApplication.focusWidget(), QLineEdit))
        desk.press(KEY.Key_Right, HELD.ShiftModifier)
        desk.press(KEY.Key_Down)
        await until(lambda: screen.looks[-1].size == (620, 400))
        assert [screen.looks[-1].getpixel((100, y)) for y in (79, 80)] == [WHITE, RED]
        desk.press(KEY.Key_4, HELD.ControlModifier)
        await until(lambda: "press Space" in text_in(QApplication.activeWindow()))
        desk.press(KEY.Key_Space)
        await until(lambda: BLACK in colours(screen.looks[-1]))
        desk.press(KEY.Key_Return)
        desk.press(KEY.Key_Z, HELD.ControlModifier)
        await until(lambda: BLACK not in colours(screen.looks[-1]))


async def test_escape_leaves_nothing_behind(asking, screen, server, folders):
    async with asking("never sent") as desk:
        await active(Veil)
        assert QApplication.focusWidget().text() == "never sent"
        await until(lambda: screen.looks)
        desk.press(KEY.Key_Escape)
        await until(lambda: screen.closed == 1 and screen.shots[0]() is None)
        assert not showing(Veil | AnswerPanel)
        assert not desk.window.isVisible()
    assert not server.requests
    stored = b"".join(file.read_bytes() for file in folders.home.rglob("*") if file.is_file())
    assert b"never sent" not in stored
    assert b"\x89PNG" not in stored


async def test_the_next_overlay_does_not_wait_for_the_last_one_to_be_tidied_away(asking, screen, monkeypatch):
    tidied, close = asyncio.Event(), ScreenQuestion.close

    async def close_slowly(self):
        await tidied.wait()
        await close(self)

    monkeypatch.setattr(ScreenQuestion, "close", close_slowly)
    async with asking() as desk:
        await active(Veil)
        await until(lambda: screen.looks)
        desk.press(KEY.Key_Escape)
        await until(lambda: screen.shots[0]() is None)
        desk.window.requests.ask_screen.emit("")
        try:
            await active(Veil)
        finally:
            tidied.set()


async def test_stop_and_a_failure_each_have_a_way_on(asking, screen, server):
    server.script(Say("Half an", wait_after=Event()), Fail(400, {"message": "no such model"}), "Done.")
    async with asking("why?") as desk:
        await active(Veil)
        desk.press(KEY.Key_Return)
        panel = await active(AnswerPanel)
        await until(lambda: "Half an" in text_in(panel))
        assert not buttons(panel, "Continue in Maxwell")
        desk.press(KEY.Key_Escape)
        await until(lambda: server.hung_up.is_set() and not buttons(panel, "Stop"))
        desk.send("go on")
        await until(lambda: "no such model" in text_in(panel))
        await desk.click("Retry", panel)
        await until(lambda: "Done." in text_in(panel) and not buttons(panel, "Stop"))
        desk.press(KEY.Key_Escape)
        await until(lambda: screen.closed == 1)


async def test_a_cloud_model_waits_for_consent_in_the_panel(asking, server, monkeypatch):
    monkeypatch.setattr(ServerHttp, "remote_host", "models.example")
    server.script("Seen.")
    async with asking("what?") as desk:
        await active(Veil)
        desk.press(KEY.Key_Return)
        panel = await active(AnswerPanel)
        await until(
            lambda: any(
                each.isEnabled()
                for card in visible(panel, ApprovalCard)
                for each in visible(card, QPushButton)
            )
        )
        assert "models.example" in text_in(panel)
        assert not server.requests
        desk.press(KEY.Key_1, HELD.ControlModifier)
        await until(lambda: "Seen." in text_in(panel) and not visible(panel, ApprovalCard))


async def test_a_question_that_was_not_stored_returns_to_the_box(asking, server, monkeypatch):
    async def refuse(self, text):
        raise MaxwellError("The picture is damaged.")

    server.script("Seen.")
    async with asking("what?") as desk:
        with monkeypatch.context() as patch:
            patch.setattr(ScreenQuestion, "ask", refuse)
            panel = await answered(desk, "The picture is damaged.")
        assert QApplication.focusWidget().text() == "what?"
        await desk.click("Retry", panel)
        await until(lambda: "Seen." in text_in(panel))
        assert text_in(panel).count("what?") == 1


async def test_an_answer_steps_aside_for_the_next_shot_and_returns_if_that_is_given_up(
    asking, screen, server
):
    server.script("First.", "Second.")
    async with asking("one") as desk:
        first = await answered(desk, "First.")
        desk.do("Chat: Ask About the Screen…")
        await active(Veil)
        desk.press(KEY.Key_Escape)
        await until(first.isVisible)
        desk.window.requests.ask_screen.emit("two")
        second = await answered(desk, "Second.")
        assert showing(AnswerPanel) == [second]
        assert "First." not in text_in(second)
        assert not screen.closed


async def test_it_works_with_no_folder_open(asking, server):
    server.script("A red box.")
    async with asking(workspace=None, wait=False) as desk:
        await desk.click("Continue in Maxwell", await answered(desk, "A red box."))
        await until(lambda: "A red box." in desk.transcript and not showing(AnswerPanel))


async def test_continuing_does_not_stop_the_main_windows_run(opened, screen, server):
    server.script(call("bash", command="rm -f old"), "A red box.", "Left alone.")
    async with opened(more=[partial(CapturePart, capture=screen.capture)]) as desk:
        desk.send("work")
        await until(lambda: buttons(desk.window, "Deny"))
        desk.window.requests.ask_screen.emit("what?")
        panel = await answered(desk, "A red box.")
        await desk.click("Continue in Maxwell", panel)
        await until(lambda: "still working in the main window" in text_in(panel))
        await desk.click("Deny")
        await desk.sees("Left alone.")
        await desk.idle()
        await desk.click("Retry", panel)
        await until(lambda: "A red box." in desk.transcript)


async def test_a_failed_capture_is_shown_though_the_window_is_hidden(asking, screen):
    screen.failure = MaxwellError("The screen cannot be captured.", "Allow it.")
    async with asking("kept") as desk:
        trouble = await active(Trouble)
        assert "The screen cannot be captured. Allow it." in text_in(trouble)
        screen.failure = None
        await desk.click("Retry", trouble)
        await active(Veil)
        assert QApplication.focusWidget().text() == "kept"
        assert not screen.closed
