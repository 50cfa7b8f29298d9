"""Splits a command line into the sub-commands that it would run."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.agent.commands.wrappers import program_name, wrapped

if TYPE_CHECKING:
    from tree_sitter import Node

_LONGEST = 100_000
_DEEPEST = 8
_EXPANSIONS = {
    *("simple_expansion", "expansion", "command_substitution", "process_substitution"),
    *("arithmetic_expansion", "brace_expression", "ansi_c_string"),
}
# They run no program, but change what the programs after them are or do.
_SETTINGS = {
    *("variable_assignment", "declaration_command", "unset_command", "function_definition"),
    *("for_statement", "c_style_for_statement", "test_command", "case_statement"),
}
_MOVES = ("cd", "pushd", "popd")
# Where the grammar and bash part ways: a word that goes on in the next line, and characters that only one skips.
_MISREAD = re.compile(r"\S\\\n\S|\n\\\w|[\r\v\f]")
_HIDDEN_SUBSTITUTION = re.compile(r"(?<!\\)(\\\\)*(`|\$\()")


@dataclass(frozen=True)
class Part:
    text: str
    """As it was written, with its wrappers and redirections, after any `cd` that comes before it."""
    words: tuple[str, ...] = ()
    """The program and its arguments, unquoted. One that is expanded is left as written."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    fixed: bool = True
    """The text says all: no variable, substitution or input decides what it does."""
    opaque: bool = False
    """What it runs cannot be told."""

    @property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""


def split(command: str, depth: int = 0) -> list[Part]:
    """Includes what runs in substitutions and behind wrappers. Never raises: what cannot be read is opaque."""
    unreadable = Part(command, fixed=False, opaque=True)
    if len(command) > _LONGEST or depth > _DEEPEST:
        return [unreadable]
    root = _parsed(command)
    parts = [unreadable] if root.has_error or _MISREAD.search(command) else []
    moves = ""
    for node in _walk(root):
        found = list(_parts_at(node, moves, depth))
        parts += found
        if move := next((part for part in found if part.program in _MOVES), None):
            moves = f"{move.text} && "[-_LONGEST:]
    if any(part.program in _MOVES and not part.fixed for part in parts):
        return [Part(part.text, part.words, part.inputs, part.outputs, False, part.opaque) for part in parts]
    return parts


def in_foreground(command: str) -> str | None:
    """If it ends by putting something in the background: the command without that `&`."""
    text = command.strip()
    if not text.endswith("&") or len(text) > _LONGEST:
        return None
    root = _parsed(text)
    return text[:-1].strip() if not root.has_error and root.children[-1].type == "&" else None


def leaves_a_job(command: str) -> bool:
    """Whether it puts something in the background, and neither waits for that nor ends it."""
    if "&" not in command or len(command) > _LONGEST:
        return False
    starts = any(node.type == "&" for node in _parsed(command).children)
    return starts and not any(part.program in ("wait", "kill") for part in split(command))


def _parsed(command: str) -> "Node":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language())).parse(command.encode(errors="replace")).root_node


def _parts_at(node: "Node", moves: str, depth: int) -> Iterator[Part]:
    if node.type == "command":
        outer = _redirected(node)
        redirects = [*node.children, *(outer.children if outer else ())]
        inputs, outputs, stray = _redirections(redirects)
        named = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *stray]
        source = _text(outer, since=node) if outer else _text(node)
        fixed = not any(map(_expands, redirects if outer is None else [node, *outer.children[1:]]))
        part = Part(moves + source, tuple(map(_word, named)), inputs, outputs, fixed)
        yield from _unwrapped(part, depth)
    elif node.type == "redirected_statement" and _last_command(node) is None:
        inputs, outputs, _ = _redirections(node.children)
        yield Part(moves + _text(node), (), inputs, outputs, not _expands(node))
    elif node.type == "command_substitution" and (files := _redirections(node.children))[:2] != ((), ()):
        yield Part(moves + _text(node), (), files[0], files[1], fixed=False)
    elif node.type in _SETTINGS or (node.type == "compound_statement" and _text(node).startswith("((")):
        if node.parent is None or node.parent.type not in ("command", "declaration_command"):
            values = tuple(_word(each) for each in node.children_by_field_name("value"))
            yield Part(moves + _text(node), inputs=values, fixed=not _expands(node))
    elif _hides_a_substitution(node):
        yield Part(_text(node), fixed=False, opaque=True)


def _unwrapped(part: Part, depth: int) -> Iterator[Part]:
    inner = wrapped(part.words)
    unknown = bool(part.words) and re.search(r"[$`*?{]|\[.", part.words[0]) is not None
    opaque = unknown or inner.unknown or depth > _DEEPEST
    fixed = part.fixed and not (inner.fed or opaque)
    yield Part(part.text, part.words, part.inputs, part.outputs, fixed, opaque)
    if depth <= _DEEPEST:
        for words in inner.commands:
            yield from _unwrapped(Part(part.text, words, fixed=fixed), depth + 1)
        for each in split(inner.script, depth + 1) if inner.script else ():
            yield Part(part.text, each.words, each.inputs, each.outputs, fixed and each.fixed, each.opaque)


def _walk(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _last_command(statement: "Node") -> "Node | None":
    """The grammar hangs the redirection of `a | b > c` on the whole pipeline, and bash on `b`."""
    node = statement.child_by_field_name("body")
    while node is not None and node.type in ("list", "pipeline", "negated_command"):
        node = node.named_children[-1] if node.named_children else None
    return node if node is not None and node.type == "command" else None


def _redirected(command: "Node") -> "Node | None":
    node = command
    while (parent := node.parent) and parent.type in ("list", "pipeline", "negated_command"):
        if parent.end_byte != node.end_byte:
            return None
        node = parent
    if parent and parent.type == "redirected_statement" and _last_command(parent) == command:
        return parent
    return None


def _redirections(nodes: Sequence["Node"]) -> tuple[tuple[str, ...], tuple[str, ...], list["Node"]]:
    """What is read, what is written, and arguments that stand after a redirection."""
    inputs: list[str] = []
    outputs: list[str] = []
    stray: list[Node] = []
    for node in nodes:
        within = node.children if node.type == "heredoc_redirect" else [node]
        stray += node.children_by_field_name("argument") if node.type == "heredoc_redirect" else ()
        for redirect in (each for each in within if each.type == "file_redirect"):
            targets = redirect.children_by_field_name("destination")
            writes = any(">" in child.type for child in redirect.children)
            (outputs if writes else inputs).extend(map(_word, targets[:1]))
            stray += targets[1:]
    return tuple(inputs), tuple(outputs), stray


def _hides_a_substitution(node: "Node") -> bool:
    """The grammar leaves some unparsed: backquotes in a here-document or a `${...}`, and nested ones."""
    if node.type == "heredoc_body" and node.parent:
        start = next((each for each in node.parent.children if each.type == "heredoc_start"), node)
        if re.search(r"""['"\\]""", _text(start)):
            return False
        parsed = sum(_text(each).count("$(") for each in node.children if each.type in _EXPANSIONS)
        return re.search(r"(?<!\\)`", _text(node)) is not None or _text(node).count("$(") > parsed
    if node.type == "command_substitution":
        return _text(node).startswith("`") and "\\`" in _text(node)
    return node.type in ("word", "regex") and _HIDDEN_SUBSTITUTION.search(_text(node)) is not None


def _expands(node: "Node") -> bool:
    return any(each.type in _EXPANSIONS for each in _walk(node))


def _word(node: "Node") -> str:
    text = _text(node)
    if node.type == "string":
        # shlex would keep the backslash before a dollar sign or a backquote.
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", text[1:-1])
    try:
        return "".join(shlex.split(text)) if "\\" in text or "'" in text or '"' in text else text
    except ValueError:
        return text


def _text(node: "Node", since: "Node | None" = None) -> str:
    skipped = since.start_byte - node.start_byte if since else 0
    return (node.text or b"")[skipped:].decode(errors="replace").strip()
