import pytest
from PySide6.QtWidgets import QApplication

from app.ui.editor.view import CodeView
from app.ui.requests import Place
from tests.ui.desk import until


@pytest.fixture
def open_file(project):
    """`await open_file(desk, text, line)`: its view, with the keyboard at the end of that line."""

    async def open_file(desk, text, line, name="shop.py"):
        (path := project / name).write_text(text)
        desk.window.requests.open_place.emit(Place(path, line, 1000))

        def focused():
            view = QApplication.focusWidget()
            return view if isinstance(view, CodeView) and view.source.path == path else None

        return await until(focused)

    return open_file
