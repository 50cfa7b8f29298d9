"""The set-up interview, page by page, in a terminal."""

import asyncio
import os
from contextlib import suppress
from functools import partial

from app.cli.asking import Asker, GoBack, say
from app.cli.screen import StreamScreen
from app.core.application import Maxwell
from app.core.keys import SMART_VARIABLE
from app.core.models import listed_name, own_file
from app.core.profile.notes import profile_problems
from app.core.setup.answers import Answers
from app.core.setup.bookmark import Bookmark
from app.core.setup.brain import Brain, brain_of
from app.core.setup.interview import BRAIN, HELLO, PAGES, QUESTIONS, SUMMARY, WELCOME, Page
from app.core.setup.offers import Offer, Offers, found_offers, own_offers
from app.core.setup.servers import WhichModel
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.runtime.discovery import Surroundings


class Interview:
    def __init__(
        self, maxwell: Maxwell, bookmark: Bookmark, brain: Brain, surroundings: Surroundings
    ) -> None:
        self._maxwell, self._bookmark, self._brain = maxwell, bookmark, brain
        self._surroundings = surroundings
        self._answers = Answers(maxwell)
        self._ask = Asker(self._progress)

    async def run(self, choose_brain: bool) -> None:
        """Returns once there is a model to use. Each answer is saved as it is given."""
        choose_brain &= not os.environ.get("MAXWELL_BASE_URL")
        pages = [page for page in PAGES if page is not HELLO and (choose_brain or page is not BRAIN)]
        if self._bookmark.at.fetching:
            await self._brain.fetch(self._bookmark.at.fetching)
        for problem in await in_thread(partial(profile_problems, self._maxwell.folders.home)):
            say(problem)
        place = 0
        # Ctrl+D skips the questions that are left.
        with suppress(EOFError):
            while place < len(pages):
                try:
                    place = place + 1 if await self._show(pages[place]) else len(pages)
                except GoBack:
                    place = max(place - 1, 0)
        try:
            await self._await_brain()
        except (EOFError, GoBack):
            raise MaxwellError("Max has no new model yet.", "Run `maxwell setup` again to go on.") from None

    async def _show(self, page: Page) -> bool:
        """False if the user wants no more questions."""
        say(f"\n{page.title}\n{page.about}".rstrip())
        await self._answers.load()
        if page is WELCOME:
            return await self._welcome()
        if page is BRAIN:
            await self._choose_brain()
        elif page is SUMMARY:
            await self._summarise()
        for question in page.questions:
            while True:
                try:
                    answer = await self._ask.answer(question, self._answers.current[question.key])
                    await self._answers.save({question.key: answer})
                    break
                except MaxwellError as error:
                    say(str(error))
        return True

    async def _welcome(self) -> bool:
        say("Enter keeps an answer, < goes back, and Ctrl+D skips the rest.\n")
        if not (self._brain.download or brain_of(self._maxwell.settings)):
            offers = await self._own_offers()
            if offer := offers.default:
                say(f"This machine: {offers.machine}\nModel: {_described(offer)}")
                if await self._ask.agrees(
                    f"{offers.engine} Get it now? You can choose another later.".strip(), True
                ):
                    await self._brain.fetch(offer.model)
        return await self._ask.agrees("Answer the questions? No takes the defaults.", True)

    async def _summarise(self) -> None:
        for question in QUESTIONS:
            say(f"  {question.label}: {question.told(self._answers.current[question.key]) or '-'}")
        download = self._brain.download
        say(f"  Brain: {download.name if download else brain_of(self._maxwell.settings) or '-'}")
        await self._ask.line("Enter finishes, and < goes back: ")

    async def _own_offers(self) -> Offers:
        return await own_offers(self._maxwell.folders, self._maxwell.settings)

    async def _choose_brain(self, failed: str = "") -> None:
        own, found = await asyncio.gather(
            self._own_offers(), found_offers(self._surroundings, self._maxwell.settings)
        )
        offers, download = own.with_more(found), self._brain.download
        numbered = {str(number): offer for number, offer in enumerate(offers.choices, 1)}
        say(f"This machine: {offers.machine} {offers.engine}".strip())
        for number, offer in numbered.items():
            say(f"{number:>4}. {_described(offer)}")
        if failed:
            others = "".join(f" Or take {offer.title}." for offer in offers.instead_of(failed))
            say(f"Enter tries {failed} again.{others}")
        default = download.name if download else offers.default.title if offers.default else ""
        question = f"Which model? A number, a name, a GGUF file or a server's address [{default}]: "
        while True:
            typed = await self._ask.line(question)
            try:
                if chosen := numbered.get(typed) or (None if typed or download else offers.default):
                    return await self._take(chosen)
                if typed.lower().startswith(("http://", "https://")) and "huggingface.co/" not in typed:
                    return await self._use_server(typed)
                if typed or default:
                    return await self._take_named(typed or default)
            except MaxwellError as error:
                say(str(error))

    async def _take(self, offer: Offer) -> None:
        if not offer.address:
            await self._brain.fetch(offer.model)
        elif offer.in_use:
            await self._brain.drop()
        else:
            say("Trying it…")
            await self._brain.use_server(offer.address, offer.model, "")

    async def _take_named(self, name: str) -> None:
        folders = self._maxwell.folders
        await self._brain.fetch(
            await in_thread(lambda: own_file(folders, name) or listed_name(folders, name))
        )

    async def _use_server(self, address: str) -> None:
        key = await self._ask.line("Its key, if it needs one: ", secret=True)
        try:
            caveat = await self._brain.use_server(address, "", key)
        except WhichModel as question:
            say(str(question))
            caveat = await self._brain.use_server(address, await self._ask.line("Model: "), key)
        if await self._maxwell.keys.whereabouts(address) == "memory":
            caveat += f" After set-up, give it in {SMART_VARIABLE}."
        say(f"It works: {brain_of(self._maxwell.settings)} replied. {caveat}".strip())

    async def _await_brain(self) -> None:
        while (download := self._brain.download) or not brain_of(self._maxwell.settings):
            if download and download.state == "running":
                await self._watch_download()
                continue
            if download:
                say(f"\nCould not get {download.name}. {download.detail}")
            await self._choose_brain(download.name if download else "")

    async def _watch_download(self) -> None:
        changed = asyncio.Event()
        self._brain.listeners.append(changed.set)
        try:
            with StreamScreen() as screen:
                while (download := self._brain.download) and download.state == "running":
                    screen.activity(
                        download.detail, min(1, download.done / download.total) if download.total else None
                    )
                    await changed.wait()
                    changed.clear()
        finally:
            self._brain.listeners.remove(changed.set)

    def _progress(self) -> str:
        if (download := self._brain.download) is None:
            return ""
        if download.state != "running":
            return f"The download has {download.state}"
        return download.detail[:40] + (f" {download.done / download.total:.0%}" if download.total else "")


def _described(offer: Offer) -> str:
    marks = {"in use": offer.in_use, "recommended": offer.recommended}
    name = ", ".join([offer.title, *(mark for mark, holds in marks.items() if holds)])
    return f"{name}: {offer.cost}.\n      {offer.about}. {offer.fit.summary if offer.fit else ''}".rstrip()
