import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor

from app.ui.assist.card import EditCard
from app.ui.editor.area import EditorArea
from tests.support.scripted import Fail, Say, ScriptedServer
from tests.ui.desk import buttons, text_in, until, visible

CODE = """\
class Cart:
    def total(self):
        result = 0
        for item in self.items:
            result += item.price
        return result

    def clear(self):
        self.items = []
"""
REPLY = """```python
def total(self):
    result = 0
    for item in self.items:
        result += item.price * item.count
    return result
```"""
CHANGED = CODE.replace("item.price", "item.price * item.count")
Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def model(server, opened):
    """An edit offers no tools, and so would be taken for a request for a title."""
    server.next_reply = lambda request: ScriptedServer.next_reply(server, request)
    return server


async def ask(desk, instruction="count each item"):
    desk.press(Key.Key_K, CTRL)
    (card,) = await until(lambda: visible(desk.window, EditCard))
    desk.send(instruction)
    return card


def shown(card):
    return [line for line in card.changes.toPlainText().split("\n") if line[:1] in ("+", "-")]


def write_at(view, line, text):
    QTextCursor(view.document().findBlockByNumber(line)).insertText(text)


async def test_the_function_at_the_cursor_changes_only_on_accept_and_in_one_step(opened, open_file, model):
    model.script(REPLY)
    async with opened() as desk:
        view = await open_file(desk, CODE, 3)
        card = await ask(desk)
        await until(lambda: buttons(card, "Accept"))
        assert card.field.placeholderText() == "Describe a change to lines 2 to 6"
        assert shown(card) == [
            "-             result += item.price",
            "+             result += item.price * item.count",
        ]
        assert view.source.text() == CODE and not view.source.dirty
        desk.press(Key.Key_Return)
        assert view.source.text() == CHANGED and view.hasFocus() and not visible(view, EditCard)
        view.undo()
        assert view.source.text() == CODE


async def test_a_selection_can_be_stopped_asked_again_reworded_and_rejected(opened, open_file, model):
    model.script(Say("```\nresult = 1\n", wait_after=threading.Event()), "result = 2", "result = 3")
    async with opened() as desk:
        view = await open_file(desk, CODE, 1)
        view.select(view.source.position(2, 10), view.source.position(3))
        card = await ask(desk)
        await until(lambda: shown(card) == ["+         result = 1"])
        desk.press(Key.Key_Escape)
        await until(model.hung_up.is_set)
        assert card.isVisible() and not shown(card) and card.field.text() == "count each item"
        desk.press(Key.Key_Return)
        await until(lambda: buttons(card, "Accept"))
        desk.send(" thrice")
        await until(lambda: shown(card) == ["-         result = 0", "+         result = 3"])
        await desk.click("Reject")
        assert view.source.text() == CODE and view.hasFocus() and not visible(view, EditCard)


async def test_what_the_user_writes_meanwhile_is_never_lost(opened, open_file, model):
    model.script(Say(REPLY, wait_before=(gate := threading.Event())))
    async with opened() as desk:
        view = await open_file(desk, CODE, 3)
        card = await ask(desk)
        await until(lambda: model.requests)
        write_at(view, 4, "# mine ")
        gate.set()
        await desk.sees("changed meanwhile")
        assert not buttons(card, "Accept")
        view.undo()
        write_at(view, 2, "        '''Mine.'''\n")
        write_at(view, 0, "import os\n")
        await desk.click("Accept")
        assert view.source.text() == "import os\n" + CHANGED.replace(
            "        result = 0", "        '''Mine.'''\n        result = 0"
        )


async def test_a_blank_line_gets_new_code_after_a_failure_has_been_explained(opened, open_file, model):
    model.script(Fail(503, {"message": "too busy"}), "```\n```", "```python\nprint(result)\n```")
    async with opened() as desk:
        view = await open_file(desk, CODE, 7)
        card = await ask(desk, "print it")
        for note in ("too busy", "changed nothing"):
            await until(lambda note=note: note in text_in(card))
            desk.press(Key.Key_Return)
        await desk.click("Accept")
        assert view.source.text() == CODE.replace("result\n\n", "result\n        print(result)\n")


async def test_closing_the_tab_frees_the_model(opened, open_file, model):
    model.script(Say("```\n", wait_after=threading.Event()))
    async with opened() as desk:
        await open_file(desk, CODE, 3)
        await ask(desk)
        await until(lambda: model.requests)
        area = desk.window.findChild(EditorArea)
        area.remove(area.current_page)
        await until(model.hung_up.is_set)


async def test_escape_in_the_card_does_not_stop_max(opened, open_file, server):
    server.script(Say("Working", wait_after=(gate := threading.Event())))
    async with opened() as desk:
        desk.send("go")
        await desk.sees("Working")
        view = await open_file(desk, CODE, 3)
        desk.press(Key.Key_K, CTRL)
        assert visible(view, EditCard)
        desk.press(Key.Key_Escape)
        assert not visible(view, EditCard)
        gate.set()
        await desk.idle()
        assert not server.hung_up.is_set()
