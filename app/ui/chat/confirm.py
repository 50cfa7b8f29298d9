"""The chat's dialogs: what to delete, whether to leave a run, and where to export."""

from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLabel, QWidget

from app.ui.dialogs import answered, confirm, file_dialog, question_dialog
from app.ui.widgets import Line, button, styled

_FILTERS = {".md": "Markdown (*.md)", ".json": "JSON (*.json)"}


async def confirm_deletion(
    parent: QWidget, words: str, *, typed: bool, later_turns: int
) -> Literal["turn", "onward"] | None:
    """Enter and Esc both decline."""
    question = "Delete this message and its answers?" if typed else "Delete this answer?"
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
    delete = button("Delete", "danger")
    body = (Line(words), consequence, *([onward] if later_turns else []))
    dialog = question_dialog(parent, question, body, delete)
    delete.clicked.connect(dialog.accept)
    dialog.ensurePolished()
    dialog.setFixedHeight(dialog.heightForWidth(dialog.width()))
    async with answered(dialog) as accepted:
        return None if not accepted else "onward" if onward.isChecked() else "turn"


async def confirm_leaving(parent: QWidget) -> bool:
    subject, consequence = (
        "Leaving this conversation ends his work in it.",
        "Changes that he has made to your files stay.",
    )
    return await confirm(parent, "Stop Max?", subject, consequence, "Stop and Leave")


async def choose_export_file(parent: QWidget, suggested: Path) -> Path | None:
    dialog = file_dialog(parent, "Export Conversation", suggested.parent)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilter(_FILTERS[suggested.suffix])
    dialog.setDefaultSuffix(suggested.suffix)
    dialog.selectFile(suggested.name)
    async with answered(dialog) as accepted:
        return Path(dialog.selectedFiles()[0]) if accepted else None
