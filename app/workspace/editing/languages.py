"""A file's language, and how a comment is written in it."""

from pathlib import PurePath
from typing import NamedTuple

# By the first of Pygments' names for the language.
_COMMENTS = {
    (
        "#",
        "",
    ): """python cython bash fish tcsh powershell ruby perl splus julia elixir nimrod crystal make cmake docker
        toml yaml nginx properties terraform nixos graphql coffeescript tcl awk meson gdscript text""",
    (
        "//",
        "",
    ): """c cpp csharp java javascript jsx typescript tsx go rust swift kotlin scala dart php groovy zig d
        objective-c objective-c++ cuda glsl hlsl wgsl protobuf solidity scss less json json5 fsharp verilog
        systemverilog""",
    ("--", ""): "sql tsql lua luau haskell elm ada vhdl",
    (";", ""): "ini clojure common-lisp emacs-lisp scheme racket nasm llvm",
    ("%", ""): "tex erlang matlab prolog",
    ("!", ""): "fortran",
    ('"', ""): "vim",
    ("REM", ""): "batch",
    ("..", ""): "restructuredtext",
    ("/*", "*/"): "css",
    ("(*", "*)"): "ocaml",
    ("<!--", "-->"): "html xml xslt vue markdown",
}
_ALWAYS_TABS = ("make", "go")


class Language(NamedTuple):
    name: str = "Plain Text"
    key: str = "text"
    """What Pygments calls it."""

    @property
    def comment(self) -> tuple[str, str] | None:
        """What opens and what closes a comment on one line."""
        return next((marks for marks, keys in _COMMENTS.items() if self.key in keys.split()), None)

    @property
    def wants_tabs(self) -> bool:
        return self.key in _ALWAYS_TABS


def language_of(path: PurePath, first_line: str = "") -> Language:
    """By the name, or else by a `#!` line. The first call is slow."""
    from pygments.lexers import find_lexer_class_for_filename

    lexer = find_lexer_class_for_filename(path.name)
    if lexer is None and first_line.startswith("#!"):
        programs = {"python": "py", "node": "js", "ruby": "rb", "perl": "pm", "sh": "sh"}
        suffix = next((suffix for program, suffix in programs.items() if program in first_line), "")
        lexer = find_lexer_class_for_filename(f"script.{suffix}")
    if lexer is None or not lexer.aliases or lexer.aliases[0] == "text":
        return Language()
    return Language(lexer.name, lexer.aliases[0])
