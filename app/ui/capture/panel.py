"""The small window in which the answer about the screen appears."""

from PySide6.QtCore import QRect, QSize, Qt, Signal
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QAbstractSlider, QFrame, QPushButton, QWidget

from app.protocol.events import ApprovalRequested
from app.ui.banner import Banner
from app.ui.capture.question_box import QuestionBox
from app.ui.chat.approval import ApprovalCard
from app.ui.chat.hint import Hint
from app.ui.chat.transcript import Transcript
from app.ui.theme import Theme
from app.ui.widgets import Glyph, Line, button, column, discard, plain_tip, row, styled

_SIZE = QSize(470, 480)
_GAP = 16
_TITLE_BAR = 36


class Floating(QWidget):
    """Stays over other programs, whether or not the main window is showing."""

    escaped = Signal()
    closed = Signal()

    def __init__(self) -> None:
        super().__init__(None, Qt.WindowType.Window | Qt.WindowType.WindowStaysOnTopHint)
        self.setObjectName("page")
        self.setWindowTitle("Max, about the screen")
        QShortcut(QKeySequence("Esc"), self, autoRepeat=False).activated.connect(self.escaped)
        QShortcut(QKeySequence("Ctrl+W"), self).activated.connect(self.close)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.closed.emit()


class Trouble(Floating):
    """Why there is no shot."""

    retried = Signal()

    def __init__(self, theme: Theme, message: str) -> None:
        super().__init__()
        banner = Banner(theme, "error")
        layout = column(self, (12, 12, 12, 12))
        layout.setSizeConstraint(layout.SizeConstraint.SetFixedSize)
        layout.addWidget(banner)
        banner.setFixedWidth(520)
        banner.report(message, self.retried.emit, fatal=True)
        self.escaped.connect(self.close)


class AnswerPanel(Floating):
    answered = Signal(str, str, str)
    """As `ApprovalCard.answered`."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._approval: ApprovalCard | None = None
        self.transcript = Transcript(theme)
        self.banner = Banner(theme, "error")
        self.box = QuestionBox(theme, "Ask a follow-up")
        self._place = Line(elide=Qt.TextElideMode.ElideMiddle)
        self.fix = _keyed("Fix it", "primary", "Ctrl+Shift+Return", "Max works on it in the main window")
        self.proceed = _keyed("Continue in Maxwell", "link", "Ctrl+Return", "Go on in the main window")
        self.set_up = button("Set Up Max", "primary")
        self._hint = Hint()
        self._offer = styled(QFrame(), "card")
        offer = row(self._offer, (10, 6, 6, 6))
        offer.addWidget(Glyph(theme, "file"))
        offer.addWidget(self._place, 1)
        offer.addWidget(self.fix)

        last = row()
        last.addWidget(self._hint, 1)
        last.addWidget(self.proceed)
        self._foot = column(margins=(14, 4, 14, 8), spacing=7)
        for widget in (self.banner, self._offer, self.set_up, self.box):
            self._foot.addWidget(widget)
        self._foot.addLayout(last)
        layout = column(self, spacing=0)
        layout.addWidget(self.transcript, 1)
        layout.addLayout(self._foot)
        self._offer.hide()
        self.set_up.hide()
        self.setMinimumSize(340, 300)

        self.transcript.left.connect(self.box.setFocus)
        steps, bar = QAbstractSlider.SliderAction, self.transcript.verticalScrollBar()
        QShortcut(QKeySequence("PgUp"), self).activated.connect(
            lambda: bar.triggerAction(steps.SliderPageStepSub)
        )
        QShortcut(QKeySequence("PgDown"), self).activated.connect(
            lambda: bar.triggerAction(steps.SliderPageStepAdd)
        )
        self.box.setFocus()

    def settle(self, room: QRect, region: QRect) -> None:
        """Beside what it is about, or else in the lower right corner."""
        room = room.adjusted(_GAP, _TITLE_BAR, -_GAP, -_GAP)
        place = QRect(room.topLeft(), _SIZE.boundedTo(room.size()))
        place.moveBottomRight(room.bottomRight())
        top = min(max(region.top() + _TITLE_BAR, room.top()), place.top())
        for left in (region.right() + _GAP, region.left() - _GAP - place.width()):
            if room.left() <= left <= place.left():
                place.moveTo(left, top)
                break
        self.setGeometry(place)

    def set_state(self, *, running: bool, stored: bool, place: str) -> None:
        """`place` is the `file:line` that can be fixed, if there is one."""
        ready = stored and not running
        if not ready and self.focusWidget() in (self.fix, self.proceed):
            self.box.setFocus()
        self.box.set_running(running)
        self.proceed.setEnabled(ready)
        self._place.setText(f"The screen points at {place}")
        self._offer.setVisible(ready and bool(place))
        self._hint.setText("Esc stops" if running else "Esc closes")

    def ask(self, request: ApprovalRequested | None) -> None:
        """Show this question in place of any other."""
        if self._approval is not None:
            if self._approval.request is request:
                return
            if (focused := self.focusWidget()) and self._approval.isAncestorOf(focused):
                self.box.setFocus()
            discard(self._approval)
            self._approval = None
        if request is not None:
            self._approval = ApprovalCard(self._theme, request)
            self._approval.answered.connect(self.answered)
            self._foot.insertWidget(self._foot.indexOf(self.box), self._approval)


def _keyed(text: str, look: str, keys: str, purpose: str) -> QPushButton:
    made = button(text, look)
    made.setShortcut(keys)
    shown = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
    made.setToolTip(plain_tip(f"{purpose} ({shown})"))
    return made
