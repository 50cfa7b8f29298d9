"""Joins the model to the editor."""

from app.ui.editor.part import EditorPart
from app.ui.stage import Part, Stage


class AssistPart(Part):
    def __init__(self, stage: Stage, editor: EditorPart) -> None:
        self._stage = stage
        self._editor = editor
