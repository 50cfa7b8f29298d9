"""Language servers in the real window."""

from contextlib import asynccontextmanager

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from app.ui.editor.view import CodeView
from app.ui.language.card import Card
from app.ui.language.offers import Offers
from app.ui.language.problems import area_of
from app.ui.picker import Picker
from app.ui.requests import Place
from tests.support.driving import results
from tests.support.languages import INSTALLED, Scripted, span
from tests.support.scripted import call
from tests.ui.desk import buttons, text_in, until, visible

Key, CONTROL, SHIFT = Qt.Key, Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def editing(opened, project):
    @asynccontextmanager
    async def editing(text):
        (project / "a.py").write_text(text)
        async with opened() as desk:
            desk.window.requests.open_place.emit(Place(project / "a.py"))
            await until(lambda: isinstance(QApplication.focusWidget(), CodeView))
            yield desk, QApplication.focusWidget()

    return editing


@pytest.fixture
def scripted(project, configure):
    configure((made := Scripted(project)).setting)
    return made


def status(desk, name):
    return "".join(each.accessibleDescription() for each in buttons(desk.window, name))


async def counted(desk, errors, warnings=0):
    await until(lambda: status(desk, "Problems") == f"Errors: {errors}. Warnings: {warnings}.")


def card(desk):
    return "\n".join(text_in(each) for each in visible(desk.window, Card))


def offered(desk):
    return [each.item(row).text() for each in visible(desk.window, Offers) for row in range(each.count())]


def place(view):
    return view.source.line_and_column(view.textCursor().position())


def point_at(view, line, column):
    return area_of(view, view.source.position(line, column)).center() + QPoint(2, 0)


def move_pointer(view, point):
    """QTest's way runs the event loop inside the test's task, and other tasks then lose their wake-ups."""
    none, plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    move = QMouseEvent(QEvent.Type.MouseMove, point, view.viewport().mapToGlobal(point), none, none, plain)
    QApplication.sendEvent(view.viewport(), move)


def squiggled(view, line, start, end):
    left, right = (area_of(view, view.source.position(line, column)) for column in (start, end))
    image = view.viewport().grab().toImage()
    under = [
        (x, y) for x in range(left.left() + 2, right.left() - 2) for y in (left.bottom() - 1, left.bottom())
    ]
    return any((ink := QColor(image.pixel(*at))).red() > ink.blue() + 60 for at in under)


async def test_a_real_server_in_the_editor(editing, project, monkeypatch):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", INSTALLED)
    (project / "shapes.py").write_text('"😀"; side_length = 3\ndef area():\n    """Of a *square*."""\n')
    async with editing("import shapes\nshapes.area(); print(missing)\n") as (desk, view):
        await counted(desk, 1)
        assert "ty. It runs in the sandbox" in status(desk, "Language server")
        move_pointer(view, point_at(view, 1, 9))
        await until(lambda: "Of a square." in card(desk))

        desk.press(Key.Key_End, CONTROL)
        assert not card(desk)
        desk.type("shapes.")
        await until(lambda: "area" in offered(desk))
        desk.type("sl")
        await until(lambda: offered(desk)[:1] == ["side_length"])
        desk.press(Key.Key_Return)
        assert view.source.text().endswith("\nshapes.side_length")

        desk.press(Key.Key_F12)
        await until(lambda: QApplication.focusWidget() is not view)
        other = QApplication.focusWidget()
        assert (other.source.name, place(other)) == ("shapes.py", (0, 5))


async def test_problems_are_drawn_counted_visited_and_follow_the_text(editing, scripted):
    async with editing("😀😀😀 BAD_one fine\nMEH\n") as (desk, view):
        await counted(desk, 1, 1)
        assert [squiggled(view, 0, *columns) for columns in ((0, 4), (4, 11), (11, 16))] == [
            False,
            True,
            False,
        ]
        desk.press(Key.Key_Return)
        assert squiggled(view, 1, 4, 11)

        desk.press(Key.Key_F8)
        assert (place(view), card(desk)) == ((1, 4), "BAD_one is <b>wrong</b>")
        desk.press(Key.Key_F8, SHIFT)
        assert place(view) == (2, 0)
        desk.press(Key.Key_Escape)
        assert not card(desk)

        desk.type("BAD_two ")
        await counted(desk, 2, 1)
        await desk.click("Problems")
        await until(lambda: visible(desk.window, Picker))
        desk.type("one")
        desk.press(Key.Key_Return)
        await until(lambda: place(view) == (1, 4))
        assert len(scripted.heard("textDocument/didChange")) == 1


async def test_hover_text_is_never_html(editing, scripted):
    said = '<img src="x"> <b>bold</b> **real**\n\n---\n```python\ndef f(): ...\n```'
    scripted.answer(textDocument_hover={"result": {"contents": {"kind": "markdown", "value": said}}})
    async with editing("word\n") as (desk, _):
        desk.press(Key.Key_I, CONTROL)
        assert await until(lambda: card(desk)) == '<img src="x"> <b>bold</b> real\ndef f(): ...'


async def test_a_completions_edits_are_one_step_whatever_was_typed_meanwhile(editing, scripted):
    plain = {"label": "abc", "sortText": "0"}
    edited = {
        "label": "axe",
        "textEdit": {"range": span(1, 3, 6), "newText": "->axe"},
        "additionalTextEdits": [{"range": span(0, 0, 0), "newText": text} for text in ("one\r\n", "two\n")],
    }
    scripted.answer(textDocument_completion={"result": [edited, plain, {"label": "zzz"}]})
    async with editing("top\n😀p.a!rest\n") as (desk, view):
        view.select(at := view.source.position(1, 4), at)
        desk.press(Key.Key_Space, CONTROL)
        assert await until(lambda: offered(desk)) == ["abc", "axe"]
        desk.press(Key.Key_Escape)
        assert not offered(desk)
        desk.press(Key.Key_Space, CONTROL)
        await until(lambda: offered(desk))
        desk.type("x")
        assert offered(desk) == ["axe"]
        desk.press(Key.Key_Tab)
        assert (view.source.text(), place(view)) == ("one\ntwo\ntop\n😀p->axerest\n", (3, 7))
        view.undo()
        assert view.source.text() == "top\n😀p.ax!rest\n"


async def test_an_import_that_comes_late_joins_the_same_step(editing, scripted):
    late = {"label": "Path", "additionalTextEdits": [{"range": span(0, 0, 0), "newText": "import Path\n"}]}
    listed = [{"label": "Pa"}, {"label": "Path"}]
    scripted.answer(textDocument_completion={"result": listed}, completionItem_resolve={"result": late})
    async with editing("P") as (desk, view):
        desk.press(Key.Key_End)
        desk.press(Key.Key_Space, CONTROL)
        await until(lambda: offered(desk))
        desk.press(Key.Key_Down)
        desk.press(Key.Key_Return)
        await until(lambda: view.source.text() == "import Path\nPath")
        assert place(view) == (1, 4)
        view.undo()
        assert view.source.text() == "P"


async def test_the_list_closes_when_the_word_ends(editing, scripted):
    scripted.answer(textDocument_completion={"result": [{"label": "abc"}]})
    async with editing("") as (desk, view):
        await counted(desk, 0)
        desk.type("x.")
        await until(lambda: offered(desk))
        desk.type("z")
        assert not offered(desk)
        desk.press(Key.Key_Backspace)
        assert offered(desk)
        desk.type("(")
        desk.press(Key.Key_Return)
        assert "abc" not in view.source.text()


async def test_a_click_with_control_offers_several_definitions(editing, scripted, project):
    found = [{"uri": (project / "a.py").as_uri(), "range": span(line, 2, 3)} for line in (1, 2, 2)]
    scripted.answer(textDocument_definition={"result": found})
    async with editing("word\nfirst\nsecond\n") as (desk, view):
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, CONTROL, point_at(view, 0, 1))
        (picker,) = await until(lambda: visible(desk.window, Picker))
        await until(lambda: picker.list.count() == 2)
        desk.press(Key.Key_Down)
        desk.press(Key.Key_Return)
        await until(lambda: place(view) == (2, 2))


@pytest.mark.qt_log_ignore("This plugin does not support", extend=True)
async def test_with_no_server_there_is_a_hint_and_a_restart_finds_one(editing, monkeypatch):
    monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", "")
    async with editing("missing\n") as (desk, _):
        await until(lambda: "uv tool install ty" in status(desk, "Language server"))
        assert not status(desk, "Problems")
        desk.press(Key.Key_F12)
        await until(lambda: "no language server" in card(desk))
        monkeypatch.setenv("MAXWELL_LANGUAGE_PATH", INSTALLED)
        await desk.click("Language server")
        (menu,) = visible(desk.window, QMenu)
        next(each for each in menu.actions() if "Restart" in each.text()).trigger()
        menu.close()
        await counted(desk, 1)


async def test_closing_a_file_takes_its_problems_away(editing, scripted, project):
    async with editing("BAD\n") as (desk, view):
        await counted(desk, 1)
        assert squiggled(view, 0, 0, 3)
        desk.press(Key.Key_W, CONTROL)
        await until(lambda: scripted.heard("textDocument/didClose") and not status(desk, "Problems"))
        desk.window.requests.open_place.emit(Place(project / "a.py"))
        await counted(desk, 1)


async def test_maxs_edit_to_an_open_file_shows_there_and_goes_back_to_him(
    editing, scripted, server, monkeypatch
):
    monkeypatch.setattr("app.workspace.language.servers.CHECK_SECONDS", 50)
    server.script(call("edit", path="a.py", old_text="fine", new_text="BAD_new"), "I broke it.")
    async with editing("fine\nBAD_old\n") as (desk, view):
        await counted(desk, 1)
        desk.editor.setFocus()
        await desk.turn("go", "I broke it.")
        await counted(desk, 2)
        assert squiggled(view, 0, 0, 7)
    (told,) = {result for request in server.requests for result in results(request)}
    assert told.endswith("a new error:\nline 1: BAD_new is <b>wrong</b>")


async def test_a_crash_is_told_and_the_window_goes_on(editing, scripted):
    async with editing("CRASH\n") as (desk, _):
        await desk.sees("It keeps failing")
        assert "stays off" in status(desk, "Language server")
