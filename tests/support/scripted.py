"""An OpenAI-compatible server on loopback that says what a test tells it to."""

import itertools
import json
import select
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_call_ids = itertools.count(1)


@dataclass
class Say:
    """One reply. Each of `calls` is (name, arguments), the arguments a dict or raw text."""

    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish: str | None = None
    progress: list = field(default_factory=list)
    """(processed, total) pairs to report before the first token."""
    wait_before: threading.Event | None = None
    """Hold the first token back until this is set or the client hangs up."""
    wait_after: threading.Event | None = None
    """Hold the end of the reply back likewise."""
    drop: bool = False
    """Close the connection instead of finishing."""
    prompt_tokens: int | None = None
    pause: float = 0
    """Seconds from one piece to the next."""


@dataclass
class Fail:
    status: int
    error: dict


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def _pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


class ScriptedServer:
    def __init__(self):
        self.requests = []
        """The body of each chat request, in order."""
        self.headers = []
        self.hung_up = threading.Event()
        """Set when a client left while a reply was being held back."""
        self._script = deque()
        self.otherwise = None
        """A function from a request to a reply, for when the script has run out."""
        self.infill = None
        """Set before the first request, it makes this a llama-server as far as completions need: a function from an
        infill request to a `Say`."""
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.daemon_threads = True
        self._http.owner = self
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """Queue replies: `Say`, `Fail`, plain text, or a function from the request to one of those."""
        self._script.extend(replies)

    def next_reply(self, request):
        reply = self._script.popleft() if self._script else self.otherwise
        reply = reply(request) if callable(reply) else reply
        if reply is None:
            return Fail(500, {"message": "the script has run out"})
        return Say(reply) if isinstance(reply, str) else reply

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/v1/models":
            self._json(200, {"data": [{"id": "scripted"}]})
        elif self.path == "/props" and self.server.owner.infill:
            self._json(200, {"chat_template_caps": {}, "default_generation_settings": {"n_ctx": 4096}})
        else:
            self._json(404, {"error": {"message": "no such route"}})

    def do_POST(self):
        owner = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if owner.infill and self.path in ("/tokenize", "/infill"):
            self._infill(json.loads(body))
            return
        if self.path != "/v1/chat/completions":
            self._json(404, {"error": {"message": "no such route"}})
            return
        request = json.loads(body)
        reply = owner.next_reply(request)
        owner.headers.append(dict(self.headers))
        owner.requests.append(request)
        if isinstance(reply, Fail):
            self._json(reply.status, {"error": reply.error})
            return
        try:
            self._stream(reply, len(body) // 4)
        except ConnectionError:
            owner.hung_up.set()

    def _infill(self, request):
        if self.path == "/tokenize":
            self._json(200, {"tokens": []})
        elif not isinstance(request["input_extra"], list):
            self._json(400, {"error": {"message": "input_extra must be an array"}})
        else:
            reply = self.server.owner.infill(request)
            try:
                self._begin_stream()
                self._hold(reply.wait_before)
                self._event({"content": reply.text})
            except ConnectionError:
                self.server.owner.hung_up.set()

    def _json(self, status, data):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def _begin_stream(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()

    def _stream(self, reply, prompt_tokens):
        self._begin_stream()
        for processed, total in reply.progress:
            self._event(
                {"prompt_progress": {"total": total, "cache": 0, "processed": processed, "time_ms": 1}}
            )
        self._hold(reply.wait_before)
        deltas = [{"reasoning_content": piece} for piece in _pieces(reply.reasoning)]
        deltas += [{"content": piece} for piece in _pieces(reply.text)]
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            head = {"index": index, "id": f"call{next(_call_ids):05}", "function": {"name": name}}
            fragments = [
                head,
                *({"index": index, "function": {"arguments": piece}} for piece in _pieces(text)),
            ]
            deltas += [{"tool_calls": [fragment]} for fragment in fragments]
        began = time.monotonic()
        for number, delta in enumerate(deltas):
            time.sleep(max(began + number * reply.pause - time.monotonic(), 0))
            self._event({"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        self._hold(reply.wait_after)
        if reply.drop:
            return
        finish = reply.finish or ("tool_calls" if reply.calls else "stop")
        self._event({"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        usage = {
            "prompt_tokens": reply.prompt_tokens or prompt_tokens,
            "completion_tokens": len(deltas),
            "prompt_tokens_details": {"cached_tokens": (reply.prompt_tokens or prompt_tokens) // 2},
        }
        self._event({"choices": [], "usage": usage})
        self.wfile.write(b"data: [DONE]\n\n")

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def _hold(self, gate):
        while gate and not gate.wait(0.01):
            # The request has been read whole, so a readable socket is a closed one.
            if self.server.owner.closing.is_set() or select.select([self.connection], [], [], 0)[0]:
                raise ConnectionAbortedError
