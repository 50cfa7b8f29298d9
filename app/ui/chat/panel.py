"""Arranges the chat: transcript or welcome, problems, questions and the composer."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent
from PySide6.QtWidgets import QAbstractSlider, QStackedWidget, QWidget

from app.ui.banner import Banner
from app.ui.chat.column import COLUMN_WIDTH, SIDE_MARGIN
from app.ui.chat.composer import Composer
from app.ui.chat.items import Item
from app.ui.chat.message_box import is_attachable
from app.ui.chat.welcome import Welcome
from app.ui.theme import Theme
from app.ui.widgets import column, discard, row, rule

if TYPE_CHECKING:
    from app.protocol.events import ApprovalRequested
    from app.ui.chat.approval import ApprovalCard
    from app.ui.chat.transcript import Transcript


class ChatPanel(QWidget):
    answered = Signal(str, str, str)
    """As `ApprovalCard.answered`."""
    asked = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self.approval: ApprovalCard | None = None
        self.welcome = Welcome(theme)
        self.notices = Banner(theme, "warning")
        self.banner = Banner(theme, "error")
        self.composer = Composer(theme)
        self.welcome.suggested.connect(self._suggest)

        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)

        foot = QWidget()
        foot.setMaximumWidth(COLUMN_WIDTH)
        self._foot = column(foot)
        self._foot.addWidget(self.notices)
        self._foot.addWidget(self.banner)
        self._foot.addWidget(self.composer)
        centred = row(margins=(SIDE_MARGIN, 6, SIDE_MARGIN, 12), spacing=0)
        centred.addStretch()
        centred.addWidget(foot, 1)
        centred.addStretch()

        layout = column(self, spacing=0)
        layout.addWidget(rule())
        layout.addWidget(self._pages, 1)
        layout.addLayout(centred)
        self.setAcceptDrops(True)
        self.setAccessibleName("Chat")
        self.setFocusProxy(self.composer)

    @cached_property
    def transcript(self) -> "Transcript":
        """Made late, since the first frame has no message to show."""
        from app.ui.chat.transcript import Transcript

        made = Transcript(self._theme)
        made.left.connect(self.composer.setFocus)
        self._pages.addWidget(made)
        self._put_before_composer(made)
        return made

    def set_items(self, items: Sequence[Item]) -> None:
        self.transcript.set_items(items)
        self._pages.setCurrentWidget(self.transcript if items else self.welcome)

    def ask(self, request: "ApprovalRequested | None") -> None:
        """Show this question in place of any other."""
        if self.approval is not None:
            if self.approval.request is request:
                return
            if (focused := self.window().focusWidget()) and self.approval.isAncestorOf(focused):
                self.composer.setFocus()
            discard(self.approval)
            self.approval = None
        if request is not None:
            from app.ui.chat.approval import ApprovalCard

            self.approval = ApprovalCard(self._theme, request)
            self.approval.answered.connect(self.answered)
            self.asked.emit()
            self._foot.insertWidget(self._foot.indexOf(self.composer), self.approval)
            self._put_before_composer(self.approval)

    def _put_before_composer(self, card: QWidget) -> None:
        """Shift+Tab from the composer then reaches the choice that declines first."""
        tab = Qt.FocusPolicy.TabFocus.value
        stops = [child for child in (card, *card.findChildren(QWidget)) if child.focusPolicy().value & tab]
        previous = self.composer.editor.previousInFocusChain()
        for stop in (*stops, self.composer.editor):
            if previous is not None:
                QWidget.setTabOrder(previous, stop)
            previous = stop

    def _suggest(self, text: str) -> None:
        self.composer.editor.insertPlainText(text)
        self.composer.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """What is typed after a click in the transcript belongs in the composer."""
        if event.text().strip() and event.text().isprintable() and not self.composer.editor.hasFocus():
            self.composer.setFocus()
            self.composer.editor.insertPlainText(event.text())
        else:
            super().keyPressEvent(event)

    def scroll_page(self, *, up: bool) -> None:
        actions = QAbstractSlider.SliderAction
        self.transcript.verticalScrollBar().triggerAction(
            actions.SliderPageStepSub if up else actions.SliderPageStepAdd
        )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if is_attachable(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        self.composer.editor.insertFromMimeData(event.mimeData())
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
