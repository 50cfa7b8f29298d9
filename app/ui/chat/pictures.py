"""Attached images: their thumbnails, and the private files that hold pasted ones until they are sent."""

import asyncio
import base64
import shutil
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from PySide6.QtCore import QBuffer, QByteArray, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QImageReader, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.host.files import explain
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.ui.icons import paint_icon
from app.ui.theme import Theme

_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}
_THUMBNAIL = QSize(240, 160)


@dataclass(eq=False, slots=True)
class Picture:
    name: str
    """Its path, unless it has a `data_url`."""
    data_url: str = ""
    thumbnail: QImage | None = field(default=None, init=False)

    def data(self) -> bytes:
        return base64.b64decode(self.data_url.partition(",")[2])

    def decode(self) -> QImage:
        """Small, and null if it is no image. Blocks."""
        buffer = QBuffer()
        buffer.setData(QByteArray(self.data()))
        reader = QImageReader(buffer) if self.data_url else QImageReader(self.name)
        reader.setAutoTransform(True)
        if (size := reader.size()).width() > _THUMBNAIL.width() and size.height() > _THUMBNAIL.height():
            reader.setScaledSize(size.scaled(_THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatioByExpanding))
        return reader.read()


def as_attached(file: Path) -> str | Picture:
    return Picture(str(file)) if file.suffix.lower() in _SUFFIXES else str(file)


class Thumbnail(QWidget):
    """The whole picture, small, which is decoded on a thread."""

    def __init__(self, theme: Theme, picture: Picture, size: QSize) -> None:
        super().__init__()
        self._theme = theme
        self.picture = picture
        self.setAccessibleName(f"Image {PurePath(picture.name).name}")
        self.setFixedSize(size)
        if picture.thumbnail is None:
            decoding = asyncio.create_task(self._decode())
            self.destroyed.connect(lambda: decoding.cancel())

    async def _decode(self) -> None:
        self.picture.thumbnail = await in_thread(self.picture.decode)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        image, area = self.picture.thumbnail, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            outline = QPainterPath()
            outline.addRoundedRect(area, 4, 4)
            painter.setClipPath(outline)
            painter.fillRect(area, QColor(self._theme.colours.raised))
            if image is None or image.isNull():
                paint_icon(painter, self.rect(), "chat-image", self._theme.colours.muted)
                return
            part = QRectF()
            part.setSize(image.size().toSizeF().scaled(area.size(), Qt.AspectRatioMode.KeepAspectRatio))
            part.moveCenter(area.center())
            painter.drawImage(part, image)


class PictureFiles:
    """Each file is in a temporary folder of its own, which only the user can read."""

    def __init__(self) -> None:
        self._files: set[Path] = set()

    async def save(self, source: QImage | Picture) -> Path:
        file = await in_thread(lambda: _write(source))
        self._files.add(file)
        return file

    def unwanted(self, wanted: Collection[Path]) -> set[Path]:
        return self._files.difference(wanted)

    async def remove(self, files: set[Path]) -> None:
        self._files -= files
        await in_thread(lambda: _remove(files))


def _remove(files: set[Path]) -> None:
    for file in files:
        shutil.rmtree(file.parent, ignore_errors=True)


def _write(source: QImage | Picture) -> Path:
    try:
        folder = Path(tempfile.mkdtemp(prefix="maxwell-image-")).resolve()
        if isinstance(source, Picture):
            suffix = ".jpg" if source.data_url.startswith("data:image/jpeg") else ".png"
            file = folder / f"{PurePath(source.name).stem}{suffix}"
            file.write_bytes(source.data())
            return file
    except OSError as error:
        raise explain(error) from error
    file = folder / "Pasted image.png"
    if not source.save(str(file)):
        shutil.rmtree(folder, ignore_errors=True)
        raise MaxwellError(
            f"The image could not be saved in {folder.parent}.", "Check that the disk is not full."
        )
    return file
