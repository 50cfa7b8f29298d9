"""The editor of the real window."""

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from app.ui.editor.area import EditorArea
from app.ui.picker import Picker
from app.ui.requests import Place
from tests.ui.desk import until, visible


def area_of(desk):
    return desk.window.findChild(EditorArea)


def titles(desk):
    return [[page.title for page in group.pages] for group in area_of(desk).groups]


def keys(*sequences):
    for sequence in sequences:
        QTest.keySequence(QApplication.focusWidget(), QKeySequence(sequence))


def place_in(view):
    return view.source.line_and_column(view.textCursor().position())


async def show(desk, path, *place):
    area = area_of(desk)
    desk.window.requests.open_place.emit(Place(path, *place))
    await until(lambda: area.current_page and area.current_page.path == path.resolve())
    await until(area.has_focus_within)
    return area.current_page


async def edit(desk, path, data=None, *place):
    if data is not None:
        path.write_bytes(data)
    return (await show(desk, path, *place)).view


async def choose(desk, typed):
    await until(lambda: visible(desk.window, Picker))
    desk.send(typed)
    await until(lambda: not visible(desk.window, Picker))


async def name_file(desk, path):
    dialog = await desk.dialog()
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()
