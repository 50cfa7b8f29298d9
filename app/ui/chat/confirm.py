"""The chat's two dialogs: what to delete, and where to export."""

from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLabel, QWidget

from app.ui.dialogs import answered, file_dialog
from app.ui.widgets import Line, button, column, row, styled

_WIDTH = 480
_FILTERS = {".md": "Markdown (*.md)", ".json": "JSON (*.json)"}


async def confirm_deletion(
    parent: QWidget, words: str, *, typed: bool, later_turns: int
) -> Literal["turn", "onward"] | None:
    """Enter and Esc both decline."""
    question = "Delete this message and its answers?" if typed else "Delete this answer?"
    dialog = QDialog(parent)
    dialog.setWindowTitle("Maxwell")
    dialog.setAccessibleName(question)
    consequence = styled(QLabel(), "muted")
    consequence.setTextFormat(Qt.TextFormat.PlainText)
    consequence.setWordWrap(True)
    consequence.setText(
        "It goes for good: from the history, the search index, saved tool output and the model's cache, "
        "with the branches that began inside it. Its other versions, forks and your files stay as they are."
    )
    onward = QCheckBox(
        f"Also delete the {f'{later_turns:,} later turns' if later_turns > 1 else 'next turn'}, which may repeat it"
    )
    onward.setAccessibleName("Also delete all later turns")
    cancel, delete = button("Cancel"), button("Delete", "danger")
    cancel.clicked.connect(dialog.reject)
    delete.clicked.connect(dialog.accept)
    buttons = row(margins=(0, 10, 0, 0))
    buttons.addStretch()
    buttons.addWidget(cancel)
    buttons.addWidget(delete)
    layout = column(dialog, (22, 20, 22, 18))
    for widget in (Line(question, "strong"), Line(words), consequence, onward):
        layout.addWidget(widget)
    layout.addLayout(buttons)
    onward.setVisible(later_turns > 0)
    dialog.ensurePolished()
    dialog.setFixedSize(_WIDTH, layout.totalHeightForWidth(_WIDTH))
    cancel.setDefault(True)
    cancel.setFocus()
    async with answered(dialog) as accepted:
        return None if not accepted else "onward" if onward.isChecked() else "turn"


async def choose_export_file(parent: QWidget, suggested: Path) -> Path | None:
    dialog = file_dialog(parent, "Export Conversation", suggested.parent)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilter(_FILTERS[suggested.suffix])
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    async with answered(dialog) as accepted:
        return Path(dialog.selectedFiles()[0]) if accepted else None
