"""The editor's dialogs."""

from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QFileDialog, QHBoxLayout, QWidget

from app.ui.dialogs import answered, file_dialog, question_dialog
from app.ui.widgets import Line, button

_DISCARD = 2


async def ask_to_save(parent: QWidget, name: str) -> Literal["save", "discard", "cancel"]:
    save, discard = button("Save", "primary"), button("Don't Save")
    dialog = question_dialog(
        parent, f"Save the changes to {name}?", [Line("They are lost if you do not.", "muted")], save
    )
    dialog.findChildren(QHBoxLayout)[-1].insertWidget(0, discard)
    save.clicked.connect(dialog.accept)
    discard.clicked.connect(lambda: dialog.done(_DISCARD))
    save.setDefault(True)
    save.setFocus()
    async with answered(dialog) as accepted:
        return "save" if accepted else "discard" if dialog.result() == _DISCARD else "cancel"


async def choose_to_open(parent: QWidget, start: Path) -> list[Path]:
    dialog = file_dialog(parent, "Open File", start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    async with answered(dialog) as accepted:
        return [Path(name) for name in dialog.selectedFiles()] if accepted else []


async def choose_to_save(parent: QWidget, suggested: Path) -> Path | None:
    dialog = file_dialog(parent, "Save As", suggested.parent)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Qt's own dialog would ask this in a second event loop.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggested.name)
    async with answered(dialog) as accepted:
        return Path(dialog.selectedFiles()[0]) if accepted else None
