"""Joins the editor to the window and the core."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer

from app.core.session import Session
from app.ui.editor.area import EditorArea
from app.ui.editor.conflicts import Conflicts
from app.ui.editor.documents import Documents
from app.ui.editor.filing import Filing
from app.ui.editor.finder import Finder
from app.ui.editor.forms import Forms
from app.ui.editor.git_marks import GitMarks
from app.ui.editor.keeper import Keeper
from app.ui.editor.looks import Looks
from app.ui.editor.menus import Menus
from app.ui.editor.notices import EmptyState
from app.ui.editor.opener import Opener
from app.ui.editor.status import EditorStatus
from app.ui.editor.watcher import Watcher
from app.ui.requests import Place
from app.ui.stage import Part, Stage

# By their keys, since other parts own most of the actions.
_HINTS = {
    "Ctrl+P": "Go to a file",
    "Ctrl+Shift+P": "Run a command",
    "Ctrl+Shift+F": "Search in files",
    "Ctrl+Alt+N": "New file",
    "Ctrl+L": "Ask Max",
    "Ctrl+`": "Terminal",
}


class EditorPart(Part):
    def __init__(self, stage: Stage) -> None:
        self._stage, window, jobs = stage, stage.window, stage.jobs
        self.documents = documents = Documents(window)
        self._empty = EmptyState(window.theme)
        self.area = area = EditorArea(window.theme, self._empty)
        window.centre.insertWidget(0, area)
        forms = Forms(window, documents)
        self._opener = opener = Opener(stage, documents, area, forms)
        self._filing = filing = Filing(window, documents, area, opener)
        self._conflicts = Conflicts(stage, documents, area, opener, filing)
        self._keeper = Keeper(stage, documents, area, opener)
        self._git_marks = GitMarks(documents, area, jobs)
        Watcher(documents, jobs)
        window.status_items.add(EditorStatus(stage, forms, area))

        menus = Menus(stage, area)
        menus.add_filing(opener, filing)
        menus.add_editing(Finder(area, window.theme, jobs), forms)
        menus.add_moving(opener, Looks(stage, documents, area))
        QTimer.singleShot(0, area, self._show_hints)

        window.requests.open_place.connect(lambda place: jobs.start(partial(self.open, place)))
        area.file_dropped.connect(lambda path: window.requests.open_place.emit(Place(path)))
        window.requests.insert_code.connect(self._insert)
        window.requests.path_moved.connect(self._follow_move)

    async def open(self, place: Place) -> None:
        """What `requests.open_place` does, for a caller that has to wait for it."""
        await self._opener.open(place)

    async def enter(self, session: Session) -> None:
        self._filing.enter(session.workspace)
        self._git_marks.enter(session.workspace)
        await self._keeper.enter(session.workspace)

    async def leave(self) -> None:
        await self._keeper.leave()

    def _insert(self, code: str) -> None:
        (self.area.current_view or self._opener.new().view).insert(code)
        self._stage.window.return_to_editor()

    def _follow_move(self, old: Path, new: Path) -> None:
        for document in self._filing.follow_move(old, new):
            self._stage.jobs.start(partial(self.documents.recognise, document))

    def _show_hints(self) -> None:
        actions = {action.shortcut().toString(): action for _, action in self._stage.window.commands}
        self._empty.set_hints([(name, actions[keys]) for keys, name in _HINTS.items() if keys in actions])
