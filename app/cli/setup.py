"""`maxwell setup`: choose a model, fetch what it needs, and hear it speak."""

from prompt_toolkit import PromptSession

from app.cli import DONE
from app.cli.models import fetch, show_models
from app.cli.screen import printable
from app.cli.watching import narrating
from app.core.application import open_maxwell
from app.core.checkup import GREETING, describe_machine
from app.core.models import rated_models
from app.core.tiers import smart_endpoint
from app.host.folders import Folders
from app.host.hardware import detect_machine
from app.host.settings import Settings, SettingsFile


async def run_setup(name: str, ask: bool) -> int:
    folders = Folders.from_environment()
    file = SettingsFile(folders.settings)
    settings = file.load()
    endpoint = smart_endpoint(settings).base_url
    if name or not endpoint:
        name = name or (await _choose(folders, settings) if ask else settings.model)
        name = (await fetch(folders, settings, name)).name
        file.change(model=name)
    if name and endpoint:
        print(f"{printable(name)} is ready, but Maxwell uses the endpoint for as long as one is set.")
        return DONE
    await _greet(folders, name)
    return DONE


async def _choose(folders: Folders, settings: Settings) -> str:
    machine = detect_machine()
    rows = rated_models(folders, settings, machine)
    print(f"This machine: {describe_machine(machine)}\n")
    show_models(rows, settings.model)
    default = settings.model or next((row.name for row in rows if row.recommended), "")
    question = (
        f"\nWhich model? A name, owner/repo or a GGUF file; Enter takes {default or 'the best that fits'}: "
    )
    try:
        typed: str = await PromptSession().prompt_async(question, handle_sigint=False)
    except EOFError:
        typed = ""
    return typed.strip() or settings.model


async def _greet(folders: Folders, wanted: str) -> None:
    async with open_maxwell(folders, attended=False, background_jobs=False) as maxwell:
        async with narrating(maxwell.events):
            info = await maxwell.tiers.smart.describe()
            if wanted not in ("", info.name):
                print(
                    f"{printable(wanted)} is ready. Close the Maxwell that has {info.name} loaded to switch."
                )
                return
            reply = await maxwell.tiers.smart.reply(GREETING, lambda _: None)
        print(printable(f"Max: {reply.message.text.strip()}"))
        print(printable(f"{info.name} is ready, at {reply.tokens_per_second:.0f} tokens a second."))
