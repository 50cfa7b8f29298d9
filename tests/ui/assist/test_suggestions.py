import asyncio
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget

from app.ui.assist import suggestions
from app.ui.assist.suggestions import Suggestions
from tests.support.scripted import Say, ScriptedServer
from tests.ui.desk import until

CODE = "def total(prices):\n    \n\nprint(total([]))\n"
Key = Qt.Key


@pytest.fixture
def coder(configure, monkeypatch):
    """The fast model. `asked` holds its requests."""
    monkeypatch.setattr(suggestions, "_PAUSE_MILLISECONDS", 1)
    fast = ScriptedServer()
    fast.asked, fast.says = [], Say("esult = sum(prices)\n    return result")
    fast.infill = lambda request: fast.asked.append(request) or fast.says
    fast.settings = f'[fast]\nbase_url = "{fast.url}"\nmodel = "coder"\n'
    configure(fast.settings)
    yield fast
    fast.close()


def ghost(view):
    return view.findChild(Suggestions).text


async def test_a_pause_brings_a_suggestion_and_tab_accepts_it_in_one_step(opened, open_file, coder):
    async with opened() as desk:
        view = await open_file(desk, CODE, 2)
        desk.type("r")
        typed, bare = view.source.text(), view.grab().toImage()
        await until(lambda: ghost(view))
        assert view.source.text() == typed and view.grab().toImage() != bare
        assert coder.asked[0]["input_prefix"] == "def total(prices):\n    r"
        assert coder.asked[0]["input_suffix"] == "\n\nprint(total([]))\n"
        desk.press(Key.Key_Tab)
        assert "    result = sum(prices)\n    return result\n\nprint" in view.source.text()
        view.undo()
        assert view.source.text() == typed


async def test_it_shrinks_as_it_is_typed_and_goes_at_any_other_key(opened, open_file, coder):
    async with opened() as desk:
        view = await open_file(desk, CODE, 2)
        desk.type("r")
        await until(lambda: ghost(view))
        desk.type("es")
        assert ghost(view).startswith("ult = ")
        desk.press(Key.Key_Right, Qt.KeyboardModifier.ControlModifier)
        assert ghost(view).startswith(" = sum") and "    result\n" in view.source.text()
        for key in (Key.Key_Escape, Key.Key_Left, Key.Key_X):
            desk.press(key)
            assert not ghost(view)
            desk.press(Key.Key_End)
            desk.do("Edit: Suggest a Completion")
            await until(lambda: ghost(view))
        desk.editor.setFocus()
        assert not ghost(view)


async def test_typing_on_hangs_up_on_the_model(opened, open_file, coder):
    coder.says = Say("stale", wait_before=threading.Event())
    async with opened() as desk:
        view = await open_file(desk, CODE, 2)
        desk.type("r")
        await until(lambda: coder.asked)
        coder.says = Say("turn 0")
        desk.type("e")
        await until(coder.hung_up.is_set)
        assert await until(lambda: ghost(view)) == "turn 0"


async def test_only_the_users_typing_in_a_harmless_file_asks_and_only_while_max_rests(
    opened, open_file, coder, server
):
    server.script(Say("Working", wait_after=(gate := threading.Event())))
    async with opened() as desk:
        desk.send("go")
        await desk.sees("Working")
        await open_file(desk, CODE, 2, "busy.py")
        desk.type("busy")
        await asyncio.sleep(0.1)
        gate.set()
        await desk.idle()
        await open_file(desk, "TOKEN=\n", 1, ".env")
        desk.type("secret")
        await asyncio.sleep(0.1)
        view = await open_file(desk, CODE, 2)
        view.source.replace_text(CODE.replace("[]", "[1]"))
        await asyncio.sleep(0.1)
        desk.type("r")
        await until(lambda: ghost(view))
        assert [request["input_prefix"][-2:] for request in coder.asked] == [" r"]


async def test_turned_off_it_suggests_only_when_asked(opened, open_file, coder, configure):
    configure(f"{coder.settings}[editor]\ninline_completion = false\n")
    async with opened() as desk:
        view = await open_file(desk, CODE, 2)
        desk.type("r")
        await asyncio.sleep(0.1)
        desk.type("e")
        desk.press(Key.Key_Backslash, Qt.KeyboardModifier.AltModifier)
        await until(lambda: ghost(view))
        assert [request["input_prefix"][-3:] for request in coder.asked] == [" re"]


async def test_an_open_list_of_completions_keeps_its_tab(opened, open_file, coder):
    async with opened() as desk:
        view = await open_file(desk, CODE, 2)
        desk.type("r")
        await until(lambda: ghost(view))
        QListWidget(desk.window).show()
        desk.press(Key.Key_Tab)
        assert not ghost(view) and "result" not in view.source.text()
