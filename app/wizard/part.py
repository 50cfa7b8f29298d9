"""Joins the wizard to the window and the core."""

from app.ui.stage import Part, Stage


class WizardPart(Part):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
