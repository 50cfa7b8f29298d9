"""Names, in the message box, the file that will go with the message. A click keeps it back."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from app.ui.theme import Theme
from app.ui.widgets import Glyph, Line, RowButton


class GhostChip(RowButton):
    def __init__(self, theme: Theme) -> None:
        super().__init__("row", (5, 3, 6, 3))
        self.setAccessibleName("Show Max the open file")
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setMaximumWidth(200)
        self.setCheckable(True)
        self._eye = Glyph(theme, "eye", size=14)
        self._name = Line(look="small", elide=Qt.TextElideMode.ElideMiddle)
        self.content.setSpacing(5)
        self.content.addWidget(self._eye)
        self.content.addWidget(self._name)
        self.toggled.connect(self._show_choice)
        self.setChecked(True)
        self.hide()

    def set_subject(self, subject: str) -> None:
        self._name.setText(subject)
        self.setVisible(bool(subject))
        self.updateGeometry()

    def _show_choice(self, shown: bool) -> None:
        self._eye.set_icon("eye" if shown else "eye-shut", "accent" if shown else "muted")
        self.setToolTip(
            "Max sees this file, your selection and unsaved text. Click to stop that."
            if shown
            else "Max is not shown this file. Click to show him."
        )
