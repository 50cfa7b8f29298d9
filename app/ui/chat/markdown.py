"""Markdown as a flat list of blocks. No HTML is made on the way, so none can come alive."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


class Span(NamedTuple):
    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    code: bool = False
    link: str = ""


Spans = tuple[Span, ...]


class Paragraph(NamedTuple):
    spans: Spans
    heading: int = 0
    depth: int = 0
    """How many lists it is inside."""
    marker: str = ""
    """The bullet or number, if it begins a list item."""
    quoted: bool = False


class Code(NamedTuple):
    text: str
    language: str
    depth: int


class Table(NamedTuple):
    rows: tuple[tuple[Spans, ...], ...]
    """The first is the header."""
    alignments: tuple[str, ...]
    depth: int


class Rule(NamedTuple):
    depth: int


Block = Paragraph | Code | Table | Rule


def is_web_link(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # A reference could change a block that was frozen long before, so definitions stay as text.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")


def parse(text: str) -> list[Block]:
    return list(_blocks(_parser().parse(text)))


class GrowingText:
    """Parses text that grows at its end, without going over finished blocks again."""

    def __init__(self) -> None:
        self._restart()

    def _restart(self) -> None:
        self._source = ""
        self._frozen: list[Block] = []
        # If what follows the frozen blocks is a table: its finished rows, and its text up to their end.
        self._rows: tuple[tuple[Spans, ...], ...] = ()
        self._table = ""

    def blocks(self, text: str) -> list[Block]:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if not text.startswith(self._source + self._table):
            self._restart()
        whole = text[len(self._source) :].split("\n")
        lines = whole[:2] + whole[2 + len(self._rows) :]
        tokens = _parser().parse("\n".join(lines))
        cut, line = _last_boundary(tokens, lines)
        if line:
            self._frozen += self._with_rows(tokens[:cut])
            self._source += "\n".join(whole[: line + len(self._rows)]) + "\n"
            self._rows, self._table = (), ""
            return [*self._frozen, *parse("\n".join(lines[line:]))]
        blocks = self._with_rows(tokens)
        if (
            blocks
            and isinstance(table := blocks[0], Table)
            and tokens[0].type == "table_open"
            and lines[0].strip()
        ):
            self._rows = table.rows[1 : max(len(whole) - 2, 1)]
            self._table = "\n".join(whole[: 2 + len(self._rows)]) + "\n" if self._rows else ""
        return [*self._frozen, *blocks]

    def _with_rows(self, tokens: Sequence["Token"]) -> list[Block]:
        blocks = list(_blocks(tokens))
        if self._rows and isinstance(table := blocks[0], Table):
            blocks[0] = table._replace(rows=(table.rows[0], *self._rows, *table.rows[1:]))
        return blocks


def _last_boundary(tokens: Sequence["Token"], lines: Sequence[str]) -> tuple[int, int]:
    """The token and line of the last outermost block or list item that later text cannot join to the one before."""
    boundary = 0, 0
    number = 0
    for index, token in enumerate(tokens):
        if token.type == "ordered_list_open" and token.level == 0:
            number = int(token.attrs.get("start", 1))
        starts = token.level == 0
        if token.type == "list_item_open" and token.level == 1:
            # Parsed alone, an item shows its written number, which must therefore be the right one.
            starts = not token.info or int(token.info) == number
            number += 1
        # Its first two lines must be whole: "2" may yet become "2.", and the second may make a table.
        if starts and token.map and token.map[0] + 2 < len(lines) and token.map[0] > boundary[1]:
            boundary = index, token.map[0]
    return boundary


def _blocks(tokens: Sequence["Token"]) -> Iterator[Block]:
    numbers: list[int | None] = []
    marker, quotes, heading = "", 0, 0
    stream = iter(tokens)
    for token in stream:
        depth = len(numbers)
        if marker and token.type in _WITHOUT_MARKER:
            yield Paragraph((), 0, depth, marker, quotes > 0)
            marker = ""
        match token.type:
            case "bullet_list_open":
                numbers.append(None)
            case "ordered_list_open":
                numbers.append(int(token.attrs.get("start", 1)))
            case "bullet_list_close" | "ordered_list_close":
                numbers.pop()
            case "list_item_open" if (number := numbers[-1]) is not None:
                marker, numbers[-1] = f"{number}.", number + 1
            case "list_item_open":
                marker = "•" if depth % 2 else "◦"
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "heading_open":
                heading = int(token.tag[1])
            case "inline":
                yield Paragraph(_spans(token), heading, depth, marker, quotes > 0)
                marker, heading = "", 0
            case "fence" | "code_block":
                yield Code(token.content.removesuffix("\n"), next(iter(token.info.split()), ""), depth)
            case "hr":
                yield Rule(depth)
            case "table_open":
                yield _table(stream, depth)


_WITHOUT_MARKER = {
    "fence",
    "code_block",
    "hr",
    "table_open",
    "bullet_list_open",
    "ordered_list_open",
    "list_item_close",
}


def _table(stream: Iterator["Token"], depth: int) -> Table:
    rows: list[list[Spans]] = []
    alignments = []
    for token in stream:
        match token.type:
            case "tr_open":
                rows.append([])
            case "th_open":
                alignments.append(str(token.attrs.get("style", "left")).removeprefix("text-align:"))
            case "inline":
                rows[-1].append(_spans(token))
            case "table_close":
                break
    return Table(tuple(map(tuple, rows)), tuple(alignments), depth)


def _spans(inline: "Token") -> Spans:
    spans = []
    bold = italic = struck = 0
    link = ""
    for token in inline.children or ():
        style = Span(token.content, bold > 0, italic > 0, struck > 0, link=link)
        match token.type:
            case "strong_open" | "strong_close":
                bold += token.nesting
            case "em_open" | "em_close":
                italic += token.nesting
            case "s_open" | "s_close":
                struck += token.nesting
            case "link_open" | "link_close":
                address = str(token.attrs.get("href", ""))
                link = address if is_web_link(address) else ""
            case "softbreak" | "hardbreak":
                spans.append(style._replace(text="\n"))
            case "code_inline":
                spans.append(style._replace(code=True))
            case "image":
                address = str(token.attrs["src"])
                label = f"[image: {token.content or address}]"
                spans.append(style._replace(text=label, link=address if is_web_link(address) else link))
            case _ if token.content:
                spans.append(style)
    return tuple(spans)
