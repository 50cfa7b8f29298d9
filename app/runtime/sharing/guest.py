"""The guest's end of the channel: another process's model, as if it were here."""

import asyncio

from app.llm.model import ContextOverflow, Infill, Listener, ModelInfo, Reply, Request
from app.protocol.errors import MaxwellError
from app.protocol.events import EngineStatus, Notice
from app.runtime.sharing.channel import LINE_LIMIT, Address, Call, Failure, Outcome, read_update, send
from app.runtime.status import StatusBoard

SILENCE_SECONDS = 10


class OwnerGone(Exception):
    """The process that had the model is ending, or has ended."""


class Guest:
    def __init__(self, address: Address, board: StatusBoard) -> None:
        self._address = address
        self._board = board

    async def describe(self) -> ModelInfo:
        info = (await self._call(Call(method="describe"))).info
        assert info is not None
        self._board.show(EngineStatus(state="ready", model=info.name, detail="Shared by another Maxwell."))
        return info

    async def count(self, request: Request) -> int:
        return (await self._call(Call(method="count", request=request))).count

    async def reply(self, request: Request, listen: Listener) -> Reply:
        reply = (await self._call(Call(method="reply", request=request), listen)).reply
        assert reply is not None
        return reply

    async def prefill(self, request: Request) -> None:
        await self._call(Call(method="prefill", request=request))

    async def infill(self, gap: Infill) -> str | None:
        return (await self._call(Call(method="infill", gap=gap))).infill

    async def forget(self, cache_key: str) -> None:
        await self._call(Call(method="forget", cache_key=cache_key))

    async def _call(self, call: Call, listen: Listener = lambda _: None) -> Outcome:
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self._address.port, limit=LINE_LIMIT)
            try:
                writer.write(self._address.key.encode())
                send(writer, call)
                return await self._outcome(reader, listen)
            finally:
                writer.close()
        except TimeoutError:
            raise MaxwellError(
                "Another Maxwell has the model and does not answer.",
                "If it is suspended, resume it or end it.",
            ) from None
        except (OSError, EOFError) as error:
            raise OwnerGone from error

    async def _outcome(self, reader: asyncio.StreamReader, listen: Listener) -> Outcome:
        while True:
            async with asyncio.timeout(SILENCE_SECONDS):
                line = await reader.readuntil()
            if not line.strip():
                continue
            match update := read_update(line):
                case Outcome():
                    return update
                case Failure(overflow=True):
                    raise ContextOverflow(update.context_size)
                case Failure():
                    raise MaxwellError(update.cause, update.remedy)
                case EngineStatus():
                    self._board.show(update)
                case Notice():
                    self._board.notice(update.text)
                case _:
                    listen(update)
