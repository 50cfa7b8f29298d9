"""The address, key and model of an OpenAI-compatible server, with a test that gives a verdict."""

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QCompleter, QFormLayout, QLineEdit, QWidget

from app.core.setup.servers import WhichModel, try_server
from app.protocol.errors import MaxwellError
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import button, row, styled
from app.wizard.page import Sitting


class ServerForm(QWidget):
    def __init__(self, sitting: Sitting) -> None:
        super().__init__()
        self._keys = sitting.maxwell.keys
        begun, saved = sitting.bookmark.at, sitting.maxwell.settings.endpoint
        self.address = QLineEdit(begun.address or saved.base_url)
        self.key = QLineEdit()
        self.key.setEchoMode(QLineEdit.EchoMode.Password)
        self.model = QLineEdit(begun.served_model if begun.address else saved.model)
        self._offered = QStringListModel(self)
        completer = QCompleter(self._offered, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.model.setCompleter(completer)
        self.test = button("Test")
        self._verdict = Paragraph()
        self.works = False
        """Whether what is in the fields has passed the test."""

        form = QFormLayout(self)
        form.setContentsMargins(40, 0, 0, 4)
        for label, field, hint in (
            ("Address", self.address, "http://localhost:8000/v1"),
            ("Key", self.key, "If it needs one. It goes to the system's keyring"),
            ("Model", self.model, "Needed if it offers more than one"),
        ):
            field.setAccessibleName(label)
            field.setPlaceholderText(hint)
            field.textChanged.connect(self._doubt)
            form.addRow(label, field)
        testing = row(spacing=12)
        testing.addWidget(self.test, alignment=Qt.AlignmentFlag.AlignTop)
        testing.addWidget(self._verdict, 1)
        testing.addStretch()
        form.addRow("", testing)

    @property
    def entered(self) -> tuple[str, str, str]:
        """The address, the model and the key."""
        return self.address.text(), self.model.text(), self.key.text()

    async def run_test(self) -> None:
        self.works, entered = False, self.entered
        self._tell("Asking it to say hello…", "small")
        try:
            address, model = await try_server(*entered, self._keys)
        except MaxwellError as error:
            self.offer_models(error)
            self._tell(str(error), "removed")
        else:
            if entered == self.entered:
                self.address.setText(address)
                self.model.setText(model)
                self.works = True
                self._tell(f"It works: {model} replied.", "added")

    def offer_models(self, error: MaxwellError) -> None:
        if isinstance(error, WhichModel):
            self._offered.setStringList(error.offered)
            self.model.setFocus()

    def _doubt(self) -> None:
        self.works = False
        self._verdict.say("")

    def _tell(self, verdict: str, look: str) -> None:
        styled(self._verdict, look).say(verdict)
