"""A small language server with faults to order. It is run as a program, with its manner as the argument.

Each `BAD...` word is an error and each `MEH...` word a warning. The words CRASH, HANG and BABBLE do as they say.
It answers from `answers.json` where that names the method, and writes what it hears to `heard.jsonl`.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

MANNER = sys.argv[1]
texts = {}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\nContent-Type: any\r\n\r\n%b" % (len(body), body))
    sys.stdout.buffer.flush()


def diagnostics(text):
    def place(number, line, column):
        return {"line": number, "character": len(line[:column].encode("utf-16-le")) // 2}

    return [
        {
            "range": {"start": place(number, line, found.start()), "end": place(number, line, found.end())},
            "severity": 1 if found[1] == "BAD" else 2,
            "message": f"{found[0]} is <b>wrong</b>",
        }
        for number, line in enumerate(text.split("\n"))
        for found in re.finditer(r"(BAD|MEH)\w*", line)
    ]


def take(document, text):
    texts[document["uri"]] = text
    if "CRASH" in text:
        sys.exit("it could not go on")
    if "HANG" in text:
        time.sleep(600)
    if "BABBLE" in text:
        print("Content-Length: 3\r\n\r\n}{!", flush=True)
    about = {"uri": document["uri"], "version": document["version"] if MANNER == "push" else None}
    if MANNER == "push":
        stale = {**about, "version": document["version"] - 1, "diagnostics": diagnostics("BAD_stale")}
        send(method="textDocument/publishDiagnostics", params=stale)
    if MANNER == "twice":
        send(method="textDocument/publishDiagnostics", params={**about, "diagnostics": []})
    if MANNER in ("push", "twice"):
        send(method="textDocument/publishDiagnostics", params={**about, "diagnostics": diagnostics(text)})


def answer(method, params):
    answers = json.loads(Path("answers.json").read_text()) if Path("answers.json").exists() else {}
    if method in answers:
        return answers[method]
    if method == "initialize":
        offers = {"hoverProvider": True, "definitionProvider": {}}
        offers["completionProvider"] = {"triggerCharacters": ["."], "resolveProvider": True}
        return {"result": {"capabilities": offers | ({"diagnosticProvider": {}} if MANNER == "pull" else {})}}
    if method == "textDocument/diagnostic":
        return {"result": {"kind": "full", "items": diagnostics(texts[params["textDocument"]["uri"]])}}
    if method.startswith("$/"):
        return {"error": {"code": -32601, "message": "unknown"}}
    return {"result": params if method == "completionItem/resolve" else None}


if MANNER == "stillborn":
    sys.exit("error: no toolchain")
while header := sys.stdin.buffer.readline():
    sys.stdin.buffer.readline()
    message = json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))
    with Path("heard.jsonl").open("a") as heard:
        heard.write(json.dumps(message) + "\n")
    method, params = message.get("method"), message.get("params")
    if method == "exit":
        os._exit(0)
    elif method == "initialized":
        send(id="a", method="workspace/configuration", params={"items": [{"section": "x.y"}, {}]})
        send(id="b", method="client/registerCapability", params={"registrations": []})
        send(id="c", method="workspace/applyEdit", params={"edit": {}})
        send(id="d", method="no/such", params={})
        send(method="textDocument/publishDiagnostics", params={"uri": 7})
    elif method == "textDocument/didOpen":
        take(params["textDocument"], params["textDocument"]["text"])
    elif method == "textDocument/didChange":
        take(params["textDocument"], params["contentChanges"][0]["text"])
    elif method and "id" in message and (reply := answer(method, params)):
        send(id=message["id"], **reply)
