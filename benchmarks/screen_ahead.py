"""How much sooner a question about the screen is answered for the work that is done while the user types.

    python benchmarks/screen_ahead.py [--model NAME ...] [--faults N]

The screen is a drawn 1920x1080 desktop with a traceback. The model is loaded and the fixed prefix has its
snapshot in both cases, and time runs from Enter to the answer's first word. Leave the machine idle meanwhile.
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rich.console import Console
from rich.table import Table

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from app.core.agents import SessionOptions
from app.core.application import Maxwell, open_maxwell
from app.core.screen import ScreenQuestion
from app.host.folders import Folders
from app.protocol.events import RunFinished, TextDelta
from tests.support.desktops import FAULTS, desktop

MODELS = ("smolvlm-256m", "smollm2-1.7b")
QUESTION = "What is the error on my screen?"
TYPING_SECONDS = 10
OPTIONS = SessionOptions(max_tokens=60)


@dataclass(frozen=True)
class Result:
    model: str
    ahead: float
    """Seconds to the first token after typing."""
    cold: float
    """The same with nothing done ahead."""
    named: int
    """Answers that name the error."""
    asked: int

    @property
    def speedup(self) -> float:
        return self.cold / self.ahead


async def answer(maxwell: Maxwell, fault: str, typing: float) -> tuple[float, bool]:
    """Seconds from Enter to the first token, and whether the answer names the error."""
    question, screen = ScreenQuestion(maxwell, None, OPTIONS), desktop(FAULTS[fault])
    question.look(screen)
    for length in range(1, len(QUESTION) + 1) if typing else ():
        await asyncio.sleep(typing / len(QUESTION))
        question.draft(QUESTION[:length])
    with maxwell.events.subscribe() as events:
        entered, run = time.monotonic(), asyncio.create_task(question.ask(QUESTION))
        async for event in events:
            if isinstance(event, TextDelta | RunFinished):
                break
        seconds = time.monotonic() - entered
    finished = await run
    await question.close()
    await maxwell.delete_conversation(question.session.conversation)
    if finished is None or finished.status != "done":
        raise SystemExit(f"The question got no answer: {finished}")
    read = finished.usage.prompt_tokens - finished.usage.cached_tokens
    print(
        f"{fault}, {typing:g} s ahead: {seconds:.2f} s, {read} tokens read: {finished.text!r}",
        file=sys.stderr,
    )
    return seconds, fault.lower() in finished.text.lower().replace(" ", "")


async def measure_model(model: str, faults: int) -> Result:
    with tempfile.TemporaryDirectory() as home:
        folders = replace(Folders.from_environment(), home=Path(home))
        folders.settings.write_text(f"model = {json.dumps(model)}\n")
        async with open_maxwell(folders, attended=False, background_jobs=False) as maxwell:
            greeting = ScreenQuestion(maxwell, None, SessionOptions(max_tokens=4))
            await greeting.ask("Hello.")
            await maxwell.delete_conversation(greeting.session.conversation)
            first, *others = list(FAULTS)[:faults]
            runs = [await answer(maxwell, first, TYPING_SECONDS), await answer(maxwell, first, 0)]
            runs += [await answer(maxwell, fault, 0) for fault in others]
    return Result(model, runs[0][0], runs[1][0], sum(named for _, named in runs), len(runs))


def measure(models: Sequence[str] = MODELS, faults: int = 1) -> list[Result]:
    """The first traceback is timed both ways. Further `faults` only try the answers. Blocks."""
    return [asyncio.run(measure_model(model, faults)) for model in models]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", nargs="+", default=MODELS)
    parser.add_argument("--faults", type=int, choices=range(1, len(FAULTS) + 1), default=len(FAULTS))
    arguments = parser.parse_args()
    results = measure(arguments.model, arguments.faults)
    table = Table("Model", "After typing", "Nothing ahead", "Times sooner", "Names the error")
    for each in results:
        figures = (f"{each.ahead:.2f} s", f"{each.cold:.2f} s", f"{each.speedup:.1f}")
        table.add_row(each.model, *figures, f"{each.named} of {each.asked}")
    Console().print(table)
    last = {each.model: {**vars(each), "speedup": round(each.speedup, 2)} for each in results}
    print(
        json.dumps({"screen_ahead_speedup": round(min(each.speedup for each in results), 2), "models": last})
    )


if __name__ == "__main__":
    main()
