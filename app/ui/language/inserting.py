"""Puts a chosen completion into the text."""

from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtGui import QTextCursor

from app.ui.editor.document import Document
from app.ui.editor.view import CodeView
from app.ui.language.link import offset_in
from app.ui.qt_text import to_qt
from app.workspace.editing.encoding import with_lf
from app.workspace.language.messages import CompletionItem, Position, TextEdit


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def insert(view: CodeView, item: CompletionItem, word_start: int, asked_at: Position) -> Splice:
    """As one undo step, with the edits that come with it. The user may have typed on since `asked_at`."""
    document, cursor = view.source, view.textCursor()
    typed_since = cursor.positionInBlock() - asked_at.character

    def now(position: Position) -> int:
        moved = position.line == asked_at.line and position.character >= asked_at.character
        return offset_in(
            document, Position(line=position.line, character=position.character + typed_since * moved)
        )

    if edit := item.text_edit:
        start = min(offset_in(document, edit.range.start), cursor.position())
        main = Splice(start, max(now(edit.range.end), cursor.position()), edit.new_text)
    else:
        main = Splice(word_start, cursor.position(), item.insert_text or item.label)
    others = list(_splices(document, item.additional_text_edits or ()))
    later = [each for each in others if each.start >= main.end and each.start > main.start]
    cursor.beginEditBlock()
    _apply(document, later)
    cursor.setPosition(_apply(document, [main]))
    _apply(document, [each for each in others if each.end <= main.start])
    cursor.endEditBlock()
    view.setTextCursor(cursor)
    return main


def add_above(document: Document, edits: Iterable[TextEdit], limit: int, *, joined: bool) -> None:
    """Edits that came late, such as an import: those that lie before `limit`, where no place has moved."""
    if splices := [each for each in _splices(document, edits) if each.end <= limit]:
        cursor = QTextCursor(document.text_document)
        (cursor.joinPreviousEditBlock if joined else cursor.beginEditBlock)()
        _apply(document, splices)
        cursor.endEditBlock()


def _splices(document: Document, edits: Iterable[TextEdit]) -> Iterable[Splice]:
    for edit in edits:
        yield Splice(
            offset_in(document, edit.range.start), offset_in(document, edit.range.end), edit.new_text
        )


def _apply(document: Document, splices: list[Splice]) -> int:
    """The last first, so that the others' places hold. Gives the end of the first one's new text."""
    cursor = QTextCursor(document.text_document)
    for splice in sorted(splices, key=lambda each: each.start)[::-1]:
        cursor.setPosition(splice.start)
        cursor.setPosition(splice.end, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(to_qt(with_lf(splice.text).replace("\0", "")))
    return cursor.position()
