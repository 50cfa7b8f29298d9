"""The screen as a program sees it: its modes, its two pages, and its answers to questions."""

import re
from collections import deque
from collections.abc import Callable
from enum import IntEnum
from typing import Any, Literal, NamedTuple

from pyte import charsets, modes

from app.ui.terminal.emulator.grid import Grid
from app.ui.terminal.emulator.history import History
from app.ui.terminal.emulator.palette import DARK, Palette
from app.ui.terminal.emulator.rows import Row
from app.ui.terminal.emulator.style import PLAIN, Style

CursorShape = Literal["block", "underline", "bar"]

_LINKS_KEPT = 500
_TITLE_LIMIT = 200
# pyte's table is the Linux console's, which also replaces some punctuation and has a shade for "h".
_LINE_DRAWING = charsets.LAT1_MAP[:0x5F] + " " + charsets.VT100_MAP[0x60:0x7F].replace("░", "␤")
_SHAPES: tuple[CursorShape, ...] = ("block", "block", "block", "underline", "underline", "bar", "bar")


class Mode(IntEnum):
    """The private modes that are understood."""

    APPLICATION_CURSOR = 1
    WIDE = 3
    REVERSE_VIDEO = 5
    ORIGIN = 6
    WRAP = 7
    MOUSE_PRESSES = 9
    CURSOR_SHOWN = 25
    ALTERNATE = 47
    MOUSE_CLICKS = 1000
    MOUSE_DRAGS = 1002
    MOUSE_MOVES = 1003
    FOCUS_REPORTS = 1004
    MOUSE_DECIMAL = 1006
    ALTERNATE_CLEARED = 1047
    SAVED_CURSOR = 1048
    ALTERNATE_SAVED = 1049
    BRACKETED_PASTE = 2004
    SYNCHRONISED = 2026


MOUSE_MODES = (Mode.MOUSE_PRESSES, Mode.MOUSE_CLICKS, Mode.MOUSE_DRAGS, Mode.MOUSE_MOVES)
_PAGE_MODES = (Mode.ALTERNATE, Mode.ALTERNATE_CLEARED, Mode.ALTERNATE_SAVED)
_PRIVATE_MODES = frozenset(Mode)
_PUBLIC_MODES = (modes.IRM, modes.LNM)


class _Saved(NamedTuple):
    x: int = 0
    y: int = 0
    style: Style = PLAIN
    charsets: tuple[str, str, int] = ("", "", 0)
    origin: bool = False


class Screen(Grid):
    def __init__(self, columns: int, lines: int, history: History, reply: Callable[[str], None]) -> None:
        self._reply = reply
        self.palette: Palette = DARK
        self.links: dict[int, str] = {}
        """The addresses of the latest hyperlinks, by `Style.link`."""
        self.folder = ""
        """The shell's folder as it last reported it: a `file:` address or a path."""
        super().__init__(columns, lines, history)

    def reset(self) -> None:
        super().reset()
        self.cursor_shape: CursorShape = "block"
        self._alternate_rows = [Row() for _ in range(self.lines)]
        # The main page's, then the alternate one's.
        self._saved = [_Saved(), _Saved()]
        self._titles: deque[str] = deque(maxlen=10)

    def soft_reset(self) -> None:
        self.mode.discard(modes.IRM)
        for mode in (Mode.ORIGIN, Mode.APPLICATION_CURSOR, Mode.WRAP, Mode.CURSOR_SHOWN):
            self._switch(mode, mode in (Mode.WRAP, Mode.CURSOR_SHOWN))
        self.margins, self.style, self.cursor_shape = None, PLAIN, "block"
        self.g0_charset, self.g1_charset, self.charset = "", "", 0
        self._saved[self.alternate] = _Saved()

    def has(self, mode: int) -> bool:
        # pyte shifts the private modes, to keep them apart from the others.
        return mode << 5 in self.mode

    def _switch(self, mode: int, on: bool) -> None:
        (self.mode.add if on else self.mode.discard)(mode << 5)

    def set_mode(self, *numbers: int, **kwargs: Any) -> None:
        self.mode.update(number for number in numbers if number in _PUBLIC_MODES)

    def reset_mode(self, *numbers: int, **kwargs: Any) -> None:
        self.mode.difference_update(number for number in numbers if number in _PUBLIC_MODES)

    def set_private_modes(self, *numbers: int, on: bool = True) -> None:
        for mode in filter(_PRIVATE_MODES.__contains__, numbers):
            for rival in MOUSE_MODES if mode in MOUSE_MODES else _PAGE_MODES if mode in _PAGE_MODES else ():
                self._switch(rival, False)
            self._switch(mode, on)
            if mode == Mode.WIDE:
                # The window decides the width. The rest of the effect remains.
                self.margins = None
                self.erase_in_display(2)
            if mode in (Mode.WIDE, Mode.ORIGIN):
                self.cursor_position()
            elif mode == Mode.SAVED_CURSOR:
                (self.save_cursor if on else self.restore_cursor)()
            elif mode in _PAGE_MODES:
                self._turn_page(mode, on)

    def reset_private_modes(self, *numbers: int) -> None:
        self.set_private_modes(*numbers, on=False)

    def _turn_page(self, mode: int, on: bool) -> None:
        if mode == Mode.ALTERNATE_SAVED and on:
            self.save_cursor()
        elif mode == Mode.ALTERNATE_CLEARED and not on and self.alternate:
            self.erase_in_display(2)
        self.rows = self._alternate_rows if on else self.main_rows
        if mode == Mode.ALTERNATE_SAVED:
            if on:
                self.erase_in_display(2)
            else:
                self.restore_cursor()

    def save_cursor(self) -> None:
        tables = (self.g0_charset, self.g1_charset, self.charset)
        saved = _Saved(self.cursor.x, self.cursor.y, self.style, tables, self.has(Mode.ORIGIN))
        self._saved[self.alternate] = saved

    def restore_cursor(self) -> None:
        saved = self._saved[self.alternate]
        self.cursor.x, self.cursor.y, self.style = min(saved.x, self.columns), saved.y, saved.style
        self.g0_charset, self.g1_charset, self.charset = saved.charsets
        self._switch(Mode.ORIGIN, saved.origin)
        self.ensure_vbounds()

    def define_charset(self, code: str, mode: str) -> None:
        table = _LINE_DRAWING if code == "0" else ""
        if mode == "(":
            self.g0_charset = table
        elif mode == ")":
            self.g1_charset = table

    def set_cursor_shape(self, number: int = 0) -> None:
        if number < len(_SHAPES):
            self.cursor_shape = _SHAPES[number]

    def fit(self, columns: int, lines: int, *, refill: bool = True) -> None:
        """Take another size, of two columns or more. The main page's lines are broken anew."""
        saved = self._saved[0]
        before = min(saved.y, self.lines - 1) if self.alternate else self.cursor.y
        after = self.history.refit(self.main_rows, before, columns, lines, refill=refill)
        self._saved[0] = saved._replace(y=max(saved.y + after - before, 0))
        self._alternate_rows[lines:] = [Row() for _ in range(lines - self.lines)]
        for row in self._alternate_rows:
            row.crop(columns)
        self.tabstops.update(stop for stop in range(self.columns, columns) if stop % 8 == 0)
        self.columns, self.lines, self.margins = columns, lines, None
        self.cursor.x = min(self.cursor.x, columns)
        self.cursor.y = min(self.cursor.y, lines - 1) if self.alternate else after

    def clear_to_cursor(self) -> None:
        """Forget everything above the cursor's row. A full-screen program's page is left alone."""
        if not self.alternate:
            self.rows[:] = self.rows[self.cursor.y :] + [Row() for _ in range(self.cursor.y)]
            self.cursor.y = 0
        self.history.clear()

    def report_device_attributes(self, mode: int = 0, **kwargs: bool) -> None:
        if mode == 0:
            self._reply("\x1b[?1;2c")

    def report_version(self) -> None:
        # From this version of xterm on, vim asks for the mouse reports that work past column 223.
        self._reply("\x1b[>0;277;0c")

    def report_device_status(self, mode: int = 0, prefix: str = "") -> None:
        if mode == 5 and not prefix:
            self._reply("\x1b[0n")
        elif mode == 6:
            line = self.cursor.y - (self.region[0] if self.has(Mode.ORIGIN) else 0)
            self._reply(f"\x1b[{prefix}{line + 1};{self.column + 1}R")

    def report_private_status(self, mode: int = 0) -> None:
        self.report_device_status(mode, "?")

    def report_mode(self, number: int = 0) -> None:
        state = 0 if number not in _PUBLIC_MODES else 1 if number in self.mode else 2
        self._reply(f"\x1b[{number};{state}$y")

    def report_private_mode(self, number: int = 0) -> None:
        state = 0 if number not in _PRIVATE_MODES else 1 if self.has(number) else 2
        self._reply(f"\x1b[?{number};{state}$y")

    def window_operation(self, operation: int = 0) -> None:
        """The title is never reported: that would let printed text type itself into the shell."""
        if operation == 18:
            self._reply(f"\x1b[8;{self.lines};{self.columns}t")
        elif operation == 22:
            self._titles.append(self.title)
        elif operation == 23 and self._titles:
            self.set_title(self._titles.pop())

    def system_command(self, command: str, terminator: str) -> None:
        code, _, argument = command.partition(";")
        if code in ("0", "2"):
            self.set_title("".join(filter(str.isprintable, argument[:_TITLE_LIMIT])))
        elif code == "7" or command.startswith("9;9;"):
            self.folder = argument.removeprefix("9;").strip('"')
        elif code == "8":
            self._set_link(argument.partition(";")[2])
        elif code in ("10", "11", "12") and argument == "?":
            self._report_colour(code, self.palette.paper if code == "11" else self.palette.ink, terminator)
        elif code == "4" and re.fullmatch(r"[0-9]{1,3};\?", argument) and (index := int(argument[:-2])) < 256:
            self._report_colour(f"4;{index}", self.palette.colour(index), terminator)

    def _report_colour(self, name: str, colour: int, terminator: str) -> None:
        channels = "/".join(f"{channel:02x}" * 2 for channel in colour.to_bytes(3))
        self._reply(f"\x1b]{name};rgb:{channels}{terminator}")

    def _set_link(self, address: str) -> None:
        number = 0
        if address:
            number = next(reversed(self.links), 0) + 1
            self.links[number] = address
            self.links.pop(number - _LINKS_KEPT, None)
        self.style = self.style._replace(link=number)
