"""The search panel's fields, above its results."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from app.ui.search.results import Results
from app.ui.textbox import TextBox
from app.ui.theme import Theme
from app.ui.widgets import Switch, button, column, row, styled
from app.workspace.editing.searching import Search


class SearchPanel(QWidget):
    changed = Signal()
    replace_requested = Signal()
    undo_requested = Signal()

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.pattern = _field("Search", "Search in files")
        self.replacement = _field("Replace with", "Replace in files with")
        self.scope = _field("Files: *.py, !tests/", "Files to search")
        self._switches = (
            Switch(".*", "Regular expression"),
            Switch("Aa", "Match case"),
            Switch("W", "Whole word"),
        )
        self._replace, self._undo = button("Replace All", "link"), button("Undo", "link")
        self._undo.setAccessibleName("Undo the replacement")
        self._summary = styled(TextBox("Search summary"), "quiet")
        self._summary.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.results = Results(theme)

        options = row(spacing=2)
        for switch in (*self._switches[1:], self._switches[0]):
            switch.toggled.connect(self.changed)
            options.addWidget(switch)
        options.addStretch()
        options.addWidget(self._replace)
        outcome = row(margins=(3, 0, 0, 0))
        outcome.addWidget(self._summary, 1)
        outcome.addWidget(self._undo, alignment=Qt.AlignmentFlag.AlignTop)
        fields = column(margins=(10, 2, 10, 4), spacing=5)
        for field in (self.pattern, self.replacement, self.scope):
            fields.addWidget(field)
        fields.addLayout(options)
        fields.addLayout(outcome)
        layout = column(self, spacing=0)
        layout.addLayout(fields)
        layout.addWidget(self.results, 1)

        for signal in (self.pattern.textChanged, self.pattern.returnPressed, self.scope.textChanged):
            signal.connect(self.changed)
        self.replacement.textChanged.connect(self._preview)
        self.changed.connect(self._preview)
        self._replace.clicked.connect(self.replace_requested)
        self.replacement.returnPressed.connect(self._replace.click)
        self._undo.clicked.connect(self.undo_requested)
        self.setFocusProxy(self.pattern)
        self.report("")
        self.offer_undo(False)

    @property
    def search(self) -> Search:
        return Search(self.pattern.text(), *(switch.isChecked() for switch in self._switches))

    def report(self, summary: str, *, replaceable: bool = False) -> None:
        self._summary.set_text(summary)
        self._replace.setEnabled(replaceable)

    def offer_undo(self, offered: bool) -> None:
        self._undo.setVisible(offered)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Down and not self.results.hasFocus():
            self.results.setFocus()
        else:
            super().keyPressEvent(event)

    def _preview(self) -> None:
        self.results.preview(self.search, self.replacement.text())


def _field(placeholder: str, name: str) -> QLineEdit:
    field = QLineEdit()
    field.setPlaceholderText(placeholder)
    field.setAccessibleName(name)
    return field
