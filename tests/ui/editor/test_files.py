from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QColor, QDragEnterEvent, QDropEvent, QImage
from PySide6.QtWidgets import QApplication

from app.host.files import write_atomically
from app.ui.editor.notices import ImagePage
from app.ui.editor.status import EditorStatus
from app.ui.requests import Place
from tests.ui.desk import text_in, until
from tests.ui.editor.driving import area_of, choose, edit, keys, name_file, place_in, show, titles


async def test_a_place_is_opened_edited_and_saved_in_the_files_own_form(opened, project):
    path = project / "a.py"
    async with opened() as desk:
        view = await edit(desk, path, "\ufeffa = 1\r\n😀 = two\r\nlast".encode(), 2, 5, 3)
        assert view.selected_text() == "two"
        status = desk.window.findChild(EditorStatus)
        said = [item.text() for item in (status.place, status.encoding, status.line_ends, status.language)]
        assert said == ["Ln 2, Col 8 (3 selected)", "UTF-8 with BOM", "CRLF", "Python"]
        desk.send("2")
        assert area_of(desk).active.tabs.accessibleTabName(0) == "a.py, unsaved"
        keys("Ctrl+S")
        await until(lambda: not view.source.dirty)
        assert path.read_bytes() == "\ufeffa = 1\r\n😀 = 2\r\n\r\nlast".encode()
        keys("Ctrl+Z")
        assert view.source.dirty
        keys("Ctrl+Y")
        assert not view.source.dirty


async def test_tabs_and_splits(opened, project):
    (project / "link.py").symlink_to("a.py")
    async with opened() as desk:
        area = area_of(desk)
        first = await edit(desk, project / "a.py", b"one\ntwo\n", 2)
        await edit(desk, project / "b.py", b"b\n")
        assert await edit(desk, project / "link.py") is first
        keys("Ctrl+\\")
        assert titles(desk) == [["a.py", "b.py"], ["a.py"]]
        desk.type("2")
        assert (first.source.text(), area.current_view is first) == ("one\n2two\n", False)
        keys("Ctrl+W")
        await until(lambda: titles(desk) == [["a.py", "b.py"]])
        assert first.hasFocus()
        area.active.tabs.moveTab(0, 1)
        assert (titles(desk), area.current_view) == ([["b.py", "a.py"]], first)
        keys("Ctrl+PgDown", "Right", "Ctrl+W")
        await until(lambda: titles(desk) == [["a.py"]])
        keys("Ctrl+Shift+T")
        await until(lambda: titles(desk) == [["a.py", "b.py"]])
        assert place_in(area.current_view) == (0, 1)
        desk.do("View: Move Tab to Next Split")
        assert titles(desk) == [["a.py"], ["b.py"]]


async def test_closing_asks_about_unsaved_text(opened, project):
    path = project / "a.txt"
    async with opened() as desk:
        for answer, left, saved in (("Cancel", 1, b""), ("Don't Save", 0, b""), ("Save", 0, b"x")):
            await edit(desk, path, b"")
            desk.type("x")
            keys("Ctrl+W")
            await desk.click(answer, await desk.dialog())
            await desk.refocus()
            await until(lambda left=left: len(area_of(desk).pages()) == left)
            assert path.read_bytes() == saved
        await desk.sees("New file")


async def test_a_new_file_is_named_on_saving_and_replaces_nothing_unasked(opened, project):
    (project / "old.py").write_text("old")
    async with opened() as desk:
        desk.window.requests.insert_code.emit("a = 1\r\n")
        document = area_of(desk).current_view.source
        assert (document.name, document.text()) == ("Untitled-1", "a = 1\n")
        keys("Ctrl+S")
        await name_file(desk, project / "old.py")
        await desk.sees("Replace old.py?")
        await desk.click("Cancel")
        await desk.refocus()
        keys("Ctrl+S")
        await name_file(desk, project / "new.py")
        await until(lambda: document.language == "Python")
        assert (titles(desk), document.dirty) == ([["new.py"]], False)
        assert [(project / name).read_text() for name in ("old.py", "new.py")] == ["old", "a = 1\n"]


async def test_open_file_and_save_all(opened, project):
    (project / "b.txt").write_text("b")
    async with opened() as desk:
        await edit(desk, project / "a.txt", b"a")
        desk.type("1")
        keys("Ctrl+Alt+O")
        await name_file(desk, project / "b.txt")
        await desk.refocus()
        await until(lambda: titles(desk) == [["a.txt", "b.txt"]])
        desk.type("2")
        keys("Ctrl+Alt+S")
        await until(lambda: not any(page.dirty for page in area_of(desk).pages()))
        assert [(project / name).read_text() for name in ("a.txt", "b.txt")] == ["1a", "2b"]


async def test_outside_changes_are_taken_and_the_cursor_stays_with_its_line(opened, project):
    path = project / "a.txt"
    async with opened() as desk:
        view = await edit(desk, path, b"one\ntwo\n", 2, 2)
        for change, lines in ((type(path).write_bytes, 1), (write_atomically, 2), (write_atomically, 3)):
            change(path, b"new\n" * lines + b"one\ntwo\n")
            await until(lambda lines=lines: view.source.text().count("new") == lines)
            assert (place_in(view), view.source.dirty) == ((1 + lines, 1), False)
        path.unlink()
        await desk.sees("The file has been deleted.")
        path.write_bytes(b"back\n")
        await until(lambda: view.source.text() == "back\n")
        assert "deleted" not in text_in(area_of(desk))
        path.unlink()
        await desk.click("Save It Again")
        await until(path.exists)
        assert path.read_bytes() == b"back\n"


async def test_a_conflict_is_shown_and_saving_does_not_settle_it(opened, project):
    path = project / "a.txt"
    async with opened() as desk:
        view = await edit(desk, path, b"base\n")
        desk.type("my ")
        path.write_bytes(b"their base\n")
        keys("Ctrl+S")
        await desk.click("Compare")
        await until(lambda: len(titles(desk)[0]) == 2)
        assert "-their base\n+my base" in area_of(desk).current_page.document.text()
        assert area_of(desk).current_view is None
        assert path.read_bytes() == b"their base\n"
        await desk.click("Take Theirs")
        await until(lambda: titles(desk) == [["a.txt"]])
        assert (view.source.text(), view.source.dirty) == ("their base\n", False)
        view.undo()
        path.write_bytes(b"again\n")
        await desk.click("Keep Mine")
        await until(lambda: not view.source.dirty)
        assert path.read_bytes() == b"my base\n"


async def test_a_dropped_file_is_opened_and_not_pasted(opened, project):
    (project / "b.txt").write_text("b")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(project / "b.txt")])
    async with opened() as desk:
        view = await edit(desk, project / "a.txt", b"a")
        how = Qt.DropAction.CopyAction, dropped, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        middle = view.mapTo(desk.window, view.rect().center().toPointF())
        for kind in (QDragEnterEvent, QDropEvent):
            QApplication.sendEvent(desk.window.windowHandle(), kind(middle, *how))
        await until(lambda: titles(desk) == [["a.txt", "b.txt"]])
        assert not view.source.dirty


async def test_tabs_follow_a_renamed_folder(opened, project):
    (project / "old").mkdir()
    async with opened() as desk:
        view = await edit(desk, project / "old" / "a.txt", b"a")
        desk.type("x")
        (project / "old").rename(project / "new")
        desk.window.requests.path_moved.emit(project / "old", project / "new")
        keys("Ctrl+S")
        await until(lambda: not view.source.dirty)
        assert ((project / "old").exists(), (project / "new" / "a.txt").read_text()) == (False, "xa")


async def test_what_is_not_text_gets_a_notice_or_a_picture(opened, project):
    (project / "a.bin").write_bytes(b"\x7fELF\0\0")
    (project / "broken.png").write_bytes(b"no picture")
    with (project / "huge.log").open("wb") as file:
        file.truncate(11_000_000)
    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(QColor("red"))
    image.save(str(project / "a.png"))
    async with opened() as desk:
        for name, notice in (("a.bin", "binary"), ("huge.log", "limit is 10 MB"), ("broken.png", "damaged")):
            assert notice in text_in(await show(desk, project / name))
        page = await show(desk, project / "a.png")
        assert isinstance(page, ImagePage)
        assert page.grab().toImage().pixelColor(page.width() // 2, page.height() // 2 - 10) == QColor("red")
        assert not desk.window.commands.named("File: Save").isEnabled()
        desk.window.requests.open_place.emit(Place(project / "missing.py"))
        await desk.sees("missing.py does not exist")


async def test_a_minified_file_is_read_only_until_the_user_insists(opened, project):
    data = b"// top\n" + b"a=1;" * 15_000 + b"needle"
    async with opened() as desk:
        view = await edit(desk, project / "a.min.js", data, 2, 60_001, 6)
        assert view.selected_text() == "needle"
        desk.send("x")
        assert not view.source.dirty
        await desk.click("Edit Anyway")
        view = await until(lambda: area_of(desk).current_view)
        assert (view.source.data(), titles(desk)) == (data, [["a.min.js"]])


async def test_another_encoding_and_other_line_ends_can_be_chosen(opened, project):
    path = project / "a.txt"
    async with opened() as desk:
        view = await edit(desk, path, b"caf\xe9\n")
        await desk.click("Encoding…")
        await choose(desk, "Reopen as Windows 1252")
        await until(lambda: view.source.text() == "café\n")
        desk.do("Edit: Line Ends…")
        await choose(desk, "CRLF")
        await until(lambda: view.source.dirty)
        view.select(0, 0)
        view.insert("€😀")
        keys("Ctrl+S")
        await desk.sees("Windows 1252 has no U+1F600, which is on line 1")
        keys("Backspace", "Ctrl+S")
        await until(lambda: not view.source.dirty)
        assert path.read_bytes() == b"\x80caf\xe9\r\n"
