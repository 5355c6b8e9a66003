"""A loopback stand-in for the Messages API, enough for Claude Code to work and to compact."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

COMPACTION_PROMPT = "create a detailed summary of the conversation"


class MessagesApi(ThreadingHTTPServer):
    """Answers a request for a summary with `summary`, and any other with one sentence."""

    def __init__(self, summary: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.summary = summary
        self.prompt_tokens = 20_000
        self.requests: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, request: dict[str, Any]) -> list[dict[str, Any]]:
        """The events of one streamed response."""
        self.requests.append(request)
        text = "That part is done."
        if asks_for_summary(request):
            text = f"<summary>{self.summary}</summary>"
            self.prompt_tokens = 20_000
        message = {
            "id": f"msg_{len(self.requests)}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": {"input_tokens": self.prompt_tokens, "output_tokens": 1},
        }
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": text}
        end = {"stop_reason": "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": {"output_tokens": 9}},
            {"type": "message_stop"},
        ]


def asks_for_summary(request: dict[str, Any]) -> bool:
    return COMPACTION_PROMPT in json.dumps(request["messages"][-2:])


class _Handler(BaseHTTPRequestHandler):
    server: MessagesApi

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/messages":
            self.send_error(404)
            return
        events = self.server.answer(request)
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
