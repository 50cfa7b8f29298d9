"""The base of the transcript's widgets."""

from typing import Generic, TypeVar

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QFrame

from app.ui.chat.items import Item

T = TypeVar("T", bound=Item)


class Row(QFrame, Generic[T]):
    """Shows one item. It may be destroyed and made again at any time, so it keeps no state of its own."""

    toggled = Signal()
    """The user is folding or unfolding it."""
    hovered = Signal()
    """The pointer came or went."""
    wished = Signal(object)
    """A `Wish`."""

    def __init__(self, item: T) -> None:
        super().__init__()
        self.item = item
        self.is_partial = False
        """Set by `draw` if it has left some of the item for the next call, so as not to stall the window."""
        self._shown = -1

    @property
    def is_stale(self) -> bool:
        return self._shown != self.item.revision or self.is_partial

    def refresh(self) -> None:
        if self.is_stale:
            self._shown = self.item.revision
            self.draw()

    def draw(self) -> None:
        """Bring the widgets in line with the item."""
        raise NotImplementedError

    def set_prominent(self, prominent: bool) -> None:
        """Under the pointer, chosen by keyboard or last of all, a row shows its buttons."""

    def toggle(self) -> None:
        self.item.unfolded = not self.item.unfolded
        self.item.revision += 1
        self.toggled.emit()

    def enterEvent(self, event: QEnterEvent) -> None:
        self.hovered.emit()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit()
