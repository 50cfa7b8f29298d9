"""Joins the screen question to the window and the core."""

from app.ui.stage import Part, Stage


class CapturePart(Part):
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
