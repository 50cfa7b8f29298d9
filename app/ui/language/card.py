"""A floating card that says what is known of a place in the code. Nothing on it is read as HTML."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from app.ui.chat.markdown import Code, Paragraph, Table, parse
from app.ui.chat.prose import Prose
from app.ui.highlight import Highlighter
from app.ui.language.problems import LOOKS
from app.ui.textbox import TextBox
from app.ui.theme import Theme
from app.ui.widgets import Glyph, column, discard, row, rule, styled
from app.workspace.language.messages import Diagnostic

WIDEST = 560
_TALLEST = 300
_LONGEST_TEXT = 3000
_MOST_PIECES = 12
_MOST_PROBLEMS = 5
_PADDING, _GAP, _ICON = 10, 7, 23
_SCROLL_BAR = 12
_EDGE = 8
_FULL_LINE = 55


def beside_line(line: QRect, size: QSize, room: QRect, *, above: bool) -> QPoint:
    """Where a pop-up goes: on the preferred side of the line if it fits, and inside the room."""
    over, under = line.top() - size.height() - 2, line.bottom() + 3
    fits_over, fits_under = over >= room.top(), under + size.height() <= room.bottom()
    top = over if fits_over and (above or not fits_under) else under
    left = min(line.left(), room.right() - size.width() - _EDGE)
    return QPoint(max(left, room.left()), top)


class Card(QFrame):
    """A child of the window, and not one itself, so that it never takes the keyboard."""

    def __init__(self, window: QWidget, theme: Theme, name: str) -> None:
        super().__init__(window)
        self._theme = theme
        self.setObjectName("code_card")
        self.setAccessibleName(name)
        self._scroller = styled(QScrollArea(), "bare")
        self._scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        column(self, (0, 0, 0, 0)).addWidget(self._scroller)
        self.hide()

    def fill(self, problems: Sequence[Diagnostic], markdown: str, widest: int = WIDEST) -> bool:
        """It takes the size that this needs. False if there is nothing to show."""
        pieces = [*map(self._problem, problems[:_MOST_PROBLEMS])]
        if explained := list(self._explanation(markdown[:_LONGEST_TEXT])):
            pieces += [rule(), *explained] if pieces else explained
        content = styled(QWidget(), "bare")
        layout = column(content, (_PADDING, _GAP, _PADDING, _GAP), _GAP)
        for piece in pieces:
            layout.addWidget(piece)
        boxes = [(box, 0 if box.parent() is content else _ICON) for box in content.findChildren(TextBox)]
        room = widest - 2 * _PADDING - _SCROLL_BAR
        width = max((_wanted(box, room - inset) + inset for box, inset in boxes), default=0)
        for box, inset in boxes:
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.document().setTextWidth(width - inset)
            box.setFixedSize(width - inset, int(box.document().size().height()) + 1)
        content.resize(width + 2 * _PADDING, layout.sizeHint().height())
        if old := self._scroller.takeWidget():
            discard(old)
        self._scroller.setWidget(content)
        scrolls = content.height() > _TALLEST
        self.resize(content.width() + 2 + _SCROLL_BAR * scrolls, min(content.height(), _TALLEST) + 2)
        self.setAccessibleDescription("\n".join(box.toPlainText() for box, _ in boxes))
        return bool(boxes)

    def open_at(self, corner: QPoint) -> None:
        self.move(corner)
        self.show()
        self.raise_()

    def turn_page(self, step: int) -> bool:
        """False if all of it shows."""
        bar = self._scroller.verticalScrollBar()
        bar.setValue(bar.value() + step * bar.pageStep() * 3 // 4)
        return bar.maximum() > 0

    def _problem(self, problem: Diagnostic) -> QWidget:
        box = TextBox(problem.severity.capitalize())
        origin = " ".join(filter(None, (problem.source, problem.code)))
        box.setPlainText(problem.message.strip()[:_LONGEST_TEXT] + (f"  ({origin[:80]})" if origin else ""))
        line = QWidget()
        layout = row(line, spacing=_ICON - 16)
        layout.addWidget(Glyph(self._theme, *LOOKS[problem.severity]), 0, Qt.AlignmentFlag.AlignTop)
        layout.addWidget(box)
        return line

    def _explanation(self, markdown: str) -> Iterator[QWidget]:
        runs = [list(run) for _, run in groupby(parse(markdown), type)] if markdown.strip() else []
        for count, run in enumerate(runs[:_MOST_PIECES], 1):
            if written := [block for block in run if isinstance(block, Paragraph | Table)]:
                prose = Prose(self._theme)
                prose.setAccessibleName("Documentation")
                prose.set_blocks(
                    [_rewrapped(each) if isinstance(each, Paragraph) else each for each in written]
                )
                yield prose
            elif listed := [block for block in run if isinstance(block, Code)]:
                box, code = TextBox("Code"), "\n".join(block.text.strip("\n") for block in listed)
                box.setFont(self._theme.monospace)
                box.setPlainText(code)
                Highlighter(box.document(), self._theme.colours).highlight(code, listed[0].language)
                yield box
            elif 1 < count < len(runs):
                yield rule()


def _rewrapped(paragraph: Paragraph) -> Paragraph:
    """Servers keep a comment's own line breaks, which would leave a narrow card ragged."""
    spans, length = [], 0
    for span in paragraph.spans:
        is_break = span.text == "\n"
        spans.append(span._replace(text=" ") if is_break and length >= _FULL_LINE else span)
        length = 0 if is_break else length + len(span.text)
    return paragraph._replace(spans=tuple(spans))


def _wanted(box: TextBox, room: int) -> int:
    box.ensurePolished()
    box.document().setTextWidth(room)
    return min(math.ceil(box.document().idealWidth()) + 2, room)
