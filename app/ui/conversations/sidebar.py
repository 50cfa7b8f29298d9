"""The panel: a search box over either the conversations or the hits."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFrame, QLabel, QWidget

from app.ui.conversations.conversation_list import ConversationList
from app.ui.conversations.hit_list import HitList
from app.ui.conversations.search_box import SearchBox
from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, button, column, row, styled


class Note(QLabel):
    """A few lines of plain text, which take no room while there are none."""

    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setContentsMargins(4, 0, 4, 0)
        self.hide()

    def say(self, text: str, fault: bool = False) -> None:
        styled(self, "removed" if fault else "small").setText(text)
        self.setVisible(bool(text))


class ChoiceBar(QFrame):
    """What can be done to several conversations at once."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("card")
        self.count = Line("", "small")
        self.pin = IconButton(theme, "history-pin", "Pin or unpin", "text", 26)
        self.group = IconButton(theme, "folder", "Move to a group", "text", 26)
        self.archive = IconButton(theme, "history-archive", "Archive or bring back", "text", 26)
        self.delete = IconButton(theme, "trash", "Delete the selected", "bad", 26)
        layout = row(self, (10, 3, 3, 3), 0)
        layout.addWidget(self.count, 1)
        for each in (self.pin, self.group, self.archive, self.delete):
            layout.addWidget(each)


class FolderOffer(QFrame):
    """Leaving a folder ends what runs in it, so a click on a hit does not do that by itself."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("card")
        self.note = Note()
        self.accept = button("Open That Folder", "primary")
        layout = column(self, (6, 8, 6, 8))
        layout.addWidget(self.note)
        layout.addWidget(self.accept)


class Sidebar(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.box = SearchBox(theme)
        self.note = Note()
        self.list = ConversationList(theme)
        self.choice = ChoiceBar(theme)
        self.count = Line("", "small")
        self.here_only = styled(QCheckBox("This folder"), "history_scope")
        self.here_only.setAccessibleName("Search this folder only")
        self.hits = HitList(theme)
        self.offer = FolderOffer()
        self._empty = Line("None yet", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._empty.setFixedHeight(56)

        self._browsing, self._found = QWidget(), QWidget()
        browsing = column(self._browsing, spacing=4)
        browsing.addWidget(self._empty)
        browsing.addWidget(self.list, 1)
        browsing.addWidget(self.choice)
        summary = row(margins=(4, 0, 2, 0))
        summary.addWidget(self.count, 1)
        summary.addWidget(self.here_only)
        found = column(self._found, spacing=4)
        found.addLayout(summary)
        found.addWidget(self.hits, 1)
        found.addWidget(self.offer)
        layout = column(self, (8, 2, 8, 8), 6)
        layout.addWidget(self.box)
        layout.addWidget(self.note)
        layout.addWidget(self._browsing, 1)
        layout.addWidget(self._found, 1)
        for each in (self._empty, self.choice, self.offer, self._found):
            each.hide()

        self.setFocusProxy(self.box)
        self.box.textChanged.connect(self._turn_page)
        self.box.down_pressed.connect(self._enter_list)
        self.hits.escaped.connect(self.box.setFocus)
        self.list.choice_changed.connect(self._count_choice)

    def set_empty(self, empty: bool) -> None:
        self._empty.setVisible(empty)

    def _turn_page(self, text: str) -> None:
        self._browsing.setVisible(not text.strip())
        self._found.setVisible(bool(text.strip()))

    def _enter_list(self) -> None:
        shown = self.hits if self._found.isVisible() else self.list
        shown.setCurrentIndex(shown.at(max(shown.currentIndex().row(), 0)))
        shown.setFocus()

    def _count_choice(self) -> None:
        count = len(self.list.chosen())
        self.choice.count.setText(f"{count:,} selected")
        self.choice.setVisible(count > 1)
