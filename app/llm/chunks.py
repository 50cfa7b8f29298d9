"""One event of a streamed reply. Servers differ in small ways, which are evened out here."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, model_validator

from app.protocol.events import PrefillProgress
from app.protocol.record import Record


def _as_text(value: object) -> object:
    if isinstance(value, list):
        value = "".join(str(part.get("text", "")) if isinstance(part, dict) else str(part) for part in value)
    elif isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    # Half of a surrogate pair could be neither shown nor stored.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


_Text = Annotated[str, BeforeValidator(_as_text)]


class _Part(Record):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return (
            {key: value for key, value in data.items() if value is not None}
            if isinstance(data, dict)
            else data
        )


class Function(_Part):
    name: _Text = ""
    arguments: _Text = ""


class CallFragment(_Part):
    index: int | None = None
    id: _Text = ""
    function: Function = Function()


class _Delta(_Part):
    content: _Text = ""
    reasoning_content: _Text = ""
    reasoning: _Text = ""
    tool_calls: tuple[CallFragment, ...] = ()


class Choice(_Part):
    delta: _Delta = _Delta()
    finish_reason: str = ""


class _Details(_Part):
    cached_tokens: int = 0


class Counts(_Part):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: _Details = _Details()


class Timings(_Part):
    """llama-server's."""

    cache_n: int = 0
    prompt_n: int = 0
    prompt_ms: float = 0
    predicted_per_second: float = 0


class _Progress(_Part):
    total: int
    cache: int
    processed: int


class Chunk(_Part):
    choices: tuple[Choice, ...] = ()
    content: _Text = ""
    """The text, on llama-server's own routes."""
    usage: Counts | None = None
    timings: Timings | None = None
    prompt_progress: _Progress | None = None
    done: bool = False
    """Stands for the stream's closing `[DONE]`."""

    def progress(self) -> PrefillProgress | None:
        told = self.prompt_progress
        return (
            PrefillProgress(total=told.total, cached=told.cache, processed=told.processed) if told else None
        )
