"""One open text, however many views show it."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtGui import QTextBlockFormat, QTextCursor, QTextDocument, QTextFormat
from PySide6.QtWidgets import QPlainTextDocumentLayout

from app.ui.editor.mirror import Mirror
from app.ui.editor.patching import one_step, patch
from app.ui.qt_text import characters, to_qt, units
from app.workspace.editing.disk import digest
from app.workspace.editing.encoding import Contents, Form, decode, encode, readable, with_lf
from app.workspace.editing.indentation import Indentation
from app.workspace.editing.languages import Language
from app.workspace.editing.line_diff import Hunk, changed_lines

Outside = Literal["", "changed", "deleted"]

# A line with an unusual end has it in its block's format, which Qt's undo restores with the line.
_ODD_END = int(QTextFormat.Property.UserProperty)
_LOADING_SLICE = 32_000  # characters


@dataclass(frozen=True)
class Rewrite:
    """How one `Contents` becomes another. Working it out needs no Qt, so a thread may do it."""

    old: list[str]
    new: list[str]
    hunks: list[Hunk]
    result: Contents

    @classmethod
    def between(cls, before: Contents, after: Contents) -> "Rewrite":
        old, new = before.text.split("\n"), after.text.split("\n")
        return cls(old, new, changed_lines(_with_ends(old, before), _with_ends(new, after)), after)


def _with_ends(lines: list[str], contents: Contents) -> list[str]:
    marked = list(lines)
    for number, end in contents.odd_ends.items():
        marked[number] += end
    return marked


class Document(QObject):
    """Lines and columns count from 0, and columns in characters. A position is Qt's, in UTF-16 units."""

    edited = Signal()
    """The text changed. A slot must not change it again, since Qt would not tell of that."""
    dirty_changed = Signal()
    described = Signal()
    """Something other than the text changed: the path, the form, the language or the state of the file."""

    def __init__(self, parent: QObject, path: Path | None, label: str = "") -> None:
        super().__init__(parent)
        self.path = path
        self.label = label
        """Its name while it has no path."""
        self.form = Form()
        self.syntax = Language()
        self.indentation = Indentation(False, 4)
        self.revision = 0
        self.on_disk = ""
        """The digest of the file as it was last read or written."""
        self.outside: Outside = ""
        """What has happened to the file since, if the text does not show it."""
        self.text_document = QTextDocument(self)
        self.text_document.setDocumentLayout(QPlainTextDocumentLayout(self.text_document))
        self._mirror = Mirror(self.text_document)
        # A copy of each block's odd end, since asking Qt for them all is slow. Empty unless the ends are mixed.
        self._ends: list[str] = []
        self.text_document.contentsChange.connect(self._note_change)
        self.text_document.modificationChanged.connect(self.dirty_changed)

    @property
    def name(self) -> str:
        return readable(self.path.name) if self.path else self.label

    @property
    def language(self) -> str:
        """Such as `Python` or `Plain Text`."""
        return self.syntax.name

    @property
    def dirty(self) -> bool:
        return self.text_document.isModified()

    @property
    def has_mixed_ends(self) -> bool:
        return any(self._ends[:-1])

    def text(self) -> str:
        """With LF line ends, no byte-order mark, and U+FFFD for each byte that is not text."""
        return readable(self._mirror.text())

    def contents(self) -> Contents:
        odd = {line: end for line, end in enumerate(self._ends[:-1]) if end}
        return Contents(self._mirror.text(), self.form, odd)

    def data(self) -> bytes:
        """What saving would write."""
        return encode(self.contents())

    def position(self, line: int, column: int = 0) -> int:
        """A place past the end of the line or of the text means that end."""
        block = self.text_document.findBlockByNumber(max(line, 0))
        if not block.isValid():
            return self.text_document.characterCount() - 1
        return block.position() + units(block.text()[: max(column, 0)])

    def line_and_column(self, position: int) -> tuple[int, int]:
        position = min(max(position, 0), self.text_document.characterCount() - 1)
        block = self.text_document.findBlock(position)
        return block.blockNumber(), characters(block.text(), position - block.position())

    async def fill(self, contents: Contents) -> None:
        """Give a new document its text, a slice at a time."""
        self.form = contents.form
        self.text_document.setUndoRedoEnabled(False)
        cursor = QTextCursor(self.text_document)
        for start in range(0, len(contents.text), _LOADING_SLICE):
            cursor.insertText(to_qt(contents.text[start : start + _LOADING_SLICE]))
            self._mirror.refresh()
            await asyncio.sleep(0)
        self._ends = [""] * self.text_document.blockCount() if contents.odd_ends else []
        with QSignalBlocker(self.text_document):
            for count, (line, end) in enumerate(contents.odd_ends.items(), 1):
                self._mark_end(line, end)
                self._ends[line] = end
                if count % 200 == 0:
                    await asyncio.sleep(0)
        self.text_document.setUndoRedoEnabled(True)
        self.text_document.setModified(False)

    def replace_text(self, text: str) -> None:
        """One undo step, which touches only what differs from `text()`."""
        self.change_lines(Rewrite.between(Contents(self.text()), Contents(with_lf(text))))

    def change_lines(self, change: Rewrite) -> None:
        """One undo step, which leaves the form and the line ends alone."""
        if change.hunks:
            with one_step(cursor := self._cursor_for(change)):
                patch(cursor, change.old, change.new, change.hunks)

    def adopt(self, data: bytes, *, on_disk: bool) -> None:
        """Take a file's bytes, in one undo step. Raises `NotText` if they are binary."""
        self.rewrite(Rewrite.between(self.contents(), decode(data, self.form.unmarked)))
        if on_disk:
            self.note_disk(digest(data), alike=True)
        else:
            self.text_document.setModified(True)

    def rewrite(self, change: Rewrite) -> None:
        """One undo step. The text must not have been edited since `change` was worked out."""
        odd = change.result.odd_ends
        reformed, self.form = self.form != change.result.form, change.result.form
        if odd and not self._ends:
            self._ends = [""] * len(change.old)
        if change.hunks:
            with one_step(cursor := self._cursor_for(change)):
                patch(cursor, change.old, change.new, change.hunks)
                for hunk in change.hunks if self._ends else ():
                    for line in range(max(hunk.new_start - 1, 0), min(hunk.new_end + 1, len(change.new))):
                        self._mark_end(line, odd.get(line, ""))
        if reformed:
            self._forget_clean_state()
            self.revision += 1
            self.edited.emit()
            self.described.emit()

    def note_disk(self, file_digest: str, *, alike: bool) -> None:
        """The file holds these bytes, which are the document's own or which saving may replace."""
        self.on_disk = file_digest
        if alike:
            self.text_document.setModified(False)
        else:
            self._forget_clean_state()
        self.note_outside("")

    def note_outside(self, outside: Outside) -> None:
        self.outside = outside
        self.described.emit()

    def _cursor_for(self, change: Rewrite) -> QTextCursor:
        line = min(change.hunks[-1].start, len(change.old) - 1)
        return QTextCursor(self.text_document.findBlockByNumber(line))

    def _forget_clean_state(self) -> None:
        """No amount of undoing leads to what the file holds now."""
        with QSignalBlocker(self):
            self.text_document.setModified(False)
        self.text_document.setModified(True)

    def _mark_end(self, line: int, end: str) -> None:
        block = self.text_document.findBlockByNumber(line)
        if block.blockFormat().stringProperty(_ODD_END) != end:
            marked = QTextBlockFormat()
            marked.setProperty(_ODD_END, end)
            QTextCursor(block).setBlockFormat(marked)

    def _note_change(self, position: int, removed: int, added: int) -> None:
        self._mirror.note_change(position, removed)
        if self._ends:
            text = self.text_document
            first = text.findBlock(position).blockNumber()
            last = text.findBlock(min(position + added, text.characterCount() - 1)).blockNumber()
            self._ends[first : last + 1 - text.blockCount() + len(self._ends)] = [
                text.findBlockByNumber(line).blockFormat().stringProperty(_ODD_END)
                for line in range(first, last + 1)
            ]
        self.revision += 1
        self.edited.emit()
