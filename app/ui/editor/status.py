"""The current document in the status bar. Each item is a button that changes what it tells of."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from app.protocol.errors import MaxwellError
from app.ui.editor.area import EditorArea
from app.ui.editor.document import Rewrite
from app.ui.editor.documents import Documents
from app.ui.editor.lines import selected_lines
from app.ui.editor.navigation import go_to_line
from app.ui.editor.page import Page, TextPage
from app.ui.picker import Entry, pick
from app.ui.stage import Stage
from app.ui.widgets import Line, button, row
from app.workspace.editing.encoding import ENCODINGS, LINE_ENDS, Form, encode
from app.workspace.editing.indentation import Indentation


def _encoding_name(form: Form) -> str:
    return ENCODINGS[form.encoding] + (" with BOM" if form.bom and form.encoding == "utf-8" else "")


class EditorStatus(QWidget):
    def __init__(self, stage: Stage, documents: Documents, area: EditorArea) -> None:
        super().__init__()
        self._window, self._jobs, self._documents, self._area = stage.window, stage.jobs, documents, area
        self._layout = row(self, spacing=2)
        self.place = self._item("Go to a line", partial(go_to_line, stage.window, area))
        self.indentation = self._item("Change the indentation", self.choose_indentation)
        self.encoding = self._item("Change the encoding", self.choose_encoding)
        self.line_ends = self._item("Change the line ends", self.choose_line_ends)
        self.language = Line(look="small")
        self._layout.addSpacing(6)
        self._layout.addWidget(self.language)
        stage.window.status_items.add(self)
        area.current_changed.connect(self._show)
        area.page_added.connect(self._watch)
        self.hide()

    async def choose_indentation(self, page: TextPage) -> None:
        kinds = [Indentation(tabs, width) for tabs in (False, True) for width in (2, 4, 8)]
        entries = [Entry(f"Tabs, {k.width} wide" if k.tabs else f"{k.width} spaces", k) for k in kinds]
        if (chosen := await pick(self._window, "Indent new lines with", entries)) and self._open(page):
            page.document.indentation = chosen
            page.document.described.emit()

    async def choose_line_ends(self, page: TextPage) -> None:
        entries = [Entry(name, end) for end, name in LINE_ENDS.items()]
        if (end := await pick(self._window, "End every line with", entries)) and self._open(page):
            now = page.document.contents()
            page.document.rewrite(
                Rewrite.between(now, replace(now, form=replace(now.form, line_end=end), odd_ends={}))
            )

    async def choose_encoding(self, page: TextPage) -> None:
        document = page.document
        forms = [replace(document.form, encoding=name, bom=name.startswith("utf-16")) for name in ENCODINGS]
        unmarked = [form for form in forms if not form.bom] if document.path and not document.form.bom else []
        forms.insert(1, replace(forms[0], bom=True))
        entries = [Entry(f"Reopen as {_encoding_name(form)}", (form, True)) for form in unmarked]
        entries += [Entry(f"Convert to {_encoding_name(form)}", (form, False)) for form in forms]
        if (chosen := await pick(self._window, "Encoding", entries)) is None or not self._open(page):
            return
        form, reopening = chosen
        if reopening:
            if document.dirty:
                raise MaxwellError(f"{document.name} has unsaved changes.", "Save or undo them first.")
            await self._documents.reload(document, form.encoding)
        else:
            now = document.contents()
            # Refused here if the encoding lacks a character, and not only when the user saves.
            encode(converted := replace(now, form=form))
            document.rewrite(Rewrite.between(now, converted))

    def _open(self, page: TextPage) -> bool:
        return page.document in self._documents

    def _item(self, name: str, change: Callable[[TextPage], Awaitable[None]]) -> QPushButton:
        def start() -> None:
            if isinstance(page := self._area.current_page, TextPage):
                self._jobs.start(partial(change, page))

        item = button(name, "editor_status")
        item.setToolTip(name)
        item.clicked.connect(start)
        self._layout.addWidget(item)
        return item

    def _watch(self, page: Page) -> None:
        if isinstance(page, TextPage):
            for signal in (page.view.cursorPositionChanged, page.view.selectionChanged, page.changed):
                signal.connect(self._show)

    def _show(self) -> None:
        view = self._area.current_view
        self.setVisible(view is not None)
        if view is None:
            return
        document, cursor = view.source, view.textCursor()
        line, column = document.line_and_column(cursor.position())
        lines, amount = len(selected_lines(cursor)), ""
        if cursor.hasSelection():
            amount = f" ({lines:,} lines)" if lines > 1 else f" ({len(cursor.selectedText()):,} selected)"
        self.place.setText(f"Ln {line + 1}, Col {column + 1}{amount}")
        self.indentation.setText(str(document.indentation))
        self.encoding.setText(_encoding_name(document.form))
        self.line_ends.setText("Mixed" if document.has_mixed_ends else LINE_ENDS[document.form.line_end])
        self.language.setText(document.language)
