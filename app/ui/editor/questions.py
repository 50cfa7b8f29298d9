"""The editor's dialogs."""

from pathlib import Path
from typing import Literal

from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from app.ui.dialogs import _answered, _file_dialog
from app.ui.widgets import Line, button, column, row

Answer = Literal["yes", "no", "cancel"]
_NO = 2


async def ask(parent: QWidget, question: str, consequence: str, yes: str, no: str = "") -> Answer:
    """Enter says yes only where there is also a way to say no. Otherwise it cancels."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Maxwell")
    dialog.setAccessibleName(question)
    layout = column(dialog, (22, 20, 22, 18))
    layout.addWidget(Line(question, "strong"))
    layout.addWidget(Line(consequence, "muted"))
    layout.addSpacing(10)
    buttons = row()
    if no:
        refuse = button(no)
        refuse.clicked.connect(lambda: dialog.done(_NO))
        buttons.addWidget(refuse)
    cancel, agree = button("Cancel"), button(yes, "primary" if no else "danger")
    cancel.clicked.connect(dialog.reject)
    agree.clicked.connect(dialog.accept)
    buttons.addStretch()
    buttons.addWidget(cancel)
    buttons.addWidget(agree)
    layout.addLayout(buttons)
    usual = agree if no else cancel
    usual.setDefault(True)
    usual.setFocus()
    dialog.setFixedSize(460, layout.sizeHint().height())
    async with _answered(dialog) as accepted:
        return "yes" if accepted else "no" if dialog.result() == _NO else "cancel"


async def choose_to_open(parent: QWidget, start: Path) -> list[Path]:
    dialog = _file_dialog(parent, "Open File", start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    async with _answered(dialog) as accepted:
        return [Path(name) for name in dialog.selectedFiles()] if accepted else []


async def choose_to_save(parent: QWidget, suggested: Path) -> Path | None:
    dialog = _file_dialog(parent, "Save As", suggested.parent)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Qt's own dialog would ask this in a second event loop.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(suggested.name)
    async with _answered(dialog) as accepted:
        return Path(dialog.selectedFiles()[0]) if accepted else None
