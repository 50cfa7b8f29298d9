"""Steers a model that was never trained on tools, by taking away the moves that cannot be right.

Left alone, such a model quotes lines that are not in the file, reads the same file over and over, bends the
test to the bug, and reports success that it never saw. Only the grammar and the sampling vary here, so the
prompt's prefix holds.
"""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.llm.images import TEXT_OF_IMAGE, answer_only, images_in
from app.llm.wire import Json, parsed_arguments
from app.protocol.messages import AssistantMessage, Message, ToolMessage, UserMessage

_CHANGES = ("edit", "write")
# Changes to try against a failing command before the model may give up.
_ATTEMPTS = 6
_RETRY_TEMPERATURE = 0.9
_MOST_QUOTABLE_LINES = 1500
# How a shell says that the command itself is wrong.
_MISTYPED = ("126", "127")
# When one of these fails, the project's code is not to blame.
_ERRAND = re.compile(r"Run (git|curl|wget|ls|cat|grep|rg|find|rm|mv|cp|mkdir|kill|pkill|which)\b[^;&]*$")
_SAID_TO_FAIL = re.compile(r"`(([\w.-]+)[^`\n]*)` (?:still )?(?:fails|is failing|crashes)")
_NAMES_WORK = re.compile(r"`|\w/\w|\w\.(?!(png|jpe?g|gif|webp|bmp|tiff?|avif)\b)[a-z]{1,4}\b", re.IGNORECASE)
_GREETING = re.compile(
    r"\W*(hi|hello|hey|thanks|thank you|good (morning|evening)|who (are you|am i))\b", re.I
)
_QUESTION = re.compile(
    r"\W*(who|what|why|how|where|when|which|is|are|does|tell me|explain|describe|summari[sz]e|show me)\b",
    re.I,
)
_WANTS_CHANGE = re.compile(
    r"\b(fix|add|change|write|create|make|implement|remove|delete|rename|refactor|update|edit|replace|correct)\b",
    re.I,
)
_GREETING_WORDS = 6
_TEST_FILE = re.compile(r"(^|[/_.-])(test|spec|check)s?([/_.-]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Moves:
    command: str | None = None
    """If set, running this is the only move."""
    withheld: frozenset[str] = frozenset()
    may_answer: bool = True
    may_call: bool = True
    files: dict[str, str] = field(default_factory=dict)
    """By path, the text that `edit` may quote from."""
    mending: bool = False
    """Something fails, so an edit is to be a few lines of code."""
    temperature: float | None = None


@dataclass(frozen=True)
class _Step:
    arguments: Json
    result: ToolMessage
    pointless: bool
    """It showed what had been seen already, or repeated the step before it."""


@dataclass
class _History:
    request: str = ""
    turn: list[_Step] = field(default_factory=list)
    """The steps since the request."""
    files: dict[str, str] = field(default_factory=dict)
    """As the conversation last showed them, the most recent last."""
    searched: bool = False
    pictured: bool = False
    """The request came with the text of an image."""

    @classmethod
    def of(cls, messages: Sequence[Message]) -> "_History":
        history = cls()
        arguments: dict[str, Json] = {}
        for message in messages:
            match message:
                case UserMessage():
                    history.request, history.turn = message.text, []
                    history.pictured = any(each.name == TEXT_OF_IMAGE for each in message.attachments)
                    history.searched |= any(each.name == "tools" for each in message.attachments)
                    history.files |= {
                        each.name: each.text for each in message.attachments if each.kind == "file"
                    }
                case AssistantMessage():
                    arguments = {call.id: parsed_arguments(call) or {} for call in message.calls}
                case ToolMessage():
                    history._add(arguments.get(message.call_id, {}), message)
        while (
            len(history.files) > 1
            and sum(text.count("\n") for text in history.files.values()) > _MOST_QUOTABLE_LINES
        ):
            del history.files[next(iter(history.files))]
        return history

    def _add(self, arguments: Json, result: ToolMessage) -> None:
        pointless = bool(self.turn) and self.turn[-1].arguments == arguments
        self.searched |= result.name == "search_tools"
        if result.ok and isinstance(path := arguments.get("path"), str):
            before = self.files.pop(path, "")
            old, new = (str(arguments.get(name, "")) for name in ("old_text", "new_text"))
            whole = {"read": result.text, "write": str(arguments.get("content", ""))}
            self.files[path] = whole.get(result.name, before.replace(old, new, 1))
            pointless |= result.name == "read" and before.strip() == result.text.strip()
        self.turn.append(_Step(arguments, result, pointless))


def _check_failed(result: ToolMessage) -> bool:
    statuses = re.findall(r"^Exit status (\d+)", result.text, re.MULTILINE) if result.name == "bash" else []
    no_check = _ERRAND.match(result.display.title) or "The sandbox " in result.text
    return not (result.ok or no_check) and bool(statuses) and statuses[-1] not in _MISTYPED


def nudge(result: ToolMessage) -> str:
    """Follows a result in the prompt. A small model heeds the last line more than any other."""
    return "\n\nFind the faulty line and correct it with edit." if _check_failed(result) else ""


def moves(messages: Sequence[Message]) -> Moves:
    if answer_only(messages):
        return Moves(may_call=False)
    history = _History.of(messages)
    turn = history.turn
    complaint = _SAID_TO_FAIL.search(history.request)
    if not turn and complaint and shutil.which(complaint[2]):
        return Moves(command=complaint[1])
    # Asked what a picture shows, it goes looking for it with one tool after another.
    if not turn and (images_in(messages) or history.pictured) and not _NAMES_WORK.search(history.request):
        return Moves(may_call=False)
    if not _WANTS_CHANGE.search(request := history.request):
        if (
            _GREETING.match(request)
            and len(request.split()) <= _GREETING_WORDS
            and not _NAMES_WORK.search(request)
        ):
            return Moves(may_call=False)
        # Asked what a file does, it would write its answer over the file.
        if _QUESTION.match(request):
            idle = {step.result.name for step in turn if step.pointless}
            return Moves(
                withheld=frozenset(
                    {*_CHANGES, *idle, "search_tools", *(() if history.searched else ("call_tool",))}
                )
            )
    command = next((step for step in reversed(turn) if step.result.name == "bash"), None)
    failing = command is not None and _check_failed(command.result)
    changes = [step for step in turn if step.result.name in _CHANGES]
    if command and failing and turn[-1] in changes and turn[-1].result.ok:
        return Moves(command=str(command.arguments.get("command")))

    unsolved = failing or bool(changes and not changes[-1].result.ok)
    mending = unsolved and len(changes) < _ATTEMPTS
    wasted = {step.result.name for step in turn if step.pointless} - {"edit"}
    files = {path: text for path, text in history.files.items() if text.strip()}
    if mending:
        code = {path: text for path, text in files.items() if not _TEST_FILE.search(path)}
        files = code or (files if "read" in wasted else {})
    withheld = {
        "edit": not files,
        # Asked for a whole file, it copies the fault along with the rest.
        "write": mending or (bool(turn) and turn[-1].result.name == "read" and turn[-1].result.ok),
        "bash": mending and failing,
        "search_tools": mending,
        "call_tool": mending or not history.searched,
    }
    return Moves(
        withheld=frozenset(name for name, is_withheld in withheld.items() if is_withheld) | wasted,
        # The user may only have wanted the command run. Once mending has begun, it is seen through.
        may_answer=not (mending and files and (changes or complaint)),
        files=files,
        mending=mending,
        temperature=_RETRY_TEMPERATURE if changes and unsolved else None,
    )
