"""read, write, edit and replace_definition."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from app.agent.artifacts import Artifacts
from app.agent.tool import CallContext, Effects, ToolResult
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.protocol.messages import ToolMessage
from app.tools.changing import Change
from app.tools.pages import UNSEEN, page, with_page
from app.tools.seen import FileTool, PathArguments
from app.workspace.edits.changes import Changed, edit, replace_definition, rewrite
from app.workspace.text_files import as_shown
from app.workspace.workspace import Workspace

_LISTED_NAMES = 200
_LONG_LINES = 40
_LONG_CHARACTERS = 3000


class ReadArguments(PathArguments):
    offset: Annotated[int, Field(ge=0, description="first line")] = 1
    limit: Annotated[int, Field(ge=0)] = 0


class Read(FileTool[ReadArguments]):
    name = "read"
    description = "Read a file or list a folder."
    arguments = ReadArguments

    def __init__(self, workspace: Workspace, artifacts: Artifacts) -> None:
        self._workspace = workspace
        self._artifacts = artifacts

    def title(self, args: ReadArguments) -> str:
        return f"Read {args.path}" + (f" from line {args.offset}" if args.offset > 1 else "")

    def effects(self, args: ReadArguments) -> Effects:
        return Effects() if self._artifacts.locate(args.path) else Effects(reads=(self._path(args),))

    def known_after(self, args: ReadArguments, result: ToolMessage, known: str | None) -> str:
        # The display holds the page alone; the text may have a warning or the user's remark after it.
        return with_page(known, result.display.body, max(args.offset, 1))

    async def run(self, args: ReadArguments, context: CallContext) -> ToolResult:
        return ToolResult(await in_thread(lambda: self._read(args, context.room)))

    def _path(self, args: ReadArguments) -> Path:
        return self._artifacts.locate(args.path) or self._workspace.resolve(args.path)

    def _read(self, args: ReadArguments, room: int) -> str:
        path = self._path(args)
        if path.is_dir():
            text = "\n".join(self._workspace.listing(path, _LISTED_NAMES))
        else:
            text = as_shown(self._workspace.read(path))
        return page(text, max(args.offset, 1), args.limit, room)


class WriteArguments(PathArguments):
    content: str


class Write(Change[WriteArguments]):
    name = "write"
    description = "Create a file, or replace all of it."
    arguments = WriteArguments

    def known_after(self, args: WriteArguments, result: ToolMessage, known: str | None) -> str:
        return as_shown(args.content.encode())

    def _created(self, args: WriteArguments) -> bytes:
        if args.path.endswith("/"):
            raise MaxwellError(f"{args.path} names a folder.", "Write a file in it, and the folder is made.")
        return args.content.encode()

    def _changed(self, args: WriteArguments, path: Path, old: bytes) -> Changed:
        return rewrite(path, old, args.content)

    def _check_seen(self, args: WriteArguments, path: Path, text: str) -> None:
        lines = len(text.removesuffix("\n").split("\n"))
        if lines <= _LONG_LINES and len(text) <= _LONG_CHARACTERS:
            return
        known = self._seen.in_context(path)
        if (known is None or UNSEEN in known) and not self._seen.printed(text):
            raise MaxwellError(
                f"Not saved: you have not read all of {args.path} ({lines} lines), and write would replace it.",
                "Use edit for the lines that change, or read all of it first.",
            )


class EditArguments(PathArguments):
    old_text: str
    new_text: str


class Edit(Change[EditArguments]):
    name = "edit"
    description = "Replace old_text, which must occur once in the file, with new_text."
    arguments = EditArguments

    def _changed(self, args: EditArguments, path: Path, old: bytes) -> Changed:
        return edit(path, old, args.old_text, args.new_text)


class DefinitionArguments(PathArguments):
    name: Annotated[str, Field(min_length=1, max_length=500)]
    new_text: str


class ReplaceDefinition(Change[DefinitionArguments]):
    name = "replace_definition"
    description = "Rewrite a whole function, method or class, given by name (or Class.method), as new_text."
    arguments = DefinitionArguments

    def title(self, args: DefinitionArguments) -> str:
        return f"Replace {args.name} in {args.path}"

    def _changed(self, args: DefinitionArguments, path: Path, old: bytes) -> Changed:
        return replace_definition(path, old, args.name, args.new_text)
