"""Lends the editor to Max's tools and to the user's messages."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from PySide6.QtCore import QTimer

from app.core.session import Session
from app.ui.editor.lines import selected_lines
from app.ui.editor.part import EditorPart
from app.ui.editor.view import CodeView
from app.ui.ghost.chip import GhostChip
from app.ui.qt_text import from_qt
from app.ui.stage import Part, Stage
from app.workspace.editing.encoding import readable
from app.workspace.open_files import Focus, Untitled
from app.workspace.workspace import is_secret

_SETTLE_MS = 300
_MOST_SELECTED = 100_000


class GhostPart(Part):
    """The `Editor` of `OpenFiles`. It keeps no copy: each answer is read from the documents when it is asked for."""

    def __init__(self, stage: Stage, editor: EditorPart) -> None:
        self._documents, self._area = editor.documents, editor.area
        self._open_files = stage.maxwell.agents.open_files
        self._root: Path | None = None
        self._lent = ExitStack()
        self._chip = GhostChip(stage.window.theme)
        composer = stage.window.chat.composer
        composer.add_to_footer(self._chip)
        # What has been read ahead for a message must follow the choice.
        self._chip.toggled.connect(composer.changed)
        stage.window.commands.add("&Chat", 20, "Show or Hide the Open &File from Max", self._chip.toggle)
        self._settling = QTimer(self._chip, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._describe)
        editor.area.current_changed.connect(self._describe)
        editor.area.view_created.connect(lambda view: view.selectionChanged.connect(self._settling.start))
        # A document that gets another name counts as opened.
        editor.documents.opened.connect(self._describe)

    async def enter(self, session: Session) -> None:
        self._root = session.workspace
        self._lent.enter_context(self._open_files.attached(self))
        self._describe()

    async def leave(self) -> None:
        self._root = None
        self._lent.close()

    def focus(self) -> Focus | None:
        view = self._shareable_view()
        if view is None or not self._chip.isChecked():
            return None
        selected = from_qt(view.textCursor().selectedText()[:_MOST_SELECTED])
        file = view.source.path or Untitled(view.source.name, view.source.text())
        lines = selected_lines(view.textCursor())
        return Focus(file, lines.start + 1, lines.stop, readable(selected))

    def unsaved_paths(self) -> list[Path]:
        return [document.path for document in self._documents if document.path and document.dirty]

    def unsaved(self, path: Path) -> bytes | None:
        document = self._documents.find(path)
        return document.data() if document and document.dirty else None

    def adopt(self, path: Path, data: bytes, *, on_disk: bool) -> None:
        if document := self._documents.find(path):
            document.adopt(data, on_disk=on_disk)

    async def save(self, paths: Sequence[Path]) -> None:
        for path in paths:
            if document := self._documents.find(path):
                await self._documents.save(document)

    def _shareable_view(self) -> CodeView | None:
        view = self._area.current_view
        if view is None or self._root is None:
            return None
        path = view.source.path
        return view if path is None or (path.is_relative_to(self._root) and not is_secret(path)) else None

    def _describe(self) -> None:
        if (view := self._shareable_view()) is None:
            self._chip.set_subject("")
            return
        span = selected_lines(view.textCursor())
        lines = f":{span.stop}" if len(span) == 1 else f":{span.start + 1}-{span.stop}"
        self._chip.set_subject(view.source.name + (lines if view.textCursor().hasSelection() else ""))
