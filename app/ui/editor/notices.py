"""The pages that hold no text to edit."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QRectF, QSizeF, Qt
from PySide6.QtGui import QAction, QBrush, QColor, QImage, QImageReader, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from app.protocol.errors import MaxwellError
from app.ui.editor.document import Document
from app.ui.editor.page import Page, TextPage
from app.ui.theme import Theme
from app.ui.widgets import Glyph, Line, RowButton, column, row
from app.workspace.editing.long_lines import folded_place

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".ico", ".webp")
IMAGE_LIMIT = 50_000_000  # bytes
_MOST_PIXELS = 40_000_000
_LARGEST_SIDE = 2560
_CENTRE = Qt.AlignmentFlag.AlignCenter


def _centred(text: str, look: str) -> Line:
    line = Line(text, look)
    line.setAlignment(_CENTRE)
    return line


class EmptyState(QFrame):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setObjectName("page")
        self.setAccessibleName("No file is open")
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        hints = QWidget()
        hints.setMaximumWidth(320)
        self._hints = column(hints, spacing=2)
        layout = column(self, (16, 16, 16, 16), 14)
        layout.addStretch()
        layout.addWidget(Glyph(theme, "file", size=36), alignment=_CENTRE)
        middle = row()
        middle.addStretch()
        middle.addWidget(hints, 100)
        middle.addStretch()
        layout.addLayout(middle)
        layout.addStretch()

    def set_hints(self, hints: Sequence[tuple[str, QAction]]) -> None:
        for name, action in hints:
            hint = RowButton("row", (10, 5, 10, 5))
            hint.setAccessibleName(name)
            hint.content.addWidget(Line(name, "muted"), 1)
            hint.content.addWidget(
                Line(action.shortcut().toString(QKeySequence.SequenceFormat.NativeText), "small")
            )
            hint.clicked.connect(action.trigger)
            self._hints.addWidget(hint)


class NoticePage(Page):
    def __init__(self, path: Path, theme: Theme, reason: str) -> None:
        super().__init__(path)
        self.setObjectName("page")
        self.setAccessibleName(reason)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        layout = column(self, (16, 16, 16, 16))
        layout.addStretch()
        layout.addWidget(Glyph(theme, "info", size=28), alignment=_CENTRE)
        layout.addWidget(_centred("This file is not shown", "strong"))
        layout.addWidget(_centred(reason, "muted"))
        layout.addStretch()


def read_image(data: bytes) -> tuple[QImage, str]:
    """No larger than a screen needs, and with a caption. It blocks."""
    buffer = QBuffer()
    buffer.setData(QByteArray(data))
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    size = reader.size()
    if size.width() * size.height() > _MOST_PIXELS:
        raise MaxwellError(f"The image is {size.width():,} by {size.height():,} pixels, too large to show.")
    if max(size.width(), size.height()) > _LARGEST_SIDE:
        reader.setScaledSize(size.scaled(_LARGEST_SIDE, _LARGEST_SIDE, Qt.AspectRatioMode.KeepAspectRatio))
    if (image := reader.read()).isNull():
        raise MaxwellError("The image is damaged, or of a kind that cannot be shown.")
    return image, f"{size.width():,} \N{MULTIPLICATION SIGN} {size.height():,}  ·  {len(data) / 1000:,.1f} kB"


class ImagePage(Page):
    def __init__(self, path: Path, theme: Theme, image: QImage, caption: str) -> None:
        super().__init__(path)
        self._theme, self._image, self._fitted = theme, image, image
        self.setObjectName("page")
        self.setAccessibleName(f"Image, {caption}")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        layout = column(self, (16, 16, 16, 10))
        layout.addStretch()
        layout.addWidget(_centred(caption, "small"))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        room, size = QRectF(self.rect().adjusted(16, 16, -16, -36)), QSizeF(self._image.size())
        place = QRectF()
        place.setSize(size.scaled(size.boundedTo(room.size()), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(room.center())
        # A painter's own smoothing drops thin lines when it shrinks an image.
        if (pixels := place.toRect().size() * self.devicePixelRatio()) != self._fitted.size():
            self._fitted = self._image.scaled(pixels, mode=Qt.TransformationMode.SmoothTransformation)
        # Squares show through where the image is transparent.
        squares = QImage(16, 16, QImage.Format.Format_RGB32)
        squares.fill(QColor(self._theme.colours.card))
        with QPainter(squares) as painter:
            for corner in (0, 8):
                painter.fillRect(corner, corner, 8, 8, QColor(self._theme.colours.raised))
        with QPainter(self) as painter:
            painter.fillRect(place.toRect(), QBrush(squares))
            painter.drawImage(place.toRect(), self._fitted)


class FoldedPage(TextPage):
    """A file with very long lines, which are shown broken."""

    def __init__(self, document: Document, theme: Theme, starts: list[int]) -> None:
        super().__init__(document, theme, read_only=True)
        self._starts = starts

    def select(self, line: int, column: int, length: int) -> None:
        ends = (folded_place(self._starts, line, at) for at in (column, column + length))
        self.view.select(*(self.document.position(*end) for end in ends))
