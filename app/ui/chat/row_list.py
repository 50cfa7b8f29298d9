"""A scrolling list of rows that has widgets only for what is in or near view."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame

from app.ui.chat.column import COLUMN_WIDTH, SIDE_MARGIN
from app.ui.chat.items import Item, walk
from app.ui.chat.row import Row
from app.ui.chat.rows import make_row
from app.ui.theme import Theme
from app.ui.widgets import IconButton, discard

INSET = 10
NESTING = 18
CARD_PADDING = 8
_GAP = 10
_GAP_INSIDE = 4
_PADDING = 14
_OVERSCAN = 200
_GUESSED_HEIGHT = 90
_LAYOUT_DEPTH = 6
_MOST_PASSES = 4
_SLICE_SECONDS = 0.008


class RowList(QAbstractScrollArea):
    """It follows the end until the user scrolls away, and then holds their place whatever changes.

    A row's height is a guess until the row has been in view. The place is therefore kept as an item
    and an offset from it, and the scroll bar's value is derived from that.

    Rows are drawn outwards from that place, a few milliseconds' worth at a time.
    """

    wished = Signal(object)
    """A `Wish`."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._outermost: Sequence[Item] = ()
        self._items: list[Item] = []
        self._rows: dict[Item, Row[Any]] = {}
        self._heights: dict[Item, int] = {}
        self._tops = [_PADDING]
        self._anchor: tuple[Item, int] | None = None
        """None while following the end."""
        self._arranging = False
        self._deadline = 0.0
        self._worked = False
        self._go_on = QTimer(self, singleShot=True, interval=1)
        self._go_on.timeout.connect(self._arrange)

        self.setAccessibleName("Conversation")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(28)
        self._latest = IconButton(theme, "down", "Go to the latest message", "text", 30)
        self._latest.setObjectName("latest")
        self._latest.setParent(self)
        self._latest.hide()
        self._latest.clicked.connect(self.follow)
        theme.changed.connect(self._rebuild)

    def set_items(self, items: Sequence[Item]) -> None:
        """Show these, redrawing those whose revision rose."""
        self._outermost = items
        self._items = shown = list(walk(items, folded_too=False))
        if len(self._heights) > len(shown) + 64:
            self._heights = {item: self._heights[item] for item in shown if item in self._heights}
        self._arrange()

    @property
    def is_settled(self) -> bool:
        """Whether all that is in view has been drawn."""
        return not self._go_on.isActive()

    def top_of(self, item: Item) -> int | None:
        return self._rows[item].y() if item in self._rows else None

    def scroll_to(self, item: Item, top: int | None = None) -> None:
        """Put the item at that height in the view. With none, scroll no further than it takes to see it."""
        row, view = self._rows.get(item), self.viewport().height()
        if top is not None or row is None or row.y() < 0 or row.height() > view - 2 * _PADDING:
            self._anchor = item, -(_PADDING if top is None else top)
        elif row.geometry().bottom() > view:
            self._anchor = item, row.height() + _PADDING - view
        self._arrange()

    def follow(self) -> None:
        self._anchor = None
        self._arrange()

    def rows(self) -> list[Row[Any]]:
        """The widgets that exist now, from the top."""
        return sorted(self._rows.values(), key=lambda row: row.y())

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if not self._arranging:
            bar = self.verticalScrollBar()
            self._anchor = None if bar.value() == bar.maximum() else self._place_at(bar.value())
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._arrange()
        return super().viewportEvent(event)

    def _rebuild(self) -> None:
        self._drop(set(self._rows))
        self._arrange()

    def _hold(self) -> None:
        """A row that the user unfolds grows downwards, rather than pushing itself out of view."""
        self._anchor = self._place_at(self.verticalScrollBar().value())
        self.set_items(self._outermost)

    def _place_at(self, value: int) -> tuple[Item, int]:
        """Anchored to a row whose height is known, if one is in view, so that measuring moves nothing."""
        first = min(max(bisect_right(self._tops, value) - 1, 0), len(self._items) - 1)
        last = min(bisect_right(self._tops, value + self.viewport().height()), len(self._items))
        index = next((i for i in range(first, last) if self._items[i] in self._rows), first)
        return self._items[index], value - self._tops[index]

    def _arrange(self) -> None:
        if self._arranging or not self.isVisible():
            return
        # While a slice is waiting, rows only move: several in one round of events would add up to a stall.
        self._arranging, self._worked = True, not self.is_settled
        self._deadline = time.perf_counter() + _SLICE_SECONDS * self.is_settled
        try:
            # A pass may find the place to lie beyond an end, or the view may be resized under it.
            for _ in range(_MOST_PASSES):
                size = self.viewport().size()
                if self._lay_out() and size == self.viewport().size():
                    break
        finally:
            self._arranging = False
        self._latest.move((self.width() - self._latest.width()) // 2, self.height() - 42)
        self._latest.setVisible(self._anchor is not None)
        self._arranged()

    def _arranged(self) -> None:
        """Rows have come, gone or moved."""

    def _lay_out(self) -> bool:
        items, view = self._items, self.viewport().height()
        # Measured against the frame, so that text does not wrap anew when the scroll bar appears.
        width = min(COLUMN_WIDTH, self.width() - 2 * SIDE_MARGIN)
        if self._anchor and self._anchor[0] not in items:
            self._anchor = None
        start, offset = (
            (items.index(self._anchor[0]), self._anchor[1]) if self._anchor else (len(items), -view)
        )

        last, y = start, -offset
        while last < len(items) and y < view + _OVERSCAN:
            y += self._measure(last, width)
            last += 1
        first, y = start, -offset
        while first > 0 and y > -_OVERSCAN:
            first -= 1
            y -= self._measure(first, width)
        self._drop(self._rows.keys() - items[first:last])

        known = self._heights.get
        self._tops = list(accumulate([known(item, _GUESSED_HEIGHT) for item in items], initial=_PADDING))
        maximum = max(self._tops[-1] - view, 0)
        wanted = self._tops[start] + offset if self._anchor else maximum
        value = min(max(wanted, 0), maximum)
        bar = self.verticalScrollBar()
        bar.setRange(0, maximum)
        bar.setPageStep(view)
        bar.setValue(value)
        for index in range(first, last):
            if row := self._rows.get(items[index]):
                row.move((self.width() - width) // 2 + _indent(row.item), self._tops[index] - value)
        if not self.is_settled:
            # Where the ends lie is not known yet.
            return True
        if value == maximum:
            self._anchor = None
        elif value != wanted:
            self._anchor = items[0], -_PADDING
        return value == wanted

    def _measure(self, index: int, width: int) -> int:
        """Make or refresh the item's row, if there is time. Returns the height that it takes up, gap included."""
        item = self._items[index]
        row = self._rows.get(item)
        width -= _indent(item) + (INSET if item.depth else 0)
        if row is None or row.is_stale or row.width() != width:
            # A change to a row on show is small, and must not lag behind the rows after it.
            may_wait = row is None or row.is_partial or row.width() != width
            if may_wait and self._worked and time.perf_counter() >= self._deadline:
                self._continue_soon()
                return self._heights.get(item, _GUESSED_HEIGHT)
            self._worked = True
            row = row or self._make(item)
            self._draw(row, width)
        row.resize(width, row.sizeHint().height())
        following = self._items[index + 1].depth if index + 1 < len(self._items) else 0
        gap = _GAP_INSIDE * bool(item.depth) if following else _GAP + CARD_PADDING * bool(item.depth)
        self._heights[item] = row.height() + gap
        return self._heights[item]

    def _continue_soon(self) -> None:
        if self.is_settled:
            self._go_on.start()

    def _make(self, item: Item) -> Row[Any]:
        row = self._rows[item] = make_row(self._theme, item)
        row.setParent(self.viewport())
        row.toggled.connect(self._hold)
        row.hovered.connect(self._arranged)
        row.wished.connect(self.wished)
        return row

    def _draw(self, row: Row[Any], width: int) -> None:
        row.resize(width, row.height())
        row.refresh()
        row.show()
        while row.is_partial and time.perf_counter() < self._deadline:
            row.refresh()
        if row.is_partial:
            self._continue_soon()
        # A change of height climbs one layout for each round of events. Waiting for that would flicker.
        for _ in range(_LAYOUT_DEPTH):
            QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)

    def _drop(self, items: set[Item]) -> None:
        for item in items:
            row = self._rows.pop(item)
            if row.isAncestorOf(self.window().focusWidget() or self):
                self.setFocus()
            discard(row)


def _indent(item: Item) -> int:
    return INSET + NESTING * (item.depth - 1) if item.depth else 0
