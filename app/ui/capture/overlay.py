"""The frozen screen, on which the user chooses what to ask about."""

from functools import partial

from PySide6.QtCore import QObject, QRect, Qt, Signal
from PySide6.QtGui import QCursor, QGuiApplication, QKeyEvent, QScreen

from app.ui.capture.bar import Bar, Tool
from app.ui.capture.focus import bring_forward
from app.ui.capture.veil import Veil
from app.ui.theme import Theme
from app.vision.framing import Cut, Framing
from app.vision.geometry import Point, Rect, areas_shown
from app.vision.shot import Shot

_KEY = Qt.Key
_ARROWS = {_KEY.Key_Left: (-1, 0), _KEY.Key_Right: (1, 0), _KEY.Key_Up: (0, -1), _KEY.Key_Down: (0, 1)}
_STEP, _FINE_STEP = 20, 2
_ARROW_HINT = "Arrows move it, Shift+arrows resize it. Enter returns to the question."


class Overlay(QObject):
    """A veil on each monitor, and one bar, which goes to the monitor that was last clicked."""

    changed = Signal()
    """`cut` is another now."""
    asked = Signal()
    cancelled = Signal()

    def __init__(self, theme: Theme, shot: Shot, question: str) -> None:
        super().__init__()
        screens = QGuiApplication.screens()
        areas = areas_shown([_place(each) for each in screens], [each.view.area for each in shot.monitors])
        self.veils = [
            Veil(screen, area, next(each for each in shot.monitors if each.view.area.overlap(area) == area))
            for screen, area in zip(screens, areas, strict=True)
        ]
        self.active = self.veils[screens.index(QGuiApplication.screenAt(QCursor.pos()) or screens[0])]
        self._framing = Framing(areas, shot.windows, self.active.area)
        self._announced = self.cut
        self._tool: Tool = "Screen"
        self.is_open = True

        self.bar = Bar(theme)
        self.bar.setParent(self.active)
        self.field = self.bar.box.field
        self.field.setText(question)
        self.bar.tools["Window"].setEnabled(bool(self._framing.windows))
        self.bar.chosen.connect(self._use)
        self.bar.box.entered.connect(self._ask)
        self.bar.cancelled.connect(self.cancelled)
        for veil in self.veils:
            veil.pointed.connect(self._point)
            veil.clicked.connect(partial(self._click, veil))
            veil.dragging.connect(self._preview)
            veil.dragged.connect(partial(self._drop, veil))
            veil.key_pressed.connect(self._press)
            veil.resized.connect(self._refresh)
            veil.closed.connect(self.cancelled)
        self._refresh()

    @property
    def cut(self) -> Cut:
        return self._framing.cut

    def show(self) -> None:
        for veil in sorted(self.veils, key=lambda each: each is self.active):
            veil.cover()
        self.bar.setFocus()

    async def recall(self, question: str) -> None:
        """It has been asked for a second time."""
        if self.is_open:
            if question:
                self.field.setText(question)
            await bring_forward(self.active)

    def discard(self) -> None:
        self.is_open = False
        for veil in self.veils:
            veil.discard()
        self.deleteLater()

    def _ask(self) -> None:
        # A black-out that is still being dragged is on the screen, but not yet in the picture.
        if not any(veil.is_held for veil in self.veils):
            self.asked.emit()

    def _use(self, tool: Tool) -> None:
        framing = self._framing
        match tool:
            case "Screen":
                framing.take_next_screen()
            case "Window":
                framing.take_next_window()
            case "Region":
                framing.take_middle()
            case "Undo":
                framing.undo()
        if tool != "Undo":
            self._tool = "Region" if tool == self._tool == "Black out" else tool
            (self.active if tool == self._tool and tool in ("Region", "Black out") else self.bar).setFocus()
        self._refresh()

    def _point(self, point: Point) -> None:
        target = None if self._tool == "Black out" else self._framing.thing_at(point)
        self._draw(self.cut, target if target in self._framing.windows else None)

    def _click(self, veil: Veil, point: Point) -> None:
        if self._tool != "Black out" and (target := self._framing.thing_at(point)):
            self._framing.take(target)
            self._tool = "Window" if target in self._framing.windows else "Screen"
        self._go_to(veil)

    def _preview(self, rect: Rect) -> None:
        region, hidden = self.cut
        self._draw(Cut(region, (*hidden, rect)) if self._tool == "Black out" else Cut(rect, hidden))

    def _drop(self, veil: Veil, rect: Rect) -> None:
        if self._tool == "Black out":
            self._framing.hide(rect)
        else:
            self._framing.take(rect)
            self._tool = "Region"
        self._go_to(veil)

    def _go_to(self, veil: Veil) -> None:
        if veil is not self.active:
            self.active = veil
            self.bar.setParent(veil)
            self.bar.show()
            veil.activateWindow()
        self.bar.setFocus()
        self._refresh()

    def _press(self, event: QKeyEvent) -> None:
        """A key for the veil itself, or one that the bar had no use for."""
        key, hiding = _KEY(event.key()), self._tool == "Black out"
        if key == _KEY.Key_Escape:
            self.cancelled.emit()
            return
        if self.field.hasFocus():
            return
        if key in _ARROWS:
            step = _FINE_STEP if event.modifiers() & Qt.KeyboardModifier.ControlModifier else _STEP
            resize = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._framing.nudge(_ARROWS[key][0] * step, _ARROWS[key][1] * step, resize=resize, secret=hiding)
        elif key == _KEY.Key_Space and hiding:
            self._framing.hide_middle()
        elif key in (_KEY.Key_Return, _KEY.Key_Enter):
            self.bar.setFocus()
        elif event.text() and event.text().isprintable():
            self.active.activateWindow()
            self.bar.setFocus()
            self.field.insert(event.text())
        self._refresh()

    def _draw(self, cut: Cut, outline: Rect | None = None) -> None:
        self.bar.measure.setText(f"{cut.region.width} \N{MULTIPLICATION SIGN} {cut.region.height}")
        for veil in self.veils:
            veil.show_cut(cut, outline)

    def _refresh(self) -> None:
        bar, active = self.bar, self.active
        for tool, made in bar.tools.items():
            made.setChecked(tool == self._tool)
        if bar.tools["Undo"].hasFocus() and not self._framing.can_undo:
            bar.setFocus()
        bar.tools["Undo"].setEnabled(self._framing.can_undo)
        bar.hint.setText(self._hint())
        active.setAccessibleDescription(bar.hint.text())
        bar.settle(active.rect(), active.locate(self.cut.region))
        self._draw(self.cut)
        if self.cut != self._announced:
            self._announced = self.cut
            self.changed.emit()

    def _hint(self) -> str:
        by_keys = self.active.focusWidget() is self.active
        if self._tool == "Black out" and by_keys and self.cut.hidden:
            return f"Space adds a box. {_ARROW_HINT}"
        if self._tool == "Black out":
            return f"Drag over what Max must not see{', or press Space for a box' if by_keys else ''}."
        if by_keys:
            return f"Drag a region. {_ARROW_HINT}"
        choice = "Click a window or drag a region" if self._framing.windows else "Drag a region"
        return f"{choice}, or just ask. Enter sends, Esc cancels."

    def region_on_screen(self) -> tuple[QRect, QRect]:
        """The room on the bar's screen, and the region, in Qt's coordinates."""
        return self.active.room, self.active.locate(self.cut.region).translated(
            self.active.geometry().topLeft()
        )


def _place(screen: QScreen) -> Rect:
    """On X11 Qt scales a screen's size but not its origin, and the two have to agree."""
    ratio = screen.devicePixelRatio() if QGuiApplication.platformName() == "xcb" else 1
    place = screen.geometry()
    return Rect(place.x(), place.y(), round(place.width() * ratio), round(place.height() * ratio))
