"""What passes between processes. A connection carries the key, one call, then updates until its outcome."""

import asyncio
from functools import cache
from typing import Literal

from pydantic import TypeAdapter

from app.llm.model import Delta, Infill, ModelInfo, Reply, Request
from app.protocol.events import EngineStatus, Notice
from app.protocol.record import Record

LINE_LIMIT = 64 * 1024 * 1024
# The owner sends an empty line this often, so a guest can tell a slow model from a suspended process.
HEARTBEAT_SECONDS = 2


class Address(Record):
    """Kept in a file that only the user can read."""

    port: int
    key: str


class Call(Record):
    method: Literal["describe", "count", "reply", "prefill", "infill", "forget"]
    request: Request | None = None
    gap: Infill | None = None
    cache_key: str = ""


class Outcome(Record):
    type: Literal["outcome"] = "outcome"
    info: ModelInfo | None = None
    count: int = 0
    reply: Reply | None = None
    infill: str | None = None


class Failure(Record):
    type: Literal["failure"] = "failure"
    cause: str
    remedy: str = ""
    overflow: bool = False
    context_size: int | None = None


Update = Delta | EngineStatus | Notice | Outcome | Failure


@cache
def _updates() -> TypeAdapter[Update]:
    return TypeAdapter(Update)


def read_update(line: bytes) -> Update:
    return _updates().validate_json(line)


def send(writer: asyncio.StreamWriter, record: Record) -> None:
    if not writer.is_closing():
        writer.write(record.model_dump_json().encode() + b"\n")
