"""The status bar's count of problems, and the state of the current file's server."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from app.ui.language.problems import LOOKS
from app.ui.theme import Theme
from app.ui.widgets import Glyph, Line, RowButton, no_mnemonic, plain_tip, row
from app.workspace.language.messages import Severity
from app.workspace.language.service import Status

_COUNTED: tuple[Severity, ...] = ("error", "warning")


class LanguageGauge(QWidget):
    def __init__(self, theme: Theme, list_problems: QAction, remedies: Sequence[QAction]) -> None:
        super().__init__()
        self._remedies = remedies
        self._story = ""
        self._problems, self._server = RowButton("row", (5, 2, 5, 2)), RowButton("row", (5, 2, 5, 2))
        self._problems.setAccessibleName("Problems")
        self._problems.clicked.connect(list_problems.trigger)
        self._server.setAccessibleName("Language server")
        self._server.clicked.connect(self._offer_remedies)
        self._counts = {
            kind: (Glyph(theme, LOOKS[kind][0], size=13), Line(look="small")) for kind in _COUNTED
        }
        for pair in self._counts.values():
            for widget in pair:
                self._problems.content.addWidget(widget)
        self._light, self._name = Glyph(theme, "dot", size=13), Line(look="small")
        self._server.content.addWidget(self._light)
        self._server.content.addWidget(self._name)
        layout = row(self, spacing=4)
        for button in (self._problems, self._server):
            button.content.setSpacing(4)
            button.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
            layout.addWidget(button)
        self.set_state(None, Counter())

    def set_state(self, status: Status | None, counts: Counter[Severity]) -> None:
        """`status` is that of the current file's server, if such a file could have one."""
        for kind, (glyph, number) in self._counts.items():
            glyph.set_icon(LOOKS[kind][0], LOOKS[kind][1] if counts[kind] else "muted")
            number.setText(f"{counts[kind]:,}")
        counted = f"Errors: {counts['error']:,}. Warnings: {counts['warning']:,}."
        self._problems.setToolTip(counted)
        self._problems.setAccessibleDescription(counted)
        listed = counts.total() > 0 or (status is not None and status.state == "ready")
        named = status is not None and bool(status.name or status.detail)
        self._problems.setVisible(listed)
        self._server.setVisible(named)
        self.setHidden(not (listed or named))
        if status is not None:
            self._show_server(status)
        for button in (self._problems, self._server):
            button.updateGeometry()

    def _show_server(self, status: Status) -> None:
        match status.state:
            case "starting":
                self._light.set_icon("busy")
                self._story = f"The language server {status.name} is starting."
            case "ready":
                self._story = f"The language server is {status.name}. {status.detail}".strip()
            case _:
                self._light.set_icon("dot", "bad")
                self._story = status.detail
        self._light.setVisible(status.state in ("starting", "failed"))
        self._name.setText(status.name or "No language server")
        self._server.setToolTip(plain_tip(self._story))
        self._server.setAccessibleDescription(self._story)

    def _offer_remedies(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for sentence in self._story.split(". "):
            for line in textwrap.wrap(sentence, 70, break_on_hyphens=False):
                menu.addAction(no_mnemonic(line.removesuffix("."))).setEnabled(False)
        menu.addSeparator()
        menu.addActions(self._remedies)
        menu.popup(self._server.mapToGlobal(QPoint(0, -menu.sizeHint().height())))
