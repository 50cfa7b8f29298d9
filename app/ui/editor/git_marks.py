"""Compares the documents in view with git's index, for the marks in the gutter."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, Qt, QTimer
from PySide6.QtGui import QGuiApplication

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.tools.git.repository import Repository
from app.ui.editor.area import EditorArea
from app.ui.editor.document import Document
from app.ui.editor.documents import Documents
from app.ui.editor.page import TextPage
from app.ui.jobs import Jobs
from app.workspace.editing.encoding import decode
from app.workspace.editing.line_diff import Hunk, changed_lines
from app.workspace.workspace import Workspace

# Git's output is cut not far above this.
_LARGEST = 3_000_000


class GitMarks(QObject):
    def __init__(self, documents: Documents, area: EditorArea, jobs: Jobs) -> None:
        super().__init__(area)
        self._documents, self._area = documents, area
        self._folder: Path | None = None
        self._staged: dict[Document, bytes | None] = {}
        self._turn = asyncio.Lock()
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(lambda: jobs.start(self._refresh))
        self._index = QFileSystemWatcher(self)
        self._index.fileChanged.connect(self._forget)
        documents.opened.connect(self._watch)
        documents.closed.connect(self._drop)
        area.current_changed.connect(self._schedule)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._note_return)

    def enter(self, folder: Path) -> None:
        self._folder = folder
        self._forget()

    def _watch(self, document: Document) -> None:
        document.edited.connect(self._schedule)
        self._schedule()

    def _drop(self, document: Document) -> None:
        document.edited.disconnect(self._schedule)
        self._staged.pop(document, None)

    def _schedule(self) -> None:
        self._soon.start()

    def _note_return(self, state: Qt.ApplicationState) -> None:
        if state == Qt.ApplicationState.ApplicationActive:
            self._forget()

    def _forget(self) -> None:
        self._staged = {}
        if watched := self._index.files():
            self._index.removePaths(watched)
        self._schedule()

    async def _refresh(self) -> None:
        async with self._turn:
            pages = [group.current for group in self._area.groups]
            for document in {page.document for page in pages if isinstance(page, TextPage)}:
                staged = await self._staged_bytes(document)
                if document not in self._documents:
                    continue
                revision, changes = document.revision, []
                if staged is not None:
                    contents = document.contents()
                    changes = await in_thread(
                        partial(_changes, staged, contents.form.unmarked, contents.text)
                    )
                for page in self._area.pages_of(document) if document.revision == revision else ():
                    page.view.gutter.set_changes(changes)

    async def _staged_bytes(self, document: Document) -> bytes | None:
        """None for a file that git does not track, and wherever git cannot be run."""
        folder, path, known = self._folder, document.path, self._staged
        if not (folder and path and path.is_relative_to(folder) and document in self._documents):
            return None
        if document not in known:
            known[document] = None
            with suppress(MaxwellError):
                repository = await in_thread(lambda: Repository(Workspace(folder)))
                index, data = await repository.carry_out(partial(_look_up, path.relative_to(folder)))
                if index and index not in self._index.files():
                    self._index.addPath(index)
                if document in known:
                    known[document] = data
        return known.get(document)


def _look_up(path: Path, repository: Repository) -> tuple[str, bytes | None]:
    """Where the index is, and the file as the index has it."""
    index = Path(repository.look("rev-parse", "--absolute-git-dir").strip()) / "index"
    data = None
    with suppress(MaxwellError):
        data = repository.look("cat-file", "blob", f":0:./{path.as_posix()}").encode(errors="surrogateescape")
    return index.as_posix() if index.exists() else "", None if len(data or b"") > _LARGEST else data


def _changes(staged: bytes, encoding: str, text: str) -> list[Hunk]:
    with suppress(MaxwellError):
        return changed_lines(decode(staged, encoding).text.split("\n"), text.split("\n"))
    return []
