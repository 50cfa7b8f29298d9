"""What the lists with rows of their own making share."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QTextCharFormat, QTextLayout, QTextOption
from PySide6.QtWidgets import QListWidget, QStyle, QStyleOptionViewItem

from app.ui.qt_text import units
from app.ui.theme import Theme
from app.workspace.finding.fuzzy import matched_positions


def step_through(rows: QListWidget, by: int) -> None:
    """A single step goes round the ends. A page stops at them."""
    if count := rows.count():
        row = rows.currentRow() + by
        rows.setCurrentRow(row % count if abs(by) == 1 else min(max(row, 0), count - 1))


def paint_selection(painter: QPainter, option: QStyleOptionViewItem, theme: Theme) -> None:
    if option.state & QStyle.StateFlag.State_Selected:
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.colours.raised))
        painter.drawRoundedRect(option.rect, 6, 6)
        painter.restore()


def paint_matched(painter: QPainter, area: QRect, label: str, typed: str, theme: Theme) -> None:
    """With the letters that were typed picked out."""
    ink = QTextCharFormat()
    ink.setForeground(QColor(theme.colours.accent))
    painter.setPen(QColor(theme.colours.text))
    paint_marked(painter, area, label, [(at, at + 1, ink) for at in matched_positions(typed, label)])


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
