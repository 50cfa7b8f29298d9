"""Commands on the lines that a selection touches. Each is one undo step, and leaves the cursor with its text."""

from collections.abc import Callable

from PySide6.QtGui import QTextCursor

from app.ui.editor.document import Document
from app.ui.editor.patching import one_step, patch, replace_range
from app.ui.qt_text import from_qt, raw_between
from app.workspace.editing.indentation import leading
from app.workspace.editing.line_diff import Hunk


def selected_lines(cursor: QTextCursor) -> range:
    """A line counts only if some of it is selected."""
    document = cursor.document()
    first, last = document.findBlock(cursor.selectionStart()), document.findBlock(cursor.selectionEnd())
    touched = last == first or cursor.selectionEnd() > last.position()
    return range(first.blockNumber(), last.blockNumber() + touched)


def _raw_lines(document: Document, lines: range) -> list[str]:
    last = document.text_document.findBlockByNumber(lines[-1])
    start, end = document.position(lines.start), last.position() + last.length() - 1
    return raw_between(document.text_document, start, end).split("\u2029")


def indent(document: Document, cursor: QTextCursor) -> None:
    unit, alone = document.indentation.unit, len(selected_lines(cursor)) == 1
    _change(document, cursor, lambda lines: [unit + line if line or alone else line for line in lines])


def outdent(document: Document, cursor: QTextCursor) -> None:
    width = document.indentation.width

    def shallower(line: str) -> str:
        spaces = len(line) - len(line.lstrip(" "))
        return line[spaces % width or width :] if spaces else line.removeprefix("\t")

    _change(document, cursor, lambda lines: [shallower(line) for line in lines])


def toggle_comment(document: Document, cursor: QTextCursor) -> None:
    if (marks := document.syntax.comment) is None:
        return
    opening, closing = marks

    def bare(line: str) -> str:
        body = line[len(leading(line) + opening) :].removeprefix(" ")
        return leading(line) + (body.rstrip().removesuffix(closing).removesuffix(" ") if closing else body)

    def toggled(lines: list[str]) -> list[str]:
        written = [line for line in lines if line.strip()] or lines
        if all(
            line.lstrip(" \t").startswith(opening) and line.rstrip().endswith(closing) for line in written
        ):
            return [bare(line) if line.strip() else line for line in lines]
        depth = min(len(leading(line)) for line in written)
        tail = f" {closing}" if closing else ""
        return [
            f"{line[:depth]}{opening} {line[depth:]}{tail}" if line.strip() or written is lines else line
            for line in lines
        ]

    _change(document, cursor, toggled)


def move_up(document: Document, cursor: QTextCursor) -> None:
    lines = selected_lines(cursor)
    if lines.start:
        _carry(document, cursor, lines.start - 1, lines.stop - 1, -1)


def move_down(document: Document, cursor: QTextCursor) -> None:
    lines = selected_lines(cursor)
    if lines.stop < document.text_document.blockCount():
        _carry(document, cursor, lines.stop, lines.start, 1)


def duplicate(document: Document, cursor: QTextCursor) -> None:
    """The copy goes above, which leaves the cursor in the lower one."""
    lines = selected_lines(cursor)
    with one_step(cursor):
        _insert(document, lines.start, _raw_lines(document, lines))


def delete(document: Document, cursor: QTextCursor) -> None:
    lines = selected_lines(cursor)
    _, column = document.line_and_column(cursor.position())
    with one_step(cursor):
        _remove(document, lines)
    cursor.setPosition(document.position(lines.start, column))


def _carry(document: Document, cursor: QTextCursor, neighbour: int, to: int, shift: int) -> None:
    """The selected lines move by one when their neighbour is put on their other side."""
    ends = [document.line_and_column(position) for position in (cursor.anchor(), cursor.position())]
    carried = range(neighbour, neighbour + 1)
    text, looks = (
        _raw_lines(document, carried),
        document.text_document.findBlockByNumber(neighbour).blockFormat(),
    )
    with one_step(cursor):
        _remove(document, carried)
        _insert(document, to, text)
        QTextCursor(document.text_document.findBlockByNumber(to)).setBlockFormat(looks)
    anchor, position = (document.position(line + shift, column) for line, column in ends)
    cursor.setPosition(anchor)
    cursor.setPosition(position, QTextCursor.MoveMode.KeepAnchor)


def _insert(document: Document, line: int, raw: list[str]) -> None:
    position = document.position(line)
    last = line == document.text_document.blockCount()
    text = "\n".join(["", *raw] if last else [*raw, ""])
    replace_range(QTextCursor(document.text_document), position, position, text)


def _remove(document: Document, lines: range) -> None:
    last = lines.stop == document.text_document.blockCount()
    start = max(document.position(lines.start) - last, 0)
    replace_range(QTextCursor(document.text_document), start, document.position(lines.stop), "")


def _change(document: Document, cursor: QTextCursor, change: Callable[[list[str]], list[str]]) -> None:
    lines = selected_lines(cursor)
    old = [from_qt(line) for line in _raw_lines(document, lines)]
    new = change(old)
    if new == old:
        return
    forwards, above = cursor.anchor() < cursor.position(), [""] * lines.start
    ends = [document.line_and_column(position) for position in (cursor.anchor(), cursor.position())]
    selecting = cursor.hasSelection()
    with one_step(cursor):
        whole = Hunk(lines.start, lines.stop, lines.start, lines.stop)
        patch(QTextCursor(cursor), above + old, above + new, [whole])

    def kept(line: int, column: int, opens: bool) -> int:
        if line not in lines or (opens and selecting and not column):
            return document.position(line)
        before, after = old[line - lines.start], new[line - lines.start]
        closing = document.syntax.comment[1] if document.syntax.comment else ""
        tails = (after.endswith(closing) - before.endswith(closing)) * (len(closing) + 1)
        return document.position(line, column + len(after) - len(before) - tails)

    cursor.setPosition(kept(*ends[0], forwards))
    cursor.setPosition(kept(*ends[1], not forwards), QTextCursor.MoveMode.KeepAnchor)
