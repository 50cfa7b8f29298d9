"""Search and replace in files, in the real window."""

from PySide6.QtCore import Qt

from app.ui.search.panel import SearchPanel
from tests.support.trees import plant
from tests.ui.desk import until

WINDOWS_FILE = "\ufeffcolour = 1\r\n# café colour\r\n".encode()


async def test_a_match_opens_selected_and_unsaved_text_is_searched(opened, project):
    plant(project, {"a.py": "x = 1\n", "b.py": "\n\n🙂 Needle\n", "c.log": "needle", ".gitignore": "*.log"})
    async with opened() as desk:
        await desk.open(project / "a.py")
        desk.type("needle")
        desk.do("Edit: Search in Files")
        desk.type("needle")
        await desk.sees("2 results in 2 files")
        for key in (Qt.Key.Key_Down, Qt.Key.Key_End, Qt.Key.Key_Return):
            desk.press(key)
        await until(lambda: desk.view.textCursor().selectedText() == "Needle")


async def test_replace_all_keeps_every_other_byte_spares_a_changed_file_and_can_be_undone(opened, project):
    (project / "a.py").write_bytes(WINDOWS_FILE)
    plant(project, {"b.py": "colour\n", "c.py": "colour\n"})
    async with opened() as desk:
        view = await desk.open(project / "b.py")
        desk.type("# ")
        desk.do("Edit: Replace in Files")
        await desk.click("Regular expression")
        desk.window.findChild(SearchPanel).pattern.setText("(col)our")
        await desk.sees("4 results in 3 files")
        (project / "c.py").write_text("colour me\n")
        desk.window.findChild(SearchPanel).replacement.setText("$1or")
        await desk.click("Replace All")
        await desk.click("Replace", await desk.dialog())
        await desk.sees("Replaced in 2 files. 1 file left alone: c.py has changed")
        assert (project / "a.py").read_bytes() == WINDOWS_FILE.replace(b"colour", b"color")
        assert (view.source.text(), (project / "b.py").read_text()) == ("# color\n", "colour\n")
        await desk.click("Undo the replacement")
        await desk.sees("is undone")
        assert ((project / "a.py").read_bytes(), view.source.text()) == (WINDOWS_FILE, "# colour\n")


async def test_a_malformed_pattern_is_explained(opened):
    async with opened() as desk:
        desk.do("Edit: Search in Files")
        desk.type("(")
        await desk.click("Regular expression")
        await desk.sees("The pattern is not valid")
