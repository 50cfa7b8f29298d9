"""Asks set-up's questions at a terminal, and shows a download's progress beside the cursor."""

from collections.abc import Callable, Sequence

from prompt_toolkit import PromptSession

from app.cli.screen import printable
from app.core.setup.interview import OFF, ON, Question


class GoBack(Exception):
    """The user typed `<`."""


def say(text: str) -> None:
    print(printable(text), flush=True)


class Asker:
    """Ctrl+D raises `EOFError`."""

    def __init__(self, aside: Callable[[], str]) -> None:
        self._aside = aside

    async def line(self, prompt: str, default: str = "", *, secret: bool = False) -> str:
        session = PromptSession[str](rprompt=lambda: printable(self._aside()), refresh_interval=0.5)
        typed = await session.prompt_async(
            printable(prompt), default=default, is_password=secret, handle_sigint=False
        )
        if typed.strip() == "<" or (default and typed == f"{default}<"):
            raise GoBack
        return typed.strip()

    async def agrees(self, question: str, default: bool) -> bool:
        while True:
            typed = (await self.line(f"{question} [{'Y/n' if default else 'y/N'}] ")).lower()
            if typed in ("", "y", "yes", "n", "no"):
                return typed.startswith("y") if typed else default

    async def one_of(self, question: str, options: Sequence[str], default: int) -> int:
        for number, option in enumerate(options, 1):
            say(f"  {number}. {option}")
        numbers = [str(number + 1) for number in range(len(options))]
        while (typed := await self.line(f"{question} [{default + 1}]: ")) not in ("", *numbers):
            say(f"Type a number from 1 to {len(options)}.")
        return numbers.index(typed) if typed else default

    async def answer(self, question: Question, current: str) -> str:
        """Enter alone keeps `current`."""
        if question.kind == "choice":
            options = question.options_with(current)
            default = [option.value for option in options].index(current)
            texts = [f"{option.title}: {option.about}" for option in options]
            return options[await self.one_of(question.label, texts, default)].value
        if question.kind == "switch":
            return ON if await self.agrees(f"{question.label}?", current == ON) else OFF
        if question.kind == "lines":
            say(f"{question.label}, one a line. An empty line ends the list.")
            lines = [await self.line("- ", line) for line in current.splitlines()]
            while line := await self.line("- "):
                lines.append(line)
            return "\n".join(lines)
        return await self.line(f"{question.label}: ", current)
