"""The editor's settings, and zooming, which changes one of them."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QFont

from app.host.settings import EditorSettings
from app.ui.editor.area import EditorArea
from app.ui.editor.documents import Documents
from app.ui.editor.page import Page, TextPage
from app.ui.stage import Stage

_SMALLEST, _LARGEST = 6, 40


class Looks(QObject):
    def __init__(self, stage: Stage, documents: Documents, area: EditorArea) -> None:
        super().__init__(area)
        self._stage, self._documents, self._area = stage, documents, area
        self._unwritten: dict[str, float | bool | None] = {}
        """Changes that show already. A run of them is written to the settings once."""
        self._soon = QTimer(self, singleShot=True, interval=300)
        self._soon.timeout.connect(lambda: stage.jobs.start(self._write))
        stage.window.requests.settings_changed.connect(self._apply)
        area.page_added.connect(self._watch)
        self._apply()

    def zoom(self, steps: int) -> None:
        """With 0, back to the usual size."""
        size = round(self._font().pointSizeF()) + steps
        self._change(font_size=min(max(size, _SMALLEST), _LARGEST) if steps else None)

    def toggle_wrap(self) -> None:
        self._change(wrap=not self._settings().wrap)

    def _watch(self, page: Page) -> None:
        if isinstance(page, TextPage):
            page.view.zoom_requested.connect(self.zoom)

    def _settings(self) -> EditorSettings:
        return self._stage.maxwell.settings.editor.model_copy(update=self._unwritten)

    def _font(self) -> QFont:
        font = QFont(self._stage.window.theme.monospace)
        font.setPointSizeF(self._settings().font_size or font.pointSizeF())
        return font

    def _apply(self) -> None:
        self._documents.indent_width = self._settings().indent_width
        self._area.set_look(self._font(), wrap=self._settings().wrap)

    def _change(self, **values: float | bool | None) -> None:
        self._unwritten = self._unwritten | values
        self._apply()
        self._soon.start()

    async def _write(self) -> None:
        values = self._unwritten
        await self._stage.maxwell.save_settings(**{f"editor.{key}": value for key, value in values.items()})
        if self._unwritten is values:
            self._unwritten = {}
        self._stage.window.requests.settings_changed.emit()
