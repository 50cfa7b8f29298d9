"""A file's bytes as text, and back again with none changed."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from app.protocol.errors import MaxwellError

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16 LE",
    "utf-16-be": "UTF-16 BE",
    "cp1252": "Windows 1252",
    "iso8859-1": "ISO 8859-1",
    "iso8859-15": "ISO 8859-15",
    "cp1250": "Windows 1250",
    "cp1251": "Windows 1251",
    "koi8-r": "KOI8-R",
    "cp932": "Shift JIS",
    "euc_jp": "EUC-JP",
    "gb18030": "GB 18030",
    "big5": "Big5",
    "cp949": "EUC-KR",
}
LINE_ENDS = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}

_MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}
_LINE_END = re.compile("\r\n|\r|\n")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class NotText(MaxwellError):
    pass


@dataclass(frozen=True)
class Form:
    encoding: str = "utf-8"
    bom: bool = False
    line_end: str = "\n"
    """The one that most lines have."""

    @property
    def encoding_name(self) -> str:
        return ENCODINGS[self.encoding] + (" with BOM" if self.bom and self.encoding == "utf-8" else "")

    @property
    def unmarked(self) -> str:
        """The encoding in which to read the file again, should it then have no byte-order mark."""
        return "utf-8" if self.bom else self.encoding


@dataclass(frozen=True)
class Contents:
    text: str = ""
    """Its lines end in LF. A byte that the encoding does not allow is a lone surrogate, as in a file name."""
    form: Form = field(default_factory=Form)
    odd_ends: Mapping[int, str] = field(default_factory=dict)
    """By line, from 0: the ends that are not the form's."""


def decode(data: bytes, encoding: str = "utf-8") -> Contents:
    """A byte-order mark overrules `encoding`. What could not be written back as it is counts as binary."""
    marked = next((name for name, mark in _MARKS.items() if data.startswith(mark)), None)
    encoding = marked or encoding
    body = data.removeprefix(_MARKS[marked]) if marked else data
    try:
        text = body.decode(encoding, "surrogateescape")
        faithful = "\0" not in text and text.encode(encoding, "surrogateescape") == body
    except UnicodeError:
        faithful = False
    if not faithful:
        raise NotText(f"The file is not {ENCODINGS[encoding]} text.")
    if "\r" not in text:
        return Contents(text, Form(encoding, bool(marked)))
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    usual = max(counts, key=counts.__getitem__)
    ends = _LINE_END.findall(text) if counts[usual] < sum(counts.values()) else []
    odd = {line: end for line, end in enumerate(ends) if end != usual}
    return Contents(with_lf(text), Form(encoding, bool(marked), usual), odd)


def encode(contents: Contents) -> bytes:
    form = contents.form
    if contents.odd_ends:
        *lines, last = contents.text.split("\n")
        text = "".join(line + contents.odd_ends.get(n, form.line_end) for n, line in enumerate(lines)) + last
    else:
        text = contents.text.replace("\n", form.line_end)
    try:
        return (_MARKS[form.encoding] if form.bom else b"") + text.encode(form.encoding, "surrogateescape")
    except UnicodeEncodeError as error:
        line = with_lf(text[: error.start]).count("\n") + 1
        raise MaxwellError(
            f"{ENCODINGS[form.encoding]} has no U+{ord(text[error.start]):04X}, which is on line {line}.",
            "Remove it, or change the encoding to UTF-8.",
        ) from error


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def readable(text: str) -> str:
    """With U+FFFD for each stray byte."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return _STRAY_BYTE.sub("\ufffd", text)
    return text
