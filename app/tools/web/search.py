"""The web_search tool."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated
from urllib.parse import parse_qsl, urlsplit

from pydantic import Field, StringConstraints

from app.agent.tool import Arguments, CallContext, Effects, Tool, ToolResult
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.protocol.messages import Display
from app.tools.web.client import WebClient
from app.tools.web.engines import Engine, Hit
from app.tools.web.quoting import quoted

_MOST_HITS = 10
_CACHE_SECONDS = 15 * 60
_CACHED_QUERIES = 100


class SearchCache:
    """In memory, for all conversations."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._entries: dict[str, tuple[float, list[Hit]]] = {}

    def get(self, query: str) -> list[Hit]:
        expiry, hits = self._entries.get(_plain(query), (0, []))
        return hits if self._clock() < expiry else []

    def put(self, query: str, hits: list[Hit]) -> None:
        self._entries.pop(_plain(query), None)
        self._entries[_plain(query)] = (self._clock() + _CACHE_SECONDS, hits)
        if len(self._entries) > _CACHED_QUERIES:
            del self._entries[next(iter(self._entries))]


def _plain(text: str) -> str:
    return " ".join(text.split())


def distinct(hits: Iterable[Hit]) -> list[Hit]:
    """The first of each page, however its address is spelt, on one line each. Only web addresses count."""
    pages: dict[object, Hit] = {}
    for hit in hits:
        try:
            url = urlsplit(hit.url)
        except ValueError:
            continue
        if url.scheme in ("http", "https") and url.netloc and hit.url.split() == [hit.url[:2000]]:
            query = frozenset(pair for pair in parse_qsl(url.query, True) if not pair[0].startswith("utm_"))
            page = (url.netloc.lower().removeprefix("www."), url.path.rstrip("/"), query)
            pages.setdefault(page, Hit(_plain(hit.title)[:200], hit.url, _plain(hit.summary)[:300]))
    return list(pages.values())[:_MOST_HITS]


class SearchArguments(Arguments):
    query: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
    count: Annotated[int, Field(ge=1)] = 5


class WebSearch(Tool[SearchArguments]):
    name = "web_search"
    description = (
        "Look up something online, on the internet, as with Google: docs, news, the latest version, an error."
    )
    arguments = SearchArguments
    cue = r"\b(search|look|find|check)\b.{0,60}\b(the web|online|the internet)\b|\bweb search\b|^google\b"

    def __init__(self, client: WebClient, engines: Sequence[Engine], cache: SearchCache) -> None:
        self._client = client
        self._engines = engines
        self._cache = cache

    def title(self, args: SearchArguments) -> str:
        return f"Search the web: {_plain(args.query)}"

    def effects(self, args: SearchArguments) -> Effects:
        return self._engines[0].request(args.query).effects()

    def preview(self, args: SearchArguments) -> Display:
        return Display(title=f"Search with {self._engines[0].name}?", body=args.query)

    async def run(self, args: SearchArguments, context: CallContext) -> ToolResult:
        hits = self._cache.get(args.query) or await self._search(args.query, context)
        rows = (f"{hit.title}\n{hit.url}\n{hit.summary}".strip() for hit in hits[: args.count])
        listing = "\n\n".join(rows)
        return ToolResult(
            f"Read a page with web_fetch(url).\n{quoted(listing)}", display=Display(body=listing)
        )

    async def _search(self, query: str, context: CallContext) -> list[Hit]:
        failures = []
        for engine in self._engines:
            try:
                hits = await self._ask(engine, query, context)
            except MaxwellError as error:
                failures.append(f"{engine.name}: {error}")
            else:
                self._cache.put(query, hits)
                return hits
        raise MaxwellError("\n".join(["The search gave nothing.", *failures]))

    async def _ask(self, engine: Engine, query: str, context: CallContext) -> list[Hit]:
        request = engine.request(query)
        if engine is not self._engines[0]:
            await context.permit(request.effects(), Display(title=f"Search with {engine.name}?", body=query))
        response = await self._client.send(request, context)
        if response.status != 200:
            raise MaxwellError(f"It answered {response.verdict}.")
        if hits := await in_thread(lambda: distinct(engine.hits(response.text()))):
            return hits
        raise MaxwellError("No results.")
