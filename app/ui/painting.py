"""Drawing that the lists with rows of their own making share."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QStyle, QStyleOptionViewItem

from app.ui.qt_text import units
from app.ui.theme import Theme


def paint_selection(painter: QPainter, option: QStyleOptionViewItem, theme: Theme) -> None:
    if option.state & QStyle.StateFlag.State_Selected:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours.raised))
        painter.drawRoundedRect(option.rect, 6, 6)
        painter.restore()


def paint_marked(
    painter: QPainter, area: QRect, text: str, spans: Iterable[tuple[int, int, QTextCharFormat]]
) -> None:
    """One line, in the painter's pen and font, with the characters of each (start, end, format) in that format."""
    ranges = []
    for start, end, mark in spans:
        marked = QTextLayout.FormatRange()
        marked.start, marked.length, marked.format = units(text[:start]), units(text[start:end]), mark
        ranges.append(marked)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.NoWrap)
    layout = QTextLayout(text, painter.font())
    layout.setTextOption(option)
    layout.setFormats(ranges)
    layout.beginLayout()
    line = layout.createLine()
    layout.endLayout()
    layout.draw(painter, QPointF(area.left(), area.top() + (area.height() - line.height()) / 2))
