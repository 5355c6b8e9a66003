"""LangChain's real Anthropic and OpenAI models, against a stand-in for each API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver

from seamwatch.langchain import SeamwatchMiddleware
from watched import RULE, SUMMARY

TEXT = {"type": "text", "text": "Noted."}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.replies.pop(0)).encode())


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), Handler) as api:
        api.requests, api.replies, api.url = [], [], f"http://127.0.0.1:{api.server_port}"
        threading.Thread(target=api.serve_forever, args=[0.01], daemon=True).start()
        yield api
        api.shutdown()


def claude(api, **options):
    return ChatAnthropic(model="claude-test", base_url=api.url, api_key="none", **options)


def message(*content, **usage):
    usage = {"input_tokens": 100, "output_tokens": 20, **usage}
    head = {"id": "msg", "type": "message", "role": "assistant", "model": "claude-test"}
    return {**head, "content": content, "stop_reason": "end_turn", "usage": usage}


def converse(model, session, *requests):
    middleware = [SeamwatchMiddleware(None, session, reinject=True)]
    options = {"system_prompt": "Settle orders.", "checkpointer": InMemorySaver()}
    agent = create_agent(model, middleware=middleware, **options)
    for text in requests:
        agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "s1"}})


@pytest.mark.parametrize("output_version", ["v0", "v1"])
def test_a_compaction_block_is_a_boundary_and_the_ledger_follows_it(api, watched, output_version):
    blocks = [{"type": "compaction", "content": content} for content in (None, SUMMARY)]
    api.replies += [*(message(block, TEXT) for block in blocks), message(TEXT), message(TEXT)]
    watched.session.pin("refund-limit", RULE)
    model = claude(api, output_version=output_version)
    converse(model, watched.session, *(f"Look at order {number}." for number in range(4)))

    (cut,) = watched.events("compaction")
    assert (cut["summary_text"], cut["retained_text"]) == (SUMMARY, "Settle orders.")
    assert watched.results()["boundaries"][0]["turn"] == 1
    assert [request.count(RULE) for request in api.requests] == [0, 0, 1, 1]
    assert len(watched.events("user")) == 4
    assert watched.alarms() == [("fact_lost", True)]


def test_timed_cache_writes_are_counted_and_priced(api, watched):
    timed = {"ephemeral_5m_input_tokens": 200, "ephemeral_1h_input_tokens": 1000}
    cache = {"cache_creation_input_tokens": 1200, "cache_creation": timed}
    api.replies.append(message(TEXT, cache_read_input_tokens=700, **cache))
    converse(claude(api), watched.session, "Hello.")

    rent = watched.results()["rent"]
    assert (rent["prompt_tokens"], rent["tail_tokens"]) == (2000, 1300)
    assert rent["cost_tokens"] == 100 + 200 * 1.25 + 1000 * 2


@pytest.mark.parametrize("tier", ["default", "priority", "flex"])
def test_cache_reads_are_counted_on_every_service_tier(api, watched, tier):
    cached = {"cached_tokens": 700}
    usage = {"prompt_tokens": 1000, "completion_tokens": 20, "prompt_tokens_details": cached}
    choice = {"message": {"role": "assistant", "content": "Noted."}, "finish_reason": "stop"}
    api.replies.append({"id": "c", "choices": [choice], "usage": usage, "service_tier": tier})
    converse(ChatOpenAI(model="test", base_url=api.url, api_key="none"), watched.session, "Hello.")

    rent = watched.results()["rent"]
    assert (rent["prompt_tokens"], rent["tail_tokens"]) == (1000, 300)
