"""Find and replace in the current tab. The matching is done on a thread, on a copy of the text."""

import asyncio
import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QTextCursor

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.editor.area import EditorArea
from app.ui.editor.document import Rewrite
from app.ui.editor.find_bar import FindBar
from app.ui.editor.page import Page, TextPage
from app.ui.jobs import Jobs
from app.ui.qt_text import from_qt, to_qt, units
from app.ui.theme import Theme
from app.workspace.editing.encoding import Contents
from app.workspace.editing.searching import Search

_MOST_MARKED = 400
_WASH = QColor(255, 190, 0, 64)


@dataclass(frozen=True)
class _Matches:
    """They hold only for this page, revision and search."""

    page: TextPage
    revision: int
    search: Search
    starts: "array[int]"
    ends: "array[int]"

    def selected(self) -> int | None:
        cursor = self.page.view.textCursor()
        start, end = cursor.selectionStart(), cursor.selectionEnd()
        candidates = range(bisect_left(self.starts, start), bisect_right(self.starts, start))
        return next((index for index in candidates if self.ends[index] == end), None)


def _positions(search: Search, text: str) -> tuple["array[int]", "array[int]"]:
    starts, ends = array("i"), array("i")
    counted = position = 0
    for span in search.spans(text) if search.pattern else ():
        for offset, listed in zip(span, (starts, ends), strict=True):
            position, counted = position + units(to_qt(text[counted:offset])), offset
            listed.append(position)
    return starts, ends


class Finder(QObject):
    def __init__(self, area: EditorArea, theme: Theme, jobs: Jobs) -> None:
        super().__init__(area)
        self._area, self._theme, self._jobs = area, theme, jobs
        self._bar: FindBar | None = None
        self._page: TextPage | None = None
        """The one that the bar is open on."""
        self._wanted = False
        self._matches: _Matches | None = None
        self._marked: object = None
        self._origin = 0
        self._turn = asyncio.Lock()
        self._edited = QTimer(self, singleShot=True, interval=150)
        self._edited.timeout.connect(self._start)
        area.current_changed.connect(self._follow)
        area.page_added.connect(self._watch)

    def open(self, *, replacing: bool = False) -> None:
        """With what is selected, or the word at the cursor."""
        if not isinstance(page := self._area.current_page, TextPage):
            return
        bar, cursor = self._show(), page.view.textCursor()
        self._origin = cursor.selectionStart()
        on_a_match = (matches := self._valid()) is not None and matches.selected() is not None
        if not cursor.hasSelection() and not bar.pattern.text():
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
            self._origin = cursor.selectionStart()
        seed = from_qt(cursor.selectedText())
        if seed and "\n" not in seed and not on_a_match:
            bar.pattern.setText(re.escape(seed) if bar.search.is_regex else seed)
        bar.set_replacing(replacing)
        bar.pattern.selectAll()
        bar.pattern.setFocus()

    def close(self) -> None:
        if page := self._page:
            self._wanted = False
            page.setFocus()
            self._follow()

    def step(self, direction: int) -> None:
        if self._bar and self._bar.pattern.text():
            self._show()
            self._start(partial(self._step, direction))
        else:
            self.open()

    def _show(self) -> FindBar:
        if self._bar is None:
            self._bar = bar = FindBar(self._theme)
            bar.search_changed.connect(lambda: self._start(self._seek))
            bar.step_requested.connect(self.step)
            bar.replace_requested.connect(lambda: self._start(self._replace))
            bar.replace_all_requested.connect(lambda: self._start(self._replace_all))
            bar.close_requested.connect(self.close)
        self._wanted = True
        self._follow()
        return self._bar

    def _watch(self, page: Page) -> None:
        if isinstance(page, TextPage):
            page.view.add_key_handler(self._escape)

    def _escape(self, event: QKeyEvent) -> bool:
        closing = event.key() == Qt.Key.Key_Escape and self._page is not None
        if closing:
            self.close()
        return closing

    def _follow(self) -> None:
        current = self._area.current_page
        page = current if self._wanted and isinstance(current, TextPage) else None
        if page is self._page or self._bar is None:
            return
        if old := self._page:
            old.view.set_marks("find", [])
            old.view.painted.disconnect(self._mark)
            old.document.edited.disconnect(self._note_edit)
        self._page, self._matches, self._marked = page, None, None
        if page is None:
            self._bar.hide()
            self._bar.setParent(self._area)
            return
        page.put_above_text(self._bar)
        self._bar.order_tabbing()
        self._origin = page.view.textCursor().selectionStart()
        page.view.painted.connect(self._mark, Qt.ConnectionType.QueuedConnection)
        page.document.edited.connect(self._note_edit)
        self._start()

    def _note_edit(self) -> None:
        self._edited.start()

    def _start(self, action: Callable[[FindBar, _Matches], Awaitable[None]] | None = None) -> None:
        """Search, then act. Actions take turns, so keys pressed during a slow search keep their order."""

        async def run() -> None:
            async with self._turn:
                if bar := self._bar:
                    try:
                        if (matches := await self._current(bar)) and action:
                            await action(bar, matches)
                    except MaxwellError as error:
                        bar.report("", str(error))

        self._jobs.start(run)

    def _valid(self) -> _Matches | None:
        found, page, bar = self._matches, self._page, self._bar
        fits = found and page and bar and found.page is page and found.search == bar.search
        return found if fits and found and found.revision == found.page.document.revision else None

    async def _current(self, bar: FindBar) -> _Matches | None:
        while (page := self._page) and not self._valid():
            search, revision = bar.search, page.document.revision
            try:
                found = await in_thread(partial(_positions, search, page.document.contents().text))
                problem = ""
            except MaxwellError as error:
                found, problem = (array("i"), array("i")), str(error)
            self._matches = _Matches(page, revision, search, *found)
            bar.report("", problem)
        self._mark()
        return self._valid()

    async def _seek(self, bar: FindBar, matches: _Matches) -> None:
        if not matches.page.view.hasFocus():
            self._go(matches, bisect_left(matches.starts, self._origin))

    async def _step(self, direction: int, bar: FindBar, matches: _Matches) -> None:
        cursor, selected = matches.page.view.textCursor(), matches.selected()
        following = bisect_left(matches.starts, cursor.selectionStart())
        self._go(matches, following - (direction < 0) if selected is None else selected + direction)
        self._origin = matches.page.view.textCursor().selectionStart()

    def _go(self, matches: _Matches, index: int) -> None:
        if matches.starts:
            index %= len(matches.starts)
            matches.page.view.select(matches.starts[index], matches.ends[index])
            self._mark()

    async def _replace(self, bar: FindBar, matches: _Matches) -> None:
        view, index = matches.page.view, matches.selected()
        if index is None or view.isReadOnly():
            await self._step(1, bar, matches)
            return
        text, template = view.source.contents().text, bar.replacement.text()
        new = await in_thread(lambda: matches.search.replacement(text, index, template))
        if self._valid() is matches and matches.selected() == index:
            view.insert(new)
            self._origin = view.textCursor().position()
            if fresh := await self._current(bar):
                empty = matches.starts[index] == matches.ends[index]
                self._go(fresh, bisect_left(fresh.starts, self._origin + empty))

    async def _replace_all(self, bar: FindBar, matches: _Matches) -> None:
        if not matches.starts or matches.page.read_only:
            return
        text, template = matches.page.document.contents().text, bar.replacement.text()

        def work() -> tuple[Rewrite, int]:
            new, count = matches.search.replace_all(text, template)
            return Rewrite.between(Contents(text), Contents(new)), count

        change, count = await in_thread(work)
        if self._valid() is matches:
            matches.page.document.change_lines(change)
            if await self._current(bar):
                bar.report(f"{count:,} replaced")

    def _mark(self) -> None:
        """Only the matches in view, since Qt keeps a cursor for each mark and moves them all at every edit."""
        if (matches := self._valid()) is None or self._bar is None:
            return
        view, selected, total = matches.page.view, matches.selected(), len(matches.starts)
        last = view.cursorForPosition(view.viewport().rect().bottomRight()).block()
        first = bisect_left(matches.ends, view.firstVisibleBlock().position())
        shown = range(first, bisect_left(matches.starts, last.position() + last.length()))[:_MOST_MARKED]
        state = matches.search, matches.revision, shown, selected
        if state == self._marked:
            return
        self._marked = state
        view.set_marks("find", [view.mark(matches.starts[n], matches.ends[n], _WASH) for n in shown])
        count = f"{total:,} found" if selected is None else f"{selected + 1:,} of {total:,}"
        if not self._bar.problem.text() or total:
            self._bar.report(count if total else "No results" if matches.search.pattern else "")
