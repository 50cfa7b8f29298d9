"""The conversations that must hear of it when the user takes Max's changes back."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from app.agent.transcript import Transcript
from app.core.agents import AgentBuilder
from app.host.locks import ProcessLock
from app.host.threads import in_thread
from app.protocol.bus import Emitter, EventBus
from app.protocol.errors import MaxwellError
from app.protocol.messages import ToolMessage, UserMessage
from app.store.log import ConversationRef


def readable(text: str) -> str:
    """A file's name need not be valid text."""
    return os.fsencode(text).decode(errors="replace")


class Audience:
    def __init__(self, agents: AgentBuilder, events: EventBus, workspace: Path) -> None:
        self._agents = agents
        self._events = events
        self._workspace = workspace

    @asynccontextmanager
    async def held(self, conversations: Collection[str]) -> AsyncIterator[Callable[[str], Awaitable[None]]]:
        """None of them can run meanwhile. Gives what adds a note to each, after all that the model has read."""
        stored = {info.id for info in await self._agents.log.conversations(self._workspace)}
        listeners = stored.intersection(conversations)

        async def tell(note: str) -> None:
            for conversation in listeners:
                await self._tell(conversation, note)

        with ExitStack() as locks:
            for conversation in listeners:
                lock = ProcessLock(self._agents.folders.conversation_lock(conversation))
                if not await in_thread(lock.take):
                    raise MaxwellError(
                        "Max is still working on that turn.", "Wait for him, or stop him first."
                    )
                locks.callback(lock.release)
            yield tell

    async def _tell(self, conversation: str, note: str) -> None:
        transcript = Transcript(self._agents.log, ConversationRef(conversation, self._workspace))
        await transcript.load()
        # A kill may have left calls without results, and no user entry may come between the two.
        results = (
            ToolMessage(call_id=call.id, name=call.name, ok=False, text="Interrupted.")
            for call in transcript.context.unanswered_calls()
        )
        message = UserMessage(text=readable(note), automatic=True)
        await transcript.append(Emitter(self._events, conversation), *results, message)
