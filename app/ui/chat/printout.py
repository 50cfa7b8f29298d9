"""What a slash command printed."""

import re

from PySide6.QtGui import QResizeEvent, QTextBlockFormat, QTextCursor

from app.ui.textbox import TextBox
from app.ui.theme import Theme

_PADDING = re.compile(r"(?<=\S) {3,}")
_HANG = "    "


class Printout(TextBox):
    """Columns stay while every line fits. Where one does not, they close up, and its rest is indented."""

    def __init__(self, theme: Theme, name: str) -> None:
        super().__init__(name)
        self.setFont(theme.monospace)
        self._text = ""

    def set_text(self, text: str) -> None:
        self._text, width = text, self.fontMetrics().horizontalAdvance
        fits = width(max(text.split("\n"), key=len)) <= self.viewport().width()
        if (shown := text if fits else _PADDING.sub("  ", text)) != self.toPlainText():
            self.setPlainText(shown)
            hanging, cursor = QTextBlockFormat(), QTextCursor(self.document())
            hanging.setLeftMargin(width(_HANG))
            hanging.setTextIndent(-width(_HANG))
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.setBlockFormat(hanging)
            self.fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.set_text(self._text)
