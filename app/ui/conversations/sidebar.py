"""The open folder and its conversations."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from app.ui.icons import paint_icon
from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, column, plain_tip, row

_ID = Qt.ItemDataRole.UserRole
_UPDATED = Qt.ItemDataRole.UserRole + 1
_CURRENT = Qt.ItemDataRole.UserRole + 2


class Conversation(NamedTuple):
    id: str
    title: str
    updated: datetime


def when(moment: datetime, now: datetime) -> str:
    """Both are shown in the time zone of `now`."""
    moment = moment.astimezone(now.tzinfo)
    days = (now.date() - moment.date()).days
    if days in (0, 1):
        return f"{'Yesterday' if days else 'Today'}, {moment:%H:%M}"
    return f"{moment.day} {moment:%b}" + (f" {moment.year}" if moment.year != now.year else "")


def _bin_area(area: QRect) -> QRect:
    return QRect(area.right() - 32, area.top(), 30, area.height())


class _Delegate(QStyledItemDelegate):
    def __init__(self, theme: Theme, parent: QWidget) -> None:
        super().__init__(parent)
        self._theme = theme

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 19)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        colours = self._theme.colours
        area = option.rect.adjusted(1, 1, -1, -1)
        hovered = bool(option.state & QStyle.StateFlag.State_MouseOver)
        focused = bool(option.state & QStyle.StateFlag.State_HasFocus)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if hovered or focused or index.data(_CURRENT):
            painter.setPen(QPen(QColor(colours.accent)) if focused else QPen(Qt.PenStyle.NoPen))
            ground = QColor(colours.raised)
            ground.setAlphaF(1 if index.data(_CURRENT) else 0.5)
            painter.setBrush(ground)
            painter.drawRoundedRect(area, 7, 7)
        if hovered:
            paint_icon(painter, _bin_area(option.rect), "trash", colours.muted, 15)
        text = area.adjusted(10, 7, -34 if hovered else -8, -7)
        painter.setPen(QColor(colours.text))
        painter.setFont(self._theme.font)
        title = painter.fontMetrics().elidedText(index.data(), Qt.TextElideMode.ElideRight, text.width())
        painter.drawText(text, Qt.AlignmentFlag.AlignTop, title)
        painter.setPen(QColor(colours.muted))
        painter.setFont(self._theme.small)
        painter.drawText(text, Qt.AlignmentFlag.AlignBottom, index.data(_UPDATED))
        painter.restore()


class ConversationList(QListWidget):
    """A click or Enter resumes. The bin, the Delete key and the context menu ask to delete."""

    resume_requested = Signal(str)
    delete_requested = Signal(str)

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("bare")
        self.setAccessibleName("Conversations")
        self.setItemDelegate(_Delegate(theme, self))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def set_conversations(self, conversations: Sequence[Conversation], current: str) -> None:
        position, now = self.verticalScrollBar().value(), datetime.now().astimezone()
        self.clear()
        for conversation in conversations:
            item = QListWidgetItem(" ".join(conversation.title.split()), self)
            item.setToolTip(plain_tip(conversation.title))
            item.setData(_ID, conversation.id)
            item.setData(_UPDATED, when(conversation.updated, now))
            item.setData(_CURRENT, conversation.id == current)
            if conversation.id == current:
                self.setCurrentItem(item)
        self.verticalScrollBar().setValue(position)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        point = event.position().toPoint()
        index = self.indexAt(point)
        if index.isValid() and event.button() == Qt.MouseButton.LeftButton:
            in_bin = _bin_area(self.visualRect(index)).contains(point)
            (self.delete_requested if in_bin else self.resume_requested).emit(index.data(_ID))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        conversation = self.currentIndex().data(_ID)
        if conversation and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.resume_requested.emit(conversation)
        elif conversation and event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            self.delete_requested.emit(conversation)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if conversation := self.indexAt(event.pos()).data(_ID):
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Delete…").triggered.connect(lambda: self.delete_requested.emit(conversation))
            menu.popup(event.globalPos())


class Sidebar(QFrame):
    new_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setMinimumWidth(190)
        self._new = IconButton(theme, "plus", "New conversation", "text", 26)
        self._new.clicked.connect(self.new_requested)
        heading = row(margins=(11, 6, 2, 0))
        heading.addWidget(Line("Conversations", "small"), 1)
        heading.addWidget(self._new)
        self.list = ConversationList(theme)
        self._empty = Line("None yet", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setFixedHeight(56)

        layout = column(self, (8, 8, 8, 8), 4)
        layout.addLayout(heading)
        layout.addWidget(self._empty)
        layout.addWidget(self.list, 1)
        self._empty.hide()
        self.set_workspace(None)

    def sizeHint(self) -> QSize:
        return QSize(256, 400)

    def set_workspace(self, workspace: Path | None) -> None:
        self._new.setEnabled(workspace is not None)

    def set_conversations(self, conversations: Sequence[Conversation], current: str) -> None:
        self.list.set_conversations(conversations, current)
        self._empty.setVisible(not conversations)
