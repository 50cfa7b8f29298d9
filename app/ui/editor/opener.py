"""Turns paths into tabs."""

import asyncio
import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt

from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.editor.area import EditorArea
from app.ui.editor.documents import Documents
from app.ui.editor.forms import Forms
from app.ui.editor.notices import IMAGE_LIMIT, IMAGE_SUFFIXES, FoldedPage, ImagePage, NoticePage, read_image
from app.ui.editor.page import ChoiceBar, Page, TextPage
from app.ui.requests import Place
from app.ui.stage import Stage
from app.ui.widgets import discard
from app.workspace.editing import disk
from app.workspace.editing.encoding import Contents, NotText, decode, readable
from app.workspace.editing.long_lines import Folded, too_long


class Opener:
    def __init__(self, stage: Stage, documents: Documents, area: EditorArea, forms: Forms) -> None:
        self._window, self._jobs, self._theme = stage.window, stage.jobs, stage.window.theme
        self._documents, self._area, self._forms = documents, area, forms
        self.turn = asyncio.Lock()
        """Held while tabs are being made, so that no file gets two documents."""

    async def open(self, place: Place, *, despite_long_lines: bool = False) -> None:
        """In the tab that has it, if there is one. The editor comes to the centre, and gets the keyboard."""
        async with self.turn:
            path = Path(await in_thread(lambda: os.path.realpath(place.path)))
            old = next((p for p in (*self._area.active.pages, *self._area.pages()) if p.path == path), None)
            if isinstance(old, TextPage) and not old.read_only:
                page: Page = old
                self._area.choose(page)
            else:
                # What is only shown is not watched, so it is read again.
                page = await self.load(path, despite_long_lines=despite_long_lines)
                stays = old in self._area.pages()
                self._area.add(page, self._area.group_of(old) if old and stays else None)
                if old and stays:
                    self.remove(old)
        self._window.return_to_editor()
        if place.line > 0 and isinstance(page, TextPage):
            page.select(place.line - 1, max(place.column - 1, 0), place.length)

    def new(self) -> TextPage:
        self._area.add(page := TextPage(self._documents.new(), self._theme))
        self._window.return_to_editor()
        return page

    def split(self, orientation: Qt.Orientation) -> None:
        """Another view of the current document. Any other kind of tab moves there."""
        page, area = self._area.current_page, self._area
        if view := area.current_view:
            twin = TextPage(view.source, self._theme)
            area.add(twin, area.add_group(area.active, orientation))
            twin.view.setTextCursor(view.textCursor())
            twin.view.verticalScrollBar().setValue(view.verticalScrollBar().value())
        elif page and len(area.active.pages) > 1:
            area.move_page(page, area.add_group(area.active, orientation))
        self._window.return_to_editor()

    def remove(self, page: Page) -> None:
        """Asks nothing. A document goes with its last tab."""
        self._area.remove(page)
        if isinstance(page, TextPage) and not self._area.pages_of(page.document):
            self._documents.close(page.document)

    async def load(self, path: Path, encoding: str = "utf-8", *, despite_long_lines: bool = False) -> Page:
        """A page for the caller to add, while it holds `turn`."""
        if document := self._documents.find(path):
            return TextPage(document, self._theme)
        is_image = path.suffix.lower() in IMAGE_SUFFIXES
        try:
            data = await in_thread(lambda: disk.read(path, IMAGE_LIMIT) if is_image else disk.read(path))
        except disk.TooLarge as error:
            return NoticePage(path, self._theme, str(error))
        if data is None:
            raise MaxwellError(f"{path} does not exist.")
        try:
            if is_image:
                return ImagePage(path, self._theme, *await in_thread(lambda: read_image(data)))
            contents = await in_thread(lambda: decode(data, encoding))
        except MaxwellError as error:
            binary = "It is binary, or in an unknown encoding."
            return NoticePage(path, self._theme, binary if isinstance(error, NotText) else str(error))
        if not despite_long_lines and await in_thread(lambda: too_long(contents.text)):
            return await self._folded(path, contents)
        document = await self._documents.prepare(path, contents, await in_thread(lambda: disk.digest(data)))
        page = TextPage(document, self._theme)
        try:
            # Making the view goes through all the lines, and so does showing it. The window draws in between.
            if await in_thread(lambda: readable(contents.text) != contents.text):
                self._offer_encodings(page)
        except asyncio.CancelledError:
            discard(page)
            raise
        self._documents.add(document)
        return page

    def _offer_encodings(self, page: TextPage) -> None:
        def choose() -> None:
            bar.hide()
            self._jobs.start(partial(self._forms.choose_encoding, page))

        page.put_above_text(bar := ChoiceBar(self._theme))
        message = "Bytes that are not text show as boxes. Saving keeps them."
        bar.offer(message, {"Encoding…": choose, "Dismiss": bar.hide})

    async def _folded(self, path: Path, contents: Contents) -> Page:
        folded = await in_thread(lambda: Folded.of(contents.text))
        document = await self._documents.prepare(path, Contents(folded.text, contents.form), "")
        page = FoldedPage(document, self._theme, folded.starts)

        def edit() -> None:
            self._jobs.start(partial(self.open, Place(page.path or path), despite_long_lines=True))

        message = "Very long lines are shown broken up, and read-only. Editing them is slow."
        page.bar.offer(message, {"Edit Anyway": edit})
        return page
