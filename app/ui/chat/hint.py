"""A reminder of a key, in whatever room is left over."""

from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QSizePolicy

from app.ui.widgets import Line


class Hint(Line):
    """Half a hint helps nobody, so it shows whole or not at all."""

    def __init__(self, text: str = "") -> None:
        super().__init__(text, "small")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.sizeHint().width() <= self.width():
            super().paintEvent(event)
