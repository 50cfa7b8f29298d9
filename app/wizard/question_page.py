"""A page of the interview's questions."""

from collections.abc import Callable

from PySide6.QtWidgets import QButtonGroup, QCheckBox, QLineEdit, QPlainTextEdit, QWidget

from app.core.setup.interview import OFF, ON, Page, Question
from app.ui.capture.hotkey_field import HotkeyField
from app.ui.settings.pieces import Paragraph
from app.ui.widgets import Line, row, styled
from app.wizard.cards import OptionCard
from app.wizard.page import PageView, Sitting

Reader = Callable[[], str]


class QuestionPage(PageView):
    def __init__(self, page: Page, sitting: Sitting) -> None:
        super().__init__(page, sitting)
        builders = {
            "line": self._line,
            "lines": self._lines,
            "choice": self._choice,
            "switch": self._switch,
            "hotkey": self._hotkey,
        }
        self._readers = {
            question.key: builders[question.kind](question, sitting.answers.current[question.key])
            for question in page.questions
        }
        self._shown = self._read()

    async def keep(self) -> None:
        now = self._read()
        await self.sitting.answers.save({key: now[key] for key in now if now[key] != self._shown[key]})
        self._shown = now

    def _read(self) -> dict[str, str]:
        return {key: read() for key, read in self._readers.items()}

    def _label(self, text: str) -> None:
        if len(self.page.questions) > 1:
            self.content.addSpacing(2)
            self.content.addWidget(Line(text, "strong"))

    def _offer_focus(self, widget: QWidget) -> None:
        if self.focusProxy() is None:
            self.setFocusProxy(widget)

    def _line(self, question: Question, answer: str) -> Reader:
        field = styled(QLineEdit(answer), "wizard_line")
        field.setAccessibleName(question.label)
        field.setPlaceholderText(question.hint)
        self._label(question.label)
        self.content.addWidget(field)
        self._offer_focus(field)
        return field.text

    def _lines(self, question: Question, answer: str) -> Reader:
        box = styled(QPlainTextEdit(answer), "settings_lines")
        box.setAccessibleName(question.label)
        box.setPlaceholderText(question.hint)
        box.setTabChangesFocus(True)
        box.setFixedHeight(110)
        box.moveCursor(box.textCursor().MoveOperation.End)
        self._label(f"{question.label}, one a line")
        self.content.addWidget(box)
        self._offer_focus(box)
        return box.toPlainText

    def _choice(self, question: Question, answer: str) -> Reader:
        options, group = question.options_with(answer), QButtonGroup(self)
        self._label(question.label)
        for number, option in enumerate(options):
            card = OptionCard(option.title, option.about)
            group.addButton(card, number)
            card.setChecked(option.value == answer)
            self.content.addWidget(card)
            if card.isChecked():
                self._offer_focus(card)
            else:
                card.leave_to_arrow_keys()
        return lambda: options[group.checkedId()].value

    def _switch(self, question: Question, answer: str) -> Reader:
        box, line = QCheckBox(question.label), row()
        box.setAccessibleName(question.label)
        box.setChecked(answer == ON)
        line.addWidget(box)
        line.addWidget(Line(question.hint, "small"), 1)
        self.content.addLayout(line)
        return lambda: ON if box.isChecked() else OFF

    def _hotkey(self, question: Question, answer: str) -> Reader:
        field, problem, line = HotkeyField(answer), Paragraph(look="settings_problem"), row(spacing=12)
        field.setFixedWidth(240)
        field.refused.connect(problem.say)
        field.changed.connect(lambda _: problem.say(""))
        line.addWidget(field)
        line.addWidget(Paragraph(f"{question.hint}\n{field.accessibleDescription()}"), 1)
        self._label(question.label)
        self.content.addLayout(line)
        self.content.addWidget(problem)
        self._offer_focus(field)
        return field.text
