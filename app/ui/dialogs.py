"""Dialogs to await. `exec()` would start a second event loop inside a task, and break the other tasks."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QPushButton, QToolButton, QWidget

from app.protocol.errors import MaxwellError
from app.ui.icons import make_icon
from app.ui.widgets import Line, button, column, row

T = TypeVar("T")


@asynccontextmanager
async def answered(dialog: QDialog) -> AsyncIterator[bool]:
    """Whether the user accepted. The dialog can be read inside the block, and is gone after it."""
    closed = asyncio.Event()
    dialog.finished.connect(lambda _: closed.set())
    dialog.open()
    try:
        await closed.wait()
        yield dialog.result() == QDialog.DialogCode.Accepted
    finally:
        dialog.close()
        dialog.deleteLater()


def question_dialog(parent: QWidget, question: str, body: Sequence[QWidget], agree: QPushButton) -> QDialog:
    """Cancel is the default button."""
    dialog = QDialog(parent)
    dialog.setWindowTitle("Maxwell")
    dialog.setAccessibleName(question)
    layout = column(dialog, (22, 20, 22, 18))
    for widget in (Line(question, "strong"), *body):
        layout.addWidget(widget)
    layout.addSpacing(10)
    cancel = button("Cancel")
    cancel.clicked.connect(dialog.reject)
    buttons = row()
    buttons.addStretch()
    buttons.addWidget(cancel)
    buttons.addWidget(agree)
    layout.addLayout(buttons)
    cancel.setDefault(True)
    cancel.setFocus()
    dialog.setFixedSize(460, layout.sizeHint().height())
    return dialog


async def confirm(
    parent: QWidget, question: str, subject: str, consequence: str, verb: str, *, dangerous: bool = False
) -> bool:
    """Esc declines. Enter agrees, unless it is `dangerous`."""
    agree = button(verb, "danger" if dangerous else "primary")
    dialog = question_dialog(parent, question, (Line(subject), Line(consequence, "muted")), agree)
    agree.clicked.connect(dialog.accept)
    if not dangerous:
        agree.setDefault(True)
        agree.setFocus()
    async with answered(dialog) as accepted:
        return accepted


async def confirm_removal(parent: QWidget, question: str, subject: str, consequence: str) -> bool:
    return await confirm(parent, question, subject, consequence, "Delete", dangerous=True)


async def ask_name(
    parent: QWidget, question: str, name: str, verb: str, use: Callable[[str], Awaitable[T]]
) -> T | None:
    """What `use` makes of the name, or None if the user gives up. While it raises, they are asked again."""
    problem = ""
    while True:
        field, agree = QLineEdit(name), button(verb, "primary")
        field.setAccessibleName("Name")
        field.setSelection(0, len(name.rpartition(".")[0] or name))
        dialog = question_dialog(
            parent, question, (field, *([Line(problem, "removed")] if problem else [])), agree
        )
        agree.clicked.connect(dialog.accept)
        agree.setDefault(True)
        field.setFocus()
        async with answered(dialog) as accepted:
            name = field.text()
        try:
            return await use(name) if accepted else None
        except MaxwellError as error:
            problem = str(error)


def file_dialog(parent: QWidget, title: str, start: Path) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(start))
    # Where the system has no dialog, Qt's own stands in, and its black arrows vanish in the dark theme.
    for name, icon in (("backButton", "back"), ("forwardButton", "folded"), ("toParentButton", "send")):
        if arrow := dialog.findChild(QToolButton, name):
            arrow.setIcon(make_icon(icon, dialog.palette().text().color().name()))
    return dialog


async def choose_folder(parent: QWidget, start: Path) -> Path | None:
    dialog = file_dialog(parent, "Open Folder", start)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    async with answered(dialog) as accepted:
        return Path(dialog.selectedFiles()[0]) if accepted else None


async def choose_files(parent: QWidget, start: Path) -> list[Path]:
    dialog = file_dialog(parent, "Attach Files", start)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    async with answered(dialog) as accepted:
        return [Path(name) for name in dialog.selectedFiles()] if accepted else []
