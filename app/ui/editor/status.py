"""The current document in the status bar. Each item is a button that changes what it tells of."""

from collections.abc import Awaitable, Callable
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from app.ui.editor.area import EditorArea
from app.ui.editor.forms import Forms
from app.ui.editor.lines import selected_lines
from app.ui.editor.navigation import go_to_line
from app.ui.editor.page import Page, TextPage
from app.ui.stage import Stage
from app.ui.widgets import Line, button, row
from app.workspace.editing.encoding import LINE_ENDS


class EditorStatus(QWidget):
    def __init__(self, stage: Stage, forms: Forms, area: EditorArea) -> None:
        super().__init__()
        self._jobs, self._area = stage.jobs, area
        self._layout = row(self, spacing=2)
        self.place = self._item("Go to a line", partial(go_to_line, stage.window, area))
        self.indentation = self._item("Change the indentation", forms.choose_indentation)
        self.encoding = self._item("Change the encoding", forms.choose_encoding)
        self.line_ends = self._item("Change the line ends", forms.choose_line_ends)
        self.language = Line(look="small")
        self._layout.addSpacing(6)
        self._layout.addWidget(self.language)
        area.current_changed.connect(self._show)
        area.page_added.connect(self._watch)
        self.hide()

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
        self.encoding.setText(document.form.encoding_name)
        self.line_ends.setText("Mixed" if document.has_mixed_ends else LINE_ENDS[document.form.line_end])
        self.language.setText(document.language)
