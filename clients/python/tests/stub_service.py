"""A stand-in for the service, for the failures that the real one cannot be asked to have."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PATIENCE = 120
"""Seconds before a wait gives up. Only a failing test ever takes this long."""


@dataclass
class Reply:
    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


HANG_UP = Reply(0)


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    events: list[dict[str, Any]]


class StubService(ThreadingHTTPServer):
    """Answers from `script` while that lasts, and then from `answer`."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script: deque[Reply] = deque()
        self.answer = self.accept
        self.requests: list[Request] = []
        self.events: list[dict[str, Any]] = []
        self.asked = threading.Event()
        self.open = threading.Event()
        """Requests hang while this is clear."""
        self.open.set()

    def accept(self, request: Request) -> Reply:
        self.events += request.events
        receipts = {e["id"]: "receipt-1" for e in request.events if e["type"] == "compaction"}
        return Reply(200, {"accepted": len(request.events), "receipts": receipts})

    def values(self, name: str) -> list[Any]:
        """That field of each accepted event that has it."""
        return [event[name] for event in self.events if name in event]

    def handle_error(self, *_: object) -> None:
        """A client that gave up has closed its end."""


class _Handler(BaseHTTPRequestHandler):
    server: StubService

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, dict(self.headers), [json.loads(e) for e in body.splitlines()])
        stub = self.server
        stub.requests.append(request)
        stub.asked.set()
        stub.open.wait(PATIENCE)
        reply = stub.script.popleft() if stub.script else stub.answer(request)
        if reply is HANG_UP:
            return
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(
            reply.body if type(reply.body) is bytes else json.dumps(reply.body).encode()
        )

    do_GET = do_POST

    def log_message(self, *_: object) -> None:
        pass
