"""Lets the user choose a document's indentation, line ends and encoding."""

from dataclasses import replace

from app.protocol.errors import MaxwellError
from app.ui.editor.document import Rewrite
from app.ui.editor.documents import Documents
from app.ui.editor.page import TextPage
from app.ui.picker import Entry, pick
from app.ui.window import MainWindow
from app.workspace.editing.encoding import ENCODINGS, LINE_ENDS, encode
from app.workspace.editing.indentation import Indentation


class Forms:
    def __init__(self, window: MainWindow, documents: Documents) -> None:
        self._window, self._documents = window, documents

    async def choose_indentation(self, page: TextPage) -> None:
        kinds = [Indentation(tabs, width) for tabs in (False, True) for width in (2, 4, 8)]
        entries = [Entry(f"Tabs, {k.width} wide" if k.tabs else f"{k.width} spaces", k) for k in kinds]
        if (
            chosen := await pick(self._window, "Indent new lines with", entries)
        ) and page.document in self._documents:
            page.document.indentation = chosen
            page.document.described.emit()

    async def choose_line_ends(self, page: TextPage) -> None:
        entries = [Entry(name, end) for end, name in LINE_ENDS.items()]
        if (
            end := await pick(self._window, "End every line with", entries)
        ) and page.document in self._documents:
            now = page.document.contents()
            page.document.rewrite(
                Rewrite.between(now, replace(now, form=replace(now.form, line_end=end), odd_ends={}))
            )

    async def choose_encoding(self, page: TextPage) -> None:
        document = page.document
        forms = [replace(document.form, encoding=name, bom=name.startswith("utf-16")) for name in ENCODINGS]
        unmarked = [form for form in forms if not form.bom] if document.path and not document.form.bom else []
        forms.insert(1, replace(forms[0], bom=True))
        entries = [Entry(f"Reopen as {form.encoding_name}", (form, True)) for form in unmarked]
        entries += [Entry(f"Convert to {form.encoding_name}", (form, False)) for form in forms]
        if (
            chosen := await pick(self._window, "Encoding", entries)
        ) is None or page.document not in self._documents:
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
