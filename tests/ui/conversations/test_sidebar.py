"""Keeping conversations in order, in the real window."""

import asyncio

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from app.ui.conversations.outline import Heading
from app.ui.conversations.sidebar import Sidebar
from tests.support.history import stored_bytes
from tests.ui.desk import TITLE, until, visible

# The offscreen platform says this of every menu.
with_menus = pytest.mark.qt_log_ignore("This plugin does not support (raise|grabbing|propagateSizeHints)")

KEY, LEFT = Qt.Key, Qt.MouseButton.LeftButton
CTRL, SHIFT, PLAIN = (getattr(Qt.KeyboardModifier, f"{name}Modifier") for name in ("Control", "Shift", "No"))


class Listed:
    def __init__(self, desk):
        desk.do("View: Conversations")
        self.desk = desk
        self.view = desk.window.findChild(Sidebar).list

    @property
    def rows(self):
        """Without the headings that depend on the clock."""
        rows = self.view.rows
        return [row.title for row in rows if not (isinstance(row, Heading) and row.section.kind == "dated")]

    async def shows(self, *rows):
        await until(lambda: tuple(self.rows) == rows)

    def centre(self, title):
        return self.view.visualRect(self.view.at([row.title for row in self.view.rows].index(title))).center()

    def click(self, title, modifier=PLAIN):
        QTest.mouseClick(self.view.viewport(), LEFT, modifier, self.centre(title))

    def drag(self, title, onto):
        QTest.mousePress(self.view.viewport(), LEFT, PLAIN, self.centre(title))
        QTest.mouseMove(self.view.viewport(), self.centre(onto))
        QTest.mouseRelease(self.view.viewport(), LEFT, PLAIN, self.centre(onto))

    async def choose(self, *path):
        """From the menu that the keyboard's menu key opens."""
        QApplication.sendEvent(
            self.view, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
        )
        [menu] = visible(self.view, QMenu)
        level = menu
        for text in path:
            [action] = [
                each for each in level.actions() if each.text().replace("&", "").split("\t")[0] == text
            ]
            level = action.menu()
        # Off screen, a menu takes the focus from the window and does not give it back.
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        menu.close()
        await asyncio.sleep(0.01)
        await self.desk.refocus()
        action.trigger()


async def name(desk, text, key=KEY.Key_Return):
    await until(lambda: (box := QApplication.focusWidget()) and box.accessibleName() == "Name")
    desk.press(KEY.Key_Backspace)
    desk.type(text)
    desk.press(key)
    await until(lambda: not visible(desk.window.findChild(Sidebar).list, QLineEdit))


async def test_conversations_are_started_resumed_and_deleted(opened, server, folders):
    server.script("Answer secretone.", "Answer two.")
    async with opened() as desk:
        await desk.turn("one", "Answer secretone.")
        await desk.click("New conversation")
        await desk.sees("What needs doing?")
        await desk.turn("two", "Answer two.")
    async with opened() as desk:
        await desk.click("History")
        await until(lambda: len(desk.conversations) == 2)
        desk.press(KEY.Key_Down)
        desk.press(KEY.Key_End)
        desk.press(KEY.Key_Return)
        await desk.sees("Answer secretone.")
        assert "Answer two." not in desk.transcript

        await until(desk.editor.hasFocus)
        desk.do("Chat: Delete Conversation…")
        QTest.keyClick(await desk.dialog(), KEY.Key_Return)
        await desk.refocus()
        assert len(desk.conversations) == 2

        Listed(desk)
        desk.press(KEY.Key_Down)
        desk.press(KEY.Key_Delete)
        await desk.click("Delete", await desk.dialog())
        await desk.sees("What needs doing?")
        await until(lambda: len(desk.conversations) == 1)
        assert b"secretone" not in stored_bytes(folders.home)


async def test_an_automatic_title_reaches_the_sidebar_and_yields_to_the_users(opened, server, configure):
    configure("[snapshots]\nidle_seconds = 0.05")
    server.script("Hello.")
    async with opened() as desk:
        await desk.turn("hi", "Hello.")
        await until(lambda: desk.window.chat_dock.title.text() == TITLE)
        desk.do("Chat: Rename Conversation")
        await name(desk, "<b>Mine</b>")
        await until(lambda: desk.conversations == ["<b>Mine</b>"] == [desk.window.chat_dock.title.text()])
        desk.press(KEY.Key_F2)
        await name(desk, "Not this", KEY.Key_Escape)
        desk.press(KEY.Key_F2)
        assert QApplication.focusWidget().text() == "<b>Mine</b>"
        await name(desk, "")
        await until(lambda: desk.conversations == [TITLE])


@with_menus
async def test_several_are_pinned_archived_and_deleted_at_once(opened, store):
    await store("d", "c", "b", "a")
    async with opened() as desk:
        listed = Listed(desk)
        await listed.shows("a", "b", "c", "d")
        listed.click("b", CTRL)
        listed.click("d", CTRL)
        await desk.sees("2 selected")
        await desk.click("Pin or unpin")
        await listed.shows("Pinned", "b", "d", "a", "c")
        await desk.click("Archive or bring back")
        await listed.shows("a", "c", "Archive")

        listed.click("Archive")
        await listed.shows("a", "c", "Archive", "b", "d")
        desk.press(KEY.Key_Down)
        await listed.choose("Unarchive")
        await listed.shows("Pinned", "b", "a", "c", "Archive", "d")
        desk.press(KEY.Key_A, CTRL)
        await desk.sees("4 selected")
        desk.press(KEY.Key_Delete)
        await desk.sees("Delete 4 conversations?")
        await desk.click("Delete", await desk.dialog())
        await desk.sees("None yet")


@with_menus
async def test_groups_by_keyboard(opened, store):
    await store("c", "b", "a")
    async with opened() as desk:
        listed = Listed(desk)
        await listed.shows("a", "b", "c")
        for key, modifier in ((KEY.Key_Down, PLAIN), (KEY.Key_End, PLAIN), (KEY.Key_Up, SHIFT)):
            desk.press(key, modifier)
        await listed.choose("Move to Group", "New Group")
        await name(desk, "Bugs")
        await listed.shows("Bugs", "b", "c", "a")

        desk.do("Chat: New Conversation Group")
        await name(desk, "bugs")
        await desk.sees("already a group")
        desk.press(KEY.Key_End)
        await listed.choose("Move to Group", "Bugs")
        await listed.shows("Bugs", "a", "b", "c")
        desk.press(KEY.Key_Left)
        desk.press(KEY.Key_Left)
        await listed.shows("Bugs")
        desk.press(KEY.Key_F2)
        await name(desk, "Faults")
        await listed.shows("Faults")
        desk.press(KEY.Key_Delete)
        await desk.click("Delete", await desk.dialog())
        await listed.shows("a", "b", "c")


async def test_dragging_files_a_conversation_and_a_click_resumes_it(opened, store):
    await store("c", "b", "a")
    async with opened() as desk:
        listed = Listed(desk)
        await listed.shows("a", "b", "c")
        await desk.click("New group")
        await name(desk, "Bugs")
        await listed.shows("Bugs", "a", "b", "c")
        listed.drag("c", "Bugs")
        await listed.shows("Bugs", "c", "a", "b")
        listed.click("b", CTRL)
        listed.drag("b", "a")
        await listed.shows("Bugs", "a", "b", "c")
        assert desk.window.chat_dock.title.text() == "New conversation"
        listed.click("b")
        await until(lambda: desk.window.chat_dock.title.text() == "b")


async def test_a_folded_section_stays_folded_after_a_restart(opened, store):
    await store("one")
    async with opened() as desk:
        listed = Listed(desk)
        await listed.shows("one")
        listed.click(listed.view.rows[0].title)
        await listed.shows()
    async with opened() as desk:
        view = Listed(desk).view
        assert [row.folded for row in await until(lambda: view.rows)] == [True]
