"""Cuts a program's output into text and control functions, and calls the screen for each."""

import codecs
import math
import re
import time
from collections.abc import Callable
from functools import lru_cache

import pyte

from app.ui.terminal.emulator.screen import Screen

_SEQUENCE_LIMIT = 256
_STRING_LIMIT = 4096
_NUMBER_LIMIT = 65535

# pyte's tables, with what it lacks. A key is the private marker, the intermediates and the final character.
_ESCAPES = pyte.Stream.escape | {"E": "next_line", "#8": "alignment_display"}
_SEQUENCES = pyte.Stream.csi | {
    "m": "restyle",
    "`": "cursor_to_column",
    "I": "tab",
    "Z": "tab_back",
    "S": "scroll_up",
    "T": "scroll_down",
    "b": "repeat",
    "s": "save_cursor",
    "u": "restore_cursor",
    "t": "window_operation",
    " q": "set_cursor_shape",
    "!p": "soft_reset",
    "$p": "report_mode",
    "?$p": "report_private_mode",
    "?h": "set_private_modes",
    "?l": "reset_private_modes",
    "?n": "report_private_status",
    ">c": "report_version",
}
# How many parameters a function takes, where that is not one.
_TAKEN = {"H": 2, "f": 2, "r": 2, "s": 0, "u": 0, "!p": 0, ">c": 0} | dict.fromkeys(
    ("h", "l", "?h", "?l"), 32
)

_TOKEN = re.compile(
    rf"([^\x00-\x1f\x7f-\x9f]{{1,1024}})|\x1b\[([ -?]{{0,{_SEQUENCE_LIMIT}}}[@-~])|(.)", re.DOTALL
)
_SEQUENCE = re.compile(r"([<-?]?)([0-;]*)([ -/]*[@-~])")
_STRING_END = re.compile(r"[\x07\x18\x1a\x1b\x9c]")


class Parser:
    """The result is the same wherever the bytes are cut, and no input makes it raise or grow.

    It stands in for pyte's own parser, which prints device strings and colon parameters as text.
    """

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._controls = {code: getattr(screen, name) for code, name in pyte.Stream.basic.items()}
        self._waiting = ""
        # What takes the next character in the middle of a sequence, and what it has collected.
        self._within: Callable[[str], None] | None = None
        self._collected = ""
        self._string_kind = ""

    def feed(self, data: bytes, seconds: float = math.inf) -> bool:
        """Work for about this long. False if some is left, which the next call takes first."""
        text, at = self._waiting + self._decoder.decode(data), 0
        deadline = time.perf_counter() + seconds
        while at < len(text):
            if self._string_kind:
                at = self._take_string(text, at)
            elif self._within:
                self._take(text[at])
                at += 1
            else:
                token = _TOKEN.match(text, at)
                assert token is not None
                at = token.end()
                if token.lastindex == 1:
                    self._screen.draw(token[1])
                elif token.lastindex == 2:
                    self._run_sequence(token[2])
                else:
                    self._take(token[3])
            if time.perf_counter() > deadline:
                break
        self._waiting = text[at:]
        return not self._waiting

    def _take(self, character: str) -> None:
        if control := self._controls.get(character):
            control()
        elif character == "\x1b":
            self._within, self._collected = self._in_escape, ""
        elif character in "\x18\x1a" or character > "\x7f":
            self._within = None
        elif self._within and " " <= character <= "~":
            self._within(character)

    def _collect(self, text: str, limit: int) -> None:
        """One character past the limit is kept, as the sign that there was too much."""
        self._collected += text[: limit + 1 - len(self._collected)]

    def _in_escape(self, character: str) -> None:
        if character < "0":
            self._collect(character, _SEQUENCE_LIMIT)
            return
        self._within, key = None, self._collected + character
        if key == "[":
            self._within = self._in_sequence
        elif key in ("]", "P", "X", "^", "_"):
            self._string_kind = key
        elif key in _ESCAPES:
            getattr(self._screen, _ESCAPES[key])()
        elif self._collected:
            self._screen.define_charset(key[1:], key[0])

    def _in_sequence(self, character: str) -> None:
        if character < "@":
            self._collect(character, _SEQUENCE_LIMIT)
            return
        self._within = None
        if len(self._collected) <= _SEQUENCE_LIMIT:
            self._run_sequence(self._collected + character)

    def _run_sequence(self, sequence: str) -> None:
        if call := _understood(sequence):
            getattr(self._screen, call[0])(*call[1])

    def _take_string(self, text: str, at: int) -> int:
        """Only operating system commands mean anything here. Other strings are skipped."""
        end = _STRING_END.search(text, at)
        self._collect(text[at : end.start() if end else None], _STRING_LIMIT)
        if end is None:
            return len(text)
        is_command = self._string_kind == "]"
        if end[0] == "\x07" and not is_command:
            return end.end()
        if is_command and end[0] not in "\x18\x1a" and len(self._collected) <= _STRING_LIMIT:
            self._screen.system_command(self._collected, "\x07" if end[0] == "\x07" else "\x1b\\")
        self._string_kind = ""
        self._take(end[0])
        return end.end()


@lru_cache(maxsize=512)
def _understood(sequence: str) -> tuple[str, tuple[int | str, ...]] | None:
    """The screen's method for a control sequence, and its arguments."""
    parts = _SEQUENCE.fullmatch(sequence)
    if parts is None or (key := parts[1] + parts[3]) not in _SEQUENCES:
        return None
    if key == "m":
        return _SEQUENCES[key], (parts[2],)
    if ":" in parts[2]:
        return None
    numbers = parts[2].split(";")[: _TAKEN.get(key, 1)]
    return _SEQUENCES[key], tuple(min(int(number or 0), _NUMBER_LIMIT) for number in numbers)
