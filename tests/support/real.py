"""Aids for tests that run the real engine."""

from contextlib import asynccontextmanager

from app.core.agents import SessionOptions
from app.core.application import open_maxwell
from app.llm.model import Request
from app.protocol.messages import Setup, UserMessage
from app.runtime.process import EngineFiles, EngineProcess
from tests.support.driving import Seen

BRIEF = SessionOptions(approve="ask", max_tokens=12)

# Written for these tests: the least that makes llama-server treat a template as one with native tool calls.
TOOL_TEMPLATE = """\
{%- for message in messages %}
{{- '<|im_start|>' + ('user' if message.role == 'tool' else message.role) + '\\n' }}
{%- if message.role == 'tool' %}{{- '<tool_response>\\n' + message.content + '\\n</tool_response>' }}
{%- else %}{{- message.content or '' }}{% endif %}
{%- if loop.first and tools %}
{%- for tool in tools %}{{- '\\n' + (tool | tojson) }}{% endfor %}
{{- '\\nCall a tool as <tool_call>\\n{"name": ..., "arguments": ...}\\n</tool_call>' }}
{%- endif %}
{%- for call in message.tool_calls or [] %}
{{- '<tool_call>\\n{"name": "' + call.function.name + '", "arguments": ' + (call.function.arguments | tojson) }}
{{- '}\\n</tool_call>' }}
{%- endfor %}
{{- '<|im_end|>\\n' }}
{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\\n' }}{% endif %}
"""


@asynccontextmanager
async def running(folders, **options):
    """Maxwell, unattended unless told otherwise, and its events."""
    async with open_maxwell(folders, **({"attended": False, "background_jobs": False} | options)) as maxwell:
        with maxwell.events.subscribe() as events:
            yield maxwell, Seen(events)


def engine_process(maxwell):
    return maxwell.tiers.smart.current.own.source.process


def words(count, seed):
    """About three tokens each, and different for each seed."""
    return " ".join(f"{seed}{n % 97}" for n in range(count))


def request(key, *messages, **options):
    said = tuple(UserMessage(text=message) if isinstance(message, str) else message for message in messages)
    defaults = {"setup": Setup(system="You are terse."), "max_tokens": 4, "temperature": 0}
    return Request(cache_key=key, messages=said, **(defaults | options))


def unheard(delta):
    pass


def reread(usage):
    return usage.prompt_tokens - usage.cached_tokens


@asynccontextmanager
async def own_server(engine, folder, monkeypatch, *arguments):
    """A llama-server as a user would run it, with Maxwell's environment pointed at it."""
    files = EngineFiles(folder / "own.log", folder / "own.tag")
    process = await EngineProcess.start([engine.server, *arguments], files)
    monkeypatch.setenv("MAXWELL_BASE_URL", str(process.http.url))
    monkeypatch.setenv("MAXWELL_API_KEY", process.key)
    try:
        yield process
    finally:
        await process.stop()
