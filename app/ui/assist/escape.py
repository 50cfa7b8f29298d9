"""Esc is also the window's key for stopping Max, so whoever wants it has to claim it first."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent


def is_escape(event: QEvent, stage: QEvent.Type) -> bool:
    return event.type() == stage and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
