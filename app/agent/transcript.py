"""One conversation's entries, in memory and in the log."""

from collections.abc import Sequence
from typing import Protocol

from app.agent.context import Context
from app.host.threads import uninterrupted
from app.protocol.bus import Emitter
from app.protocol.events import AssistantMessageAdded, Compacted, ToolFinished, UserMessageAdded
from app.protocol.messages import AssistantMessage, Entry, Summary, ToolMessage, UserMessage
from app.store.log import ConversationRef


class Log(Protocol):
    async def path(self, conversation: str, /) -> list[Entry]: ...

    async def append(self, conversation: ConversationRef, entries: Sequence[Entry], /) -> None: ...


class UnsavedLog:
    """For a side conversation that may be thrown away."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = list(entries)

    async def path(self, conversation: str) -> list[Entry]:
        return list(self._entries)

    async def append(self, conversation: ConversationRef, entries: Sequence[Entry]) -> None:
        self._entries += entries


class Transcript:
    def __init__(self, log: Log, conversation: ConversationRef) -> None:
        self._log = log
        self.conversation = conversation
        self.entries: list[Entry] = []
        self._context: Context | None = None

    @property
    def context(self) -> Context:
        self._context = self._context or Context.of(self.entries)
        return self._context

    async def load(self) -> None:
        """Also picks up what another process has added."""
        self.entries, self._context = await self._log.path(self.conversation.id), None

    async def append(self, emit: Emitter, *entries: Entry) -> None:
        """Commit, and only then announce. A stop cannot come between the two."""

        async def commit() -> None:
            await self._store(entries)
            for entry in entries:
                _announce(entry, emit)

        await uninterrupted(commit())

    async def adopt(self, entries: Sequence[Entry]) -> None:
        """Commit what a side conversation has announced already."""
        await uninterrupted(self._store(entries))

    async def branch(self) -> "Transcript":
        """Goes on from here, on the same cache, and stores nothing."""
        branch = Transcript(UnsavedLog(self.entries), self.conversation)
        await branch.load()
        return branch

    async def _store(self, entries: Sequence[Entry]) -> None:
        await self._log.append(self.conversation, entries)
        self.entries += entries
        self._context = None


def _announce(entry: Entry, emit: Emitter) -> None:
    match entry:
        case UserMessage():
            emit(UserMessageAdded(message=entry))
        case AssistantMessage():
            emit(AssistantMessageAdded(message=entry))
        case ToolMessage():
            emit(ToolFinished(call=entry.call_id, name=entry.name, ok=entry.ok, display=entry.display))
        case Summary():
            emit(Compacted(summary=entry.text))
