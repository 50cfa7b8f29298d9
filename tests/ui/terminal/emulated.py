"""An emulator with no shell and no window."""

from app.ui.terminal.emulator.history import History
from app.ui.terminal.emulator.parser import Parser
from app.ui.terminal.emulator.screen import Screen
from app.ui.terminal.emulator.text import Point, Span, pieces_of


class Emulated:
    def __init__(self, columns, lines, output="", scrollback=20):
        self.replies = []
        self.screen = Screen(columns, lines, History(scrollback), self.replies.append)
        self.parser = Parser(self.screen)
        self.write(output)

    def write(self, output):
        self.parser.feed(output.encode())

    def resize(self, columns, lines):
        self.screen.fit(columns, lines)
        while not self.screen.history.fitted:
            self.screen.history.fit_some()

    @property
    def rows(self):
        return [self.screen.row(number).text.rstrip() for number in self.screen.numbers]

    @property
    def text(self):
        numbers = self.screen.numbers
        return self.text_in(Span(Point(numbers[0], 0), Point(numbers[-1], self.screen.columns)))

    def text_in(self, span):
        return "".join(pieces_of(self.screen, span))
