"""Decides whose request has the model. A lease covers one request, never a whole run."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from app.llm.model import Priority

T = TypeVar("T")


class Preempted(Exception):
    """More urgent work took the model, and this work is of a kind that is not resumed."""


@dataclass(order=True)
class _Ticket:
    priority: Priority
    arrival: int
    granted: asyncio.Event = field(default_factory=asyncio.Event, compare=False)
    preempted: asyncio.Event = field(default_factory=asyncio.Event, compare=False)


class Scheduler:
    def __init__(self, quiet_seconds: float) -> None:
        """Background work starts once nothing else has run for `quiet_seconds`, and then runs as a batch."""
        self._quiet_seconds = quiet_seconds
        self._arrivals = itertools.count()
        self._waiting: list[_Ticket] = []
        self._holder: _Ticket | None = None
        self._noise: asyncio.TimerHandle | None = None

    @property
    def busy(self) -> bool:
        """Whether anything that the user asked for has the model, or waits for it."""
        tickets = (self._holder, *self._waiting)
        return any(ticket and ticket.priority is not Priority.BACKGROUND for ticket in tickets)

    async def run(self, priority: Priority, work: Callable[[], Awaitable[T]]) -> T:
        """Run `work` alone on the model. If pre-empted it is cancelled, and later called anew."""
        arrival = next(self._arrivals)
        while True:
            try:
                return await self._attempt(_Ticket(priority, arrival), work)
            except Preempted:
                if priority is Priority.AHEAD:
                    raise

    async def _attempt(self, ticket: _Ticket, work: Callable[[], Awaitable[T]]) -> T:
        self._waiting.append(ticket)
        try:
            self._grant()
            await ticket.granted.wait()
            return await self._until_preempted(ticket, work)
        finally:
            self._release(ticket)

    async def _until_preempted(self, ticket: _Ticket, work: Callable[[], Awaitable[T]]) -> T:
        task = asyncio.ensure_future(work())
        preemption = asyncio.ensure_future(ticket.preempted.wait())
        try:
            await asyncio.wait((task, preemption), return_when=asyncio.FIRST_COMPLETED)
        finally:
            preemption.cancel()
            # The lease passes on only when the work has let go of the server.
            if task.cancel():
                await asyncio.gather(task, return_exceptions=True)
        if task.cancelled():
            raise Preempted
        return task.result()

    def _release(self, ticket: _Ticket) -> None:
        if self._holder is ticket:
            self._holder = None
            if ticket.priority is not Priority.BACKGROUND:
                self._start_quiet_period()
        else:
            self._waiting.remove(ticket)
        self._grant()

    def _start_quiet_period(self) -> None:
        def over() -> None:
            self._noise = None
            self._grant()

        if self._noise:
            self._noise.cancel()
        self._noise = asyncio.get_running_loop().call_later(self._quiet_seconds, over)

    def _grant(self) -> None:
        if not self._waiting:
            return
        first = min(self._waiting)
        if self._holder is not None:
            if first.priority < self._holder.priority:
                self._holder.preempted.set()
        elif first.priority is not Priority.BACKGROUND or self._noise is None:
            self._waiting.remove(first)
            self._holder = first
            first.granted.set()
