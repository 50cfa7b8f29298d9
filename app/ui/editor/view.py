"""One view of a document."""

from collections.abc import Callable, Iterator, Sequence

from PySide6.QtCore import QEvent, QMimeData, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QBrush,
    QColor,
    QContextMenuEvent,
    QDragEnterEvent,
    QFont,
    QFontMetricsF,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QTextBlock,
    QTextCursor,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QPlainTextEdit, QTextEdit

from app.ui.editor import keys, lines
from app.ui.editor.brackets import pair_at
from app.ui.editor.document import Document
from app.ui.editor.gutter import Gutter
from app.ui.editor.pairs import Pairs
from app.ui.editor.patching import one_step
from app.ui.qt_text import from_qt, to_qt
from app.ui.theme import Theme
from app.workspace.editing.encoding import readable, with_lf

KeyHandler = Callable[[QKeyEvent], bool]
Command = Callable[[Document, QTextCursor], None]

# On the clipboard: the text with its stray bytes, and that it was a whole line.
_EXACT = "application/x-maxwell-text"
_WHOLE_LINE = "application/x-maxwell-line"
_WHEEL_NOTCH = 120


class CodeView(QPlainTextEdit):
    painted = Signal()
    """Sent while it paints, after the text: a slot may draw with `QPainter(view.viewport())`."""
    menu_opening = Signal(QMenu)
    """A slot may add actions to the context menu."""
    zoom_requested = Signal(int)

    def __init__(self, source: Document, theme: Theme) -> None:
        super().__init__()
        self.source = source
        self._theme = theme
        self._marks: dict[str, Sequence[QTextEdit.ExtraSelection]] = {}
        self._key_handlers: list[KeyHandler] = []
        self._pairs = Pairs(source)
        self._wheel = 0
        self._font = theme.monospace
        self.gutter = Gutter(self, theme)
        self.setFrameShape(QFrame.Shape.NoFrame)
        # In this order, since each change afterwards goes through all the lines.
        self.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.setDocument(source.text_document)
        self.setCursorWidth(2)
        self._settled = QTimer(self, singleShot=True, interval=30)
        self._settled.timeout.connect(self._mark_brackets)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(self._update_gutter)
        self.cursorPositionChanged.connect(self._follow_cursor)
        source.edited.connect(self._settled.start)
        source.described.connect(self._describe)
        theme.changed.connect(self._follow_cursor)
        # Selected code keeps its colours.
        palette = QPalette()
        palette.setBrush(QPalette.ColorRole.HighlightedText, QBrush(Qt.BrushStyle.NoBrush))
        self.setPalette(palette)

    def set_marks(self, layer: str, selections: Sequence[QTextEdit.ExtraSelection]) -> None:
        """Replace the extra selections of one layer."""
        if selections or self._marks.get(layer):
            self._marks[layer] = selections
            self.setExtraSelections([mark for marks in self._marks.values() for mark in marks])

    def mark(self, start: int, end: int, background: QColor) -> QTextEdit.ExtraSelection:
        selection = QTextEdit.ExtraSelection()
        cursor = QTextCursor(self.document())
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        selection.cursor = cursor
        selection.format.setBackground(background)
        return selection

    def add_key_handler(self, handler: KeyHandler) -> None:
        """It is asked before the view's own handling, the latest first. True means that it took the key."""
        self._key_handlers.insert(0, handler)

    def set_look(self, font: QFont, *, wrap: bool) -> None:
        self._font = font
        self.setFont(font)
        if self.document().defaultFont() != font:
            self.document().setDefaultFont(font)
        self.setLineWrapMode(self.LineWrapMode.WidgetWidth if wrap else self.LineWrapMode.NoWrap)
        self._describe()
        self._place_gutter()

    def visible_blocks(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        """Each with its place in the viewport."""
        block, height = self.firstVisibleBlock(), self.viewport().height()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top <= height:
            area = self.blockBoundingRect(block).translated(0, top)
            yield block, area
            block, top = block.next(), area.bottom()

    def select(self, anchor: int, position: int) -> None:
        """Go there. A place that was out of sight comes to the middle."""
        last = self.document().characterCount() - 1
        cursor = self.textCursor()
        cursor.setPosition(min(anchor, last))
        cursor.setPosition(min(position, last), QTextCursor.MoveMode.KeepAnchor)
        top = self.verticalScrollBar().value()
        self.setTextCursor(cursor)
        if self.verticalScrollBar().value() != top:
            self.centerCursor()

    def selected_text(self) -> str:
        return readable(from_qt(self.textCursor().selectedText()))

    def insert(self, text: str) -> None:
        """In place of the selection, as one undo step."""

        def write(_: Document, cursor: QTextCursor) -> None:
            with one_step(cursor):
                cursor.insertText(to_qt(with_lf(text).replace("\0", "")))

        self.apply(write)

    def apply(self, command: Command) -> None:
        if not self.isReadOnly():
            cursor = self.textCursor()
            command(self.source, cursor)
            self.setTextCursor(cursor)

    def copy(self) -> None:
        """With nothing selected, the line."""
        if self.textCursor().hasSelection():
            super().copy()
        else:
            data = _clipping(self.textCursor().block().text() + "\n")
            data.setData(_WHOLE_LINE, b"1")
            QApplication.clipboard().setMimeData(data)

    def cut(self) -> None:
        if self.textCursor().hasSelection():
            super().cut()
        else:
            self.copy()
            self.apply(lines.delete)

    def createMimeDataFromSelection(self) -> QMimeData:
        # Qt's own would turn no-break spaces into spaces.
        return _clipping(self.textCursor().selectedText())

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return source.hasText() and not self.isReadOnly()

    def insertFromMimeData(self, source: QMimeData) -> None:
        exact = bytes(source.data(_EXACT).data()).decode(errors="surrogateescape")
        if not (text := exact or source.text()):
            return
        if source.hasFormat(_WHOLE_LINE) and not self.textCursor().hasSelection() and not self.isReadOnly():
            above = QTextCursor(self.textCursor().block())
            with one_step(above):
                above.insertText(to_qt(text))
            self.ensureCursorVisible()
        else:
            self.insert(text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if any(handler(event) for handler in self._key_handlers):
            return
        cursor = self.textCursor()
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.Cut):
            self.cut()
        elif QKeySequence(event.keyCombination()) == QKeySequence("Ctrl+Y") and not self.isReadOnly():
            self.redo()
        elif keys.move(event, cursor) or (not self.isReadOnly() and self._edit(event, cursor)):
            self.setTextCursor(cursor)
        else:
            super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Files are left to the area, which opens them."""
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.ignore()
        else:
            super().dragEnterEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._wheel += event.angleDelta().y()
            if steps := int(self._wheel / _WHEEL_NOTCH):
                self._wheel = 0
                self.zoom_requested.emit(steps)
        else:
            super().wheelEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        cursor, pointed = self.textCursor(), self.cursorForPosition(event.pos())
        inside = cursor.selectionStart() <= pointed.position() <= cursor.selectionEnd()
        if event.reason() == QContextMenuEvent.Reason.Mouse and not inside:
            self.setTextCursor(pointed)
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Cu&t", self.cut).setEnabled(not self.isReadOnly())
        menu.addAction("&Copy", self.copy)
        menu.addAction("&Paste", self.paste).setEnabled(self.canPaste())
        menu.addAction("Select &All", self.selectAll)
        menu.addSeparator()
        self.menu_opening.emit(menu)
        menu.popup(event.globalPos())

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.textCursor().hasSelection():
            line, wash = self.cursorRect(), QColor(self._theme.colours.raised)
            wash.setAlphaF(0.5)
            with QPainter(self.viewport()) as painter:
                painter.fillRect(0, line.top(), self.viewport().width(), line.height(), wash)
        super().paintEvent(event)
        self.painted.emit()

    def changeEvent(self, event: QEvent) -> None:
        # A new parent or style sheet takes a widget back to the font that it had when it was first styled.
        if event.type() != QEvent.Type.FontChange:
            super().changeEvent(event)
        elif self.font().key() != self._font.key():
            self.setFont(self._font)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def _edit(self, event: QKeyEvent, cursor: QTextCursor) -> bool:
        return self._pairs.press(event, cursor) or keys.edit(event, self.source, cursor)

    def _describe(self) -> None:
        self.setAccessibleName(f"Editor: {self.source.name}")
        stop = QFontMetricsF(self.font()).horizontalAdvance(" ") * self.source.indentation.width
        if stop != self.tabStopDistance():
            self.setTabStopDistance(stop)

    def _place_gutter(self) -> None:
        width = self.gutter.wanted_width()
        if width != self.viewportMargins().left():
            self.setViewportMargins(width, 0, 0, 0)
        self.gutter.setGeometry(0, 0, width, self.viewport().height())

    def _update_gutter(self, area: QRect, scrolled: int) -> None:
        if scrolled:
            self.gutter.update()
        else:
            self.gutter.update(0, area.y(), self.gutter.width(), area.height())

    def _follow_cursor(self) -> None:
        self.viewport().update()
        self.gutter.update()
        self._settled.start()

    def _mark_brackets(self) -> None:
        cursor = self.textCursor()
        pair = None if cursor.hasSelection() else pair_at(self.source, cursor.position())
        wash = QColor(self._theme.colours.strong_border)
        self.set_marks("brackets", [self.mark(position, position + 1, wash) for position in pair or ()])


def _clipping(raw: str) -> QMimeData:
    text, data = from_qt(raw), QMimeData()
    data.setText(readable(text))
    data.setData(_EXACT, text.encode(errors="surrogateescape"))
    return data
