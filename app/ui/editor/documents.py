"""The open documents: one for each file, however it was reached."""

import asyncio
import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from app.host.threads import in_thread, uninterrupted
from app.protocol.errors import MaxwellError
from app.ui.editor.document import Document, Rewrite
from app.ui.highlight import lexer_for
from app.workspace.editing import disk
from app.workspace.editing.encoding import Contents, decode, encode
from app.workspace.editing.indentation import Indentation, habit_of
from app.workspace.editing.languages import Language, language_of


class Documents(QObject):
    opened = Signal(object)
    closed = Signal(object)
    """It must not be used afterwards. One that gets another path is closed and then opened again."""
    saved = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.indent_width = 4
        self.disk_access = asyncio.Lock()
        """Held while a file is saved or compared with its document."""
        self._open: list[Document] = []

    def __iter__(self) -> Iterator[Document]:
        return iter(tuple(self._open))

    def find(self, path: Path) -> Document | None:
        resolved = Path(os.path.realpath(path))
        return next((document for document in self._open if document.path == resolved), None)

    def new(self) -> Document:
        self.add(document := self.untitled())
        return document

    def untitled(self) -> Document:
        """Nobody knows of it until it is added."""
        taken = {document.name for document in self._open}
        document = Document(self, None, next(n for i in count(1) if (n := f"Untitled-{i}") not in taken))
        document.indentation = Indentation(False, self.indent_width)
        return document

    async def prepare(self, path: Path, contents: Contents, file_digest: str) -> Document:
        """A document that nobody knows of until it is added."""
        syntax, indentation = await in_thread(lambda: self._study(path, contents.text))
        document = Document(self, path)
        document.syntax, document.indentation, document.on_disk = syntax, indentation, file_digest
        await document.fill(contents)
        return document

    def add(self, document: Document) -> None:
        self._open.append(document)
        self.opened.emit(document)

    def close(self, document: Document) -> None:
        if document in self._open:
            self._open.remove(document)
            self.closed.emit(document)
        document.deleteLater()

    async def save(self, document: Document) -> None:
        """Raises `ChangedOnDisk` rather than replace a newer file."""
        if document.path is None:
            raise MaxwellError(f"{document.name} has no file yet.", "Use Save As.")
        await uninterrupted(self._write(document, None))

    async def save_as(self, document: Document, path: Path) -> None:
        """Replaces whatever is there. No other document may have that path."""
        await uninterrupted(self._write(document, path))
        await self.recognise(document)

    async def reload(self, document: Document, encoding: str) -> None:
        """Take the file's text in place of the document's, as one undo step."""
        async with self.disk_access:
            data = await in_thread(partial(disk.read, document.path)) if document.path else None
            if data is None:
                raise MaxwellError(f"{document.name} does not exist.")
            contents = await in_thread(lambda: decode(data, encoding))
            if document in self._open:
                document.rewrite(Rewrite.between(document.contents(), contents))
                document.note_disk(disk.digest(data), alike=True)

    def move(self, document: Document, path: Path) -> None:
        self.closed.emit(document)
        document.path = path
        self.opened.emit(document)
        document.described.emit()

    async def recognise(self, document: Document) -> None:
        """Find its language again, now that it has another name."""
        if document in self._open and (path := document.path):
            first_line = document.text_document.firstBlock().text()
            syntax, _ = await in_thread(lambda: self._study(path, first_line))
            if document in self._open:
                document.syntax = syntax
                document.described.emit()

    def _study(self, path: Path, text: str) -> tuple[Language, Indentation]:
        syntax = language_of(path, text[:200].partition("\n")[0])
        # Its patterns are compiled here, and not on the thread that draws.
        lexer_for(syntax.key)
        return syntax, habit_of(text, Indentation(syntax.wants_tabs, self.indent_width))

    async def _write(self, document: Document, elsewhere: Path | None) -> None:
        async with self.disk_access:
            path = elsewhere or document.path
            if path is None or document not in self._open:
                return
            contents, revision = document.contents(), document.revision
            expected = None if elsewhere else document.on_disk

            def write() -> str:
                disk.save(path, data := encode(contents), expected)
                return disk.digest(data)

            try:
                written = await in_thread(write)
            except disk.ChangedOnDisk:
                if document in self._open:
                    document.note_outside("changed")
                raise
            if document in self._open:
                if elsewhere and elsewhere != document.path:
                    self.move(document, elsewhere)
                document.note_disk(written, alike=document.revision == revision)
                self.saved.emit(document)
