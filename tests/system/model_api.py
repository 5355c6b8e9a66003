"""Loopback stand-ins for the models' APIs, enough for a harness to work and to compact."""

import json
import threading
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]

WINDOW = 100_000
"""The harnesses are told to compact at this many tokens."""


@dataclass
class Reply:
    """One response of the model: a call of `tool` if there is one, and otherwise `text`."""

    text: str = "That part is done."
    tool: str | None = None
    arguments: Json = field(default_factory=dict)
    fills_context: bool = False
    after: str = ""
    """It waits for a request that has this message, for agents that work side by side."""


class ModelApi(ThreadingHTTPServer):
    """Answers a request for a summary with `summary`, and any other with the next of `replies`."""

    path: str

    def __init__(self, summary: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.summary = summary
        self.replies: deque[Reply] = deque()
        self.requests: list[Json] = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def context(self, at: int = -1) -> str:
        """All the text in the messages of a request."""
        return "\n".join(_strings(self._messages(self.requests[at])))

    def after_compaction(self) -> str:
        """The context of the first request after the latest compaction."""
        summarising = [at for at, it in enumerate(self.requests) if self._asks_for_summary(it)]
        assert summarising, "nothing was compacted"
        return self.context(summarising[-1] + 1)

    def answer(self, request: Json) -> list[Json]:
        """The events of one streamed response."""
        self.requests.append(request)
        if self._asks_for_summary(request):
            return self._summary_events(request)
        return self._events(request, self._next_reply(request))

    def _next_reply(self, request: Json) -> Reply:
        texts = set(_strings(self._messages(request)))
        reply = next((it for it in self.replies if not it.after or it.after in texts), None)
        if reply:
            self.replies.remove(reply)
        return reply or Reply()

    def _messages(self, request: Json) -> list[Json]:
        raise NotImplementedError

    def _asks_for_summary(self, request: Json) -> bool:
        raise NotImplementedError

    def _summary_events(self, request: Json) -> list[Json]:
        raise NotImplementedError

    def _events(self, request: Json, reply: Reply) -> list[Json]:
        raise NotImplementedError


class MessagesApi(ModelApi):
    """Anthropic's, for Claude Code."""

    path = "/v1/messages"

    def _messages(self, request: Json) -> list[Json]:
        return request["messages"]

    def _asks_for_summary(self, request: Json) -> bool:
        last = json.dumps(request["messages"][-2:])
        return "create a detailed summary of the conversation" in last

    def _summary_events(self, request: Json) -> list[Json]:
        return self._events(request, Reply(f"<summary>{self.summary}</summary>"))

    def _events(self, request: Json, reply: Reply) -> list[Json]:
        number = len(self.requests)
        message = {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [],
            "usage": {"input_tokens": _prompt_tokens(reply), "output_tokens": 1},
        }
        if reply.tool:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": reply.text}
        end = {"stop_reason": "tool_use" if reply.tool else "end_turn"}
        return [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": {"output_tokens": 9}},
            {"type": "message_stop"},
        ]


class ResponsesApi(ModelApi):
    """OpenAI's, for Codex."""

    path = "/v1/responses"

    def _messages(self, request: Json) -> list[Json]:
        return request["input"]

    def _asks_for_summary(self, request: Json) -> bool:
        return "CONTEXT CHECKPOINT COMPACTION" in json.dumps(request["input"][-1])

    def _summary_events(self, request: Json) -> list[Json]:
        return self._events(request, Reply(self.summary))

    def _events(self, request: Json, reply: Reply) -> list[Json]:
        number = len(self.requests)
        if reply.tool:
            namespace, _, name = reply.tool.rpartition(".")
            item = {"type": "function_call", "call_id": f"call_{number}", "name": name}
            item["namespace"] = namespace or None
            item["arguments"] = json.dumps(reply.arguments)
        else:
            content = [{"type": "output_text", "text": reply.text}]
            item = {"type": "message", "role": "assistant", "content": content}
        tokens = _prompt_tokens(reply)
        usage = {"input_tokens": tokens, "output_tokens": 9, "total_tokens": tokens + 9}
        response = {"id": f"resp_{number}"}
        return [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": {"id": f"item_{number}", **item}},
            {"type": "response.completed", "response": {**response, "usage": usage}},
        ]


def _prompt_tokens(reply: Reply) -> int:
    return WINDOW if reply.fills_context else WINDOW // 5


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


class _Handler(BaseHTTPRequestHandler):
    server: ModelApi

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.partition("?")[0] != self.server.path:
            self.send_error(404)
            return
        with self.server.lock:
            events = self.server.answer(json.loads(request))
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
