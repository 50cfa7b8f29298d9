"""The web_fetch and http_request tools."""

import asyncio
import json
import re
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from app.agent.tool import Arguments, CallContext, Effects, Tool, ToolResult
from app.host.threads import in_thread
from app.protocol.errors import MaxwellError
from app.protocol.messages import Display
from app.tools.files import ReadArguments
from app.tools.web.addresses import web_url
from app.tools.web.client import MOST_BYTES, WebClient, WebRequest, WebResponse
from app.tools.web.quoting import quoted

_MOST_SENT = 1_000_000  # characters
_EXTRACTION_SECONDS = 30
_CUT = f"Only the first {MOST_BYTES // 1_000_000} MB were read.\n"
# These follow from the address and the body, and another value could reach another site than was approved.
_OWN_HEADERS = ("host", "content-length", "transfer-encoding")


def _is_binary(response: WebResponse) -> bool:
    return response.charset is None and b"\0" in response.body[:8000]


def _readable(response: WebResponse) -> str:
    """A page's main text as Markdown; any other text as it is. Blocks."""
    if _is_binary(response) or response.media_type == "application/pdf":
        raise MaxwellError(f"That is not text ({response.media_type[:60] or 'no type is given'}).")
    # trafilatura gives nothing for a fragment of a page.
    if "html" not in response.media_type or not re.search(rb"(?i)<(!doctype|html|body)", response.body):
        return response.text()
    import trafilatura

    # Without a character set in the headers, the page itself may name one.
    page = response.text() if response.charset else response.body
    main = trafilatura.extract(page, url=str(response.url), output_format="markdown", include_links=True)
    return main or trafilatura.html2txt(page)


class FetchArguments(Arguments):
    url: str


class WebFetch(Tool[FetchArguments]):
    name = "web_fetch"
    description = "Open a URL or link, and read the website, page or online documentation as plain text."
    arguments = FetchArguments
    cue = r"\bhttps?://"

    def __init__(self, client: WebClient) -> None:
        self._client = client

    def title(self, args: FetchArguments) -> str:
        return f"Fetch {' '.join(args.url.split())[:200]}"

    def effects(self, args: FetchArguments) -> Effects:
        return WebRequest(web_url(args.url)).effects()

    def stands_in(self, args: Arguments) -> Mapping[str, object] | None:
        address = isinstance(args, ReadArguments) and re.match(r"https?://\S+$", args.path)
        return {"url": address[0]} if address else None

    def preview(self, args: FetchArguments) -> Display:
        return WebRequest(web_url(args.url)).preview("Fetch this page?")

    async def run(self, args: FetchArguments, context: CallContext) -> ToolResult:
        url = web_url(args.url)
        response = await self._client.send(WebRequest(url), context)
        if not 200 <= response.status < 300:
            raise MaxwellError(f"The server answered {response.verdict}.")
        try:
            text = await asyncio.wait_for(in_thread(lambda: _readable(response)), _EXTRACTION_SECONDS)
        except TimeoutError:
            raise MaxwellError("The page is too tangled to read.", "http_request gives its source.") from None
        if not text.strip():
            raise MaxwellError("The page has no text. It may need JavaScript, which is not run.")
        text = text if response.url == url else f"Redirected to {response.url}\n\n{text}"
        note = _CUT if response.cut else ""
        return ToolResult(note + quoted(text), display=Display(body=note + text))


def _header_table(value: object) -> object:
    """Also as JSON in a string, or as `Name: value` lines."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("{"):
        return json.loads(value)
    return dict(re.split(r":\s*", line.strip(), maxsplit=1) for line in value.splitlines() if line.strip())


def _as_text(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


_Method = Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"]
_HeaderName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
_HeaderValue = Annotated[
    str, StringConstraints(strip_whitespace=True, pattern=r"^[ -~]*$", max_length=16_000)
]


class RequestArguments(Arguments):
    url: str
    method: Annotated[_Method, BeforeValidator(lambda value: str(value).upper())] = "GET"
    headers: Annotated[dict[_HeaderName, _HeaderValue], BeforeValidator(_header_table)] = {}  # noqa: RUF012
    body: Annotated[str, Field(max_length=_MOST_SENT), BeforeValidator(_as_text)] = ""

    def request(self) -> WebRequest:
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _OWN_HEADERS}
        if "content-type" not in map(str.lower, headers) and _is_json(self.body):
            headers["Content-Type"] = "application/json"
        return WebRequest(web_url(self.url), self.method, headers, self.body)


class HttpRequest(Tool[RequestArguments]):
    name = "http_request"
    description = (
        "Call a REST API or an endpoint as curl does (GET, POST, PUT, DELETE), and see the response."
    )
    arguments = RequestArguments

    def __init__(self, client: WebClient) -> None:
        self._client = client

    def title(self, args: RequestArguments) -> str:
        return f"{args.method} {' '.join(args.url.split())[:200]}"

    def effects(self, args: RequestArguments) -> Effects:
        return args.request().effects()

    def preview(self, args: RequestArguments) -> Display:
        return args.request().preview("Send this request?")

    async def run(self, args: RequestArguments, context: CallContext) -> ToolResult:
        request = args.request()
        response = await self._client.send(request, context)
        moved = [f"Redirected to {response.url}"] if response.url != request.url else []
        headers = [f"{name}: {value}" for name, value in response.headers.multi_items()]
        body = (
            f"[{len(response.body):,} bytes that are not text]" if _is_binary(response) else response.text()
        )
        answer = "\n".join([*moved, *headers, "", body])
        head = f"{response.verdict}\n{_CUT if response.cut else ''}"
        return ToolResult(head + quoted(answer), response.status < 400, Display(body=head + answer))
