"""Joins the editor to the window and the core."""

from functools import partial

from PySide6.QtWidgets import QWidget

from app.host.threads import in_thread
from app.ui.editor.area import EditorArea
from app.ui.editor.documents import Documents
from app.ui.editor.page import TextPage
from app.ui.requests import Place
from app.ui.stage import Part, Stage
from app.workspace.editing import disk
from app.workspace.editing.encoding import decode


class EditorPart(Part):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        window = stage.window
        self.documents = Documents(window)
        self.area = EditorArea(window.theme, QWidget())
        window.centre.insertWidget(0, self.area)
        window.requests.open_place.connect(lambda place: stage.jobs.start(partial(self.open, place)))

    async def open(self, place: Place) -> None:
        """What `requests.open_place` does, for a caller that has to wait for it."""
        path = await in_thread(place.path.resolve)
        if (document := self.documents.find(path)) is None:
            data = await in_thread(lambda: disk.read(path))
            document = await self.documents.prepare(path, decode(data or b""), disk.digest(data))
            self.documents.add(document)
            self.area.add(TextPage(document, self._stage.window.theme))
        page = self.area.pages_of(document)[0]
        self.area.choose(page)
        if place.line:
            line, column = place.line - 1, place.column - 1
            page.view.select(document.position(line, column), document.position(line, column + place.length))
        self._stage.window.return_to_editor()
