import asyncio
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from app.protocol.errors import MaxwellError
from app.ui.capture.hotkey_field import HotkeyField
from app.ui.capture.part import CapturePart
from tests.ui.desk import until

KEY, HELD = Qt.Key, Qt.KeyboardModifier


class Keyboard:
    def __init__(self):
        self.held, self.taken = {}, set()

    async def watch(self, hotkey, pressed):
        if str(hotkey) in self.taken:
            raise MaxwellError("Another program has it.")
        self.held[str(hotkey)] = pressed
        try:
            await asyncio.Event().wait()
        finally:
            del self.held[str(hotkey)]


async def test_the_field_records_refuses_and_clears(show):
    field, refused = show(HotkeyField("F9")), []
    field.refused.connect(refused.append)
    QTest.keyClick(field, KEY.Key_Q, HELD.ControlModifier | HELD.ShiftModifier)
    assert (field.text(), refused) == ("Ctrl+Shift+Q", [])
    QTest.keyClick(field, KEY.Key_A)
    assert field.text() == "Ctrl+Shift+Q"
    assert "would go off as you type" in refused[0]
    QTest.keyClick(field, KEY.Key_Backspace)
    assert field.text() == ""


async def test_the_hotkey_follows_the_settings_and_each_failure_has_a_way_on(opened, configure):
    keyboard = Keyboard()
    keyboard.taken.add("F9")
    configure("")
    async with opened(more=[partial(CapturePart, watch=keyboard.watch)]) as desk:
        await until(lambda: list(keyboard.held) == ["Ctrl+Alt+M"])
        configure('[desktop]\nhotkey = "Ctrl+Banana"')
        await desk.sees("“Banana” is not a key")
        assert not keyboard.held
        configure('[desktop]\nhotkey = "f9"')
        await desk.sees("Another program has it. Ask About the Screen, in the Chat menu, works without it.")
        keyboard.taken.clear()
        await desk.click("Retry")
        await until(lambda: list(keyboard.held) == ["F9"])
        assert not desk.chat.notices.isVisible()

        field = HotkeyField()
        desk.window.status_items.add(field)
        await until(field.isVisible)
        field.setFocus()
        keyboard.held["F9"]()
        assert field.text() == "F9"

        configure('[desktop]\nhotkey = ""')
        await until(lambda: not keyboard.held)
