"""The strip above the text in which the user types what to find."""

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLineEdit, QToolButton

from app.ui.theme import Theme
from app.ui.widgets import IconButton, Line, button, row, styled
from app.workspace.editing.searching import Search

_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_MODIFIER = Qt.KeyboardModifier


class FindBar(QFrame):
    search_changed = Signal()
    step_requested = Signal(int)
    replace_requested = Signal()
    replace_all_requested = Signal()
    close_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("editor_find")
        self.setAccessibleName("Find and replace")
        self.pattern, self.replacement = self._box("Find"), self._box("Replace with")
        self.pattern.textChanged.connect(self.search_changed)
        self._switches = {
            Qt.Key.Key_C: self._switch("Aa", "Match case", "Alt+C"),
            Qt.Key.Key_W: self._switch("W", "Whole word", "Alt+W"),
            Qt.Key.Key_R: self._switch(".*", "Regular expression", "Alt+R"),
        }
        self.count = Line(look="small")
        self.count.setAccessibleName("Matches")
        self.count.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.count.setFixedWidth(self.fontMetrics().horizontalAdvance("999 of 9,999"))
        self.problem = Line(look="removed")
        self._more = IconButton(theme, "folded", "Show replace", size=24)
        self._more.clicked.connect(lambda: self.set_replacing(self.replacement.isHidden()))
        previous = IconButton(theme, "match-previous", "Previous match", size=24)
        previous.clicked.connect(lambda: self.step_requested.emit(-1))
        following = IconButton(theme, "down", "Next match", size=24)
        following.clicked.connect(lambda: self.step_requested.emit(1))
        close = IconButton(theme, "cross", "Close find", size=24)
        close.clicked.connect(self.close_requested)
        self._replacers = button("Replace", "editor_choice"), button("Replace All", "editor_choice")
        self._replacers[0].clicked.connect(self.replace_requested)
        self._replacers[1].clicked.connect(self.replace_all_requested)

        above, below = row(spacing=1), row(spacing=4)
        for widget in (*self._switches.values(), self.count, previous, following, close):
            above.addWidget(widget)
        for replacer in self._replacers:
            below.addWidget(replacer)
        below.addStretch()
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 5, 6, 5)
        grid.setSpacing(4)
        grid.setColumnStretch(1, 1)
        grid.addWidget(self._more, 0, 0)
        grid.addWidget(self.pattern, 0, 1)
        grid.addLayout(above, 0, 2)
        grid.addWidget(self.replacement, 1, 1)
        grid.addLayout(below, 1, 2)
        grid.addWidget(self.problem, 2, 1, 1, 2)
        self.set_replacing(False)
        self.report("")

    @property
    def search(self) -> Search:
        match_case, whole_word, is_regex = (switch.isChecked() for switch in self._switches.values())
        return Search(self.pattern.text(), is_regex, match_case, whole_word)

    def set_replacing(self, replacing: bool) -> None:
        self._more.set_icon("unfolded" if replacing else "folded")
        for widget in (self.replacement, *self._replacers):
            widget.setVisible(replacing)

    def order_tabbing(self) -> None:
        """Qt forgets the order whenever the bar gets another parent."""
        self.setTabOrder(self.pattern, self.replacement)

    def report(self, count: str, problem: str = "") -> None:
        self.count.setText(count)
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def event(self, event: QEvent) -> bool:
        """Keys that the focused child leaves alone come here, before they can be the window's shortcuts."""
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return super().event(event)
        switch = self._switches.get(Qt.Key(event.key())) if event.modifiers() & _MODIFIER.AltModifier else None
        if switch is None and event.key() != Qt.Key.Key_Escape:
            return super().event(event)
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            (switch.toggle if switch else self.close_requested.emit)()
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER):
            return False
        if watched is self.pattern:
            self.step_requested.emit(-1 if event.modifiers() & _MODIFIER.ShiftModifier else 1)
        elif event.modifiers() & _MODIFIER.ControlModifier:
            self.replace_all_requested.emit()
        else:
            self.replace_requested.emit()
        return True

    def _box(self, name: str) -> QLineEdit:
        box = styled(QLineEdit(), "editor_box")
        box.setPlaceholderText(name)
        box.setAccessibleName(name)
        box.setMinimumWidth(60)
        box.installEventFilter(self)
        return box

    def _switch(self, face: str, name: str, keys: str) -> QToolButton:
        switch = styled(QToolButton(), "editor_switch")
        switch.setText(face)
        switch.setCheckable(True)
        switch.setFixedSize(26, 24)
        switch.setAccessibleName(name)
        switch.setToolTip(f"{name} ({keys})")
        switch.toggled.connect(self.search_changed)
        return switch
