import asyncio
import codecs

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QObject
from PySide6.QtGui import QTextCursor

from app.ui.editor import lines, mirror
from app.ui.editor.document import Document
from app.ui.editor.patching import replace_range
from app.ui.qt_text import from_qt
from app.workspace.editing.encoding import decode

AWKWARD = "ab \t\xa0é😀\u2028\u2029\ufeff\ufffe\ufffc\ufffd\ufdd0\ufdd1\x0c\x85\uf75f\uf760\uf7e0"
piece = st.sampled_from([*(character.encode() for character in AWKWARD), b"\xe9", b"\x80", b"\xed\xa0\x80"])
end = st.sampled_from([b"\n", b"\r\n", b"\r"])
body = st.lists(piece, max_size=4).map(b"".join)
files = st.builds(
    lambda mark, ended, last: mark + b"".join(text + end for text, end in ended) + last,
    st.sampled_from([b"", codecs.BOM_UTF8]),
    st.lists(st.tuples(body, end), max_size=7),
    body,
)
wide_files = st.builds(
    lambda text, encoding: f"\ufeff{text}".encode(encoding),
    st.text(AWKWARD + "\r\n", max_size=12),
    st.sampled_from(["utf-16-le", "utf-16-be"]),
)


@pytest.fixture
def load(qapp):
    owner = QObject()

    def load(data):
        document = Document(owner, None)
        asyncio.run(document.fill(decode(data)))
        return document

    yield load
    owner.deleteLater()


def cursor_at(document, line, column=0):
    cursor = QTextCursor(document.text_document)
    cursor.setPosition(document.position(line, column))
    return cursor


@given(files | wide_files)
def test_opening_then_saving_changes_no_byte(load, data):
    document = load(data)
    assert document.data() == data
    assert not document.dirty
    document.text().encode()


@given(files, st.integers(0, 7), st.integers(0, 4), st.sampled_from(["x", "😀", "x\ny"]))
def test_typing_in_one_line_changes_no_byte_of_the_others(load, data, line, column, typed):
    document, before = load(data), data.splitlines(keepends=True)
    line %= document.text_document.blockCount()
    cursor_at(document, line, column).insertText(typed)
    after = document.data().splitlines(keepends=True)
    assert after[:line] == before[:line]
    assert after[line + 1 + typed.count("\n") :] == before[line + 1 :]
    document.text_document.undo()
    assert (document.data(), document.dirty) == (data, False)


@given(st.lists(end, min_size=2, max_size=6), st.integers(0, 5))
def test_deleting_a_line_keeps_the_ends_of_the_others_and_undo_restores_its_own(load, ends, line):
    before = [b"line %d%s" % each for each in enumerate(ends)]
    document, line = load(b"".join(before)), line % len(ends)
    lines.delete(document, cursor_at(document, line))
    assert document.data() == b"".join(before[:line] + before[line + 1 :])
    document.text_document.undo()
    assert document.data() == b"".join(before)


@given(files | wide_files, files | wide_files)
@example(b"a\nb\r\nc\n", b"a\r\nb\nc\n")
@settings(max_examples=300)
def test_adopting_gives_exactly_those_bytes_in_one_step(load, first, second):
    document = load(first)
    text = document.text()
    document.adopt(second, on_disk=True)
    assert (document.data(), document.dirty) == (second, False)
    document.text_document.undo()
    assert document.text() == text
    if decode(first).form == decode(second).form:
        assert document.data() == first


@given(files, st.text("ab😀\u2029\n", max_size=14))
def test_replacing_the_text_is_one_step(load, data, text):
    document = load(data)
    document.replace_text(text)
    assert document.text() == text
    document.text_document.undo()
    assert document.data() == data


@given(
    files,
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 9), st.text("a😀\n", max_size=5), st.booleans())),
)
def test_the_copy_of_the_text_follows_every_edit_and_undo(load, monkeypatch, data, edits):
    monkeypatch.setattr(mirror, "_PIECE", 1)
    document = load(data)
    text = document.text_document

    def whole_character(position):
        return document.position(*document.line_and_column(position))

    for start, length, typed, look in edits:
        replace_range(QTextCursor(text), whole_character(start), whole_character(start + length), typed)
        if look:
            assert document.contents().text == from_qt(text.toRawText())
    while text.isUndoAvailable():
        text.undo()
        assert document.contents().text == from_qt(text.toRawText())
    assert document.data() == data


def test_replacing_the_text_keeps_cursors_and_stray_bytes(load):
    document = load(b"one\r\ncaf\xe9 two\nthree\r\nfour\r\n")
    cursor = cursor_at(document, 2, 3)
    document.replace_text("zero\n" + document.text().replace("two", "2").replace("four", "4"))
    assert document.data() == b"zero\r\none\r\ncaf\xe9 2\nthree\r\n4\r\n"
    assert document.line_and_column(cursor.position()) == (3, 3)


def test_a_replacement_is_undone_apart_from_the_typing_beside_it(load):
    document = load(b"")
    cursor = cursor_at(document, 0)
    cursor.insertText("mine")
    document.replace_text("mine his")
    cursor.insertText("!")
    for expected in ("mine his", "mine", ""):
        document.text_document.undo()
        assert document.text() == expected


def test_a_change_of_form_alone_is_unsaved(load):
    document = load(b"a\n")
    document.adopt(b"a\r\n", on_disk=False)
    assert (document.dirty, document.data()) == (True, b"a\r\n")


def test_columns_count_characters_and_positions_count_units(load):
    document = load("😀\na😀b".encode())
    assert document.position(1, 2) == 6
    assert document.line_and_column(6) == (1, 2)
    assert document.position(0, 99) == 2
    assert document.position(99) == 7
