"""Search as you type, in the real window."""

from PySide6.QtCore import Qt

from app.ui.conversations.finder import PAGE
from app.ui.conversations.sidebar import Sidebar
from tests.ui.desk import text_in, until

KEY = Qt.Key


def start_search(desk, text):
    """Returns the sidebar, and the list that takes each request to show a message."""
    asked = []
    desk.window.requests.show_message.connect(lambda *place: asked.append(place))
    desk.press(KEY.Key_Y, Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier)
    desk.type(text)
    return desk.window.findChild(Sidebar), asked


def excerpts(sidebar):
    return [hit.excerpt for hit in sidebar.hits.hits if hit.role != "title"]


async def test_typing_finds_and_enter_goes_to_the_message(opened, store):
    older, _ = await store(["first", "🙂 the parser in C++", "plain C"], ["second", "a parser again"])
    async with opened() as desk:
        sidebar, asked = start_search(desk, "pars")
        await desk.sees("No whole word matches")
        desk.type("er")
        await until(lambda: sidebar.note.isHidden())
        assert excerpts(sidebar) == ["a parser again", "🙂 the parser in C++"]
        for key in (KEY.Key_Down, KEY.Key_Down, KEY.Key_Return):
            desk.press(key)
        assert asked == [(older, 3)]
        await until(lambda: "the parser in C++" in desk.transcript)

        start_search(desk, "C")
        desk.press(KEY.Key_Return)
        await until(lambda: asked[-1] == (older, 4))
        start_search(desk, "absent")
        await desk.sees("No matches")
        desk.press(KEY.Key_Escape)
        assert sidebar.list.isVisible()


async def test_a_fault_is_underlined_only_once_typing_pauses_and_the_hits_stay(opened, store):
    await store(["first", "a needle"])
    async with opened() as desk:
        sidebar, _ = start_search(desk, "needle")
        await desk.sees("1 match")
        desk.type(" OR")
        assert sidebar.box.fault is None
        await desk.sees("OR needs a term after it")
        assert (sidebar.box.fault.start, sidebar.box.fault.end) == (7, 9)
        assert excerpts(sidebar) == ["a needle"]
        desk.type(" hay")
        await until(lambda: "needs a term" not in text_in(sidebar))
        assert sidebar.box.fault is None


async def test_titles_are_found_and_scrolling_brings_more_hits(opened, store):
    await store(["needle in a title", *(f"needle {number}" for number in range(PAGE + 4))])
    async with opened() as desk:
        sidebar, _ = start_search(desk, "needle")
        await desk.sees(f"{PAGE + 6} matches")
        assert (sidebar.hits.hits[0].role, len(excerpts(sidebar))) == ("title", PAGE)
        desk.press(KEY.Key_Down)
        desk.press(KEY.Key_End)
        await until(lambda: len(excerpts(sidebar)) == PAGE + 5)
        assert sidebar.hits.currentIndex().row() == PAGE


async def test_a_hit_in_another_folder_offers_to_open_that(opened, store, tmp_path):
    (other := tmp_path.resolve() / "other").mkdir()
    await store(["first", "needle here"])
    [there] = await store(["second", "needle there"], workspace=other)
    async with opened() as desk:
        sidebar, asked = start_search(desk, "needle")
        await desk.sees("2 matches")
        sidebar.here_only.click()
        await until(lambda: excerpts(sidebar) == ["needle here"])
        sidebar.here_only.click()
        desk.press(KEY.Key_Return)
        await desk.sees("This conversation belongs to")
        assert not asked
        desk.press(KEY.Key_Return)
        await until(lambda: asked == [(there, 6)])
        assert desk.window.windowTitle().startswith("other")
        await until(lambda: "needle there" in desk.transcript)


async def test_a_hit_on_a_title_opens_the_conversation_and_marks_no_message(opened, store):
    (conversation,) = await store(["needle", "hay"])
    async with opened() as desk:
        _, asked = start_search(desk, "needle")
        desk.press(KEY.Key_Return)
        await until(lambda: "hay" in desk.transcript)
        assert asked == [(conversation, 0)]
