"""Real LlamaIndex agents and chat engines, with fake models, on each of its memories."""

import asyncio
from itertools import pairwise

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.storage.chat_store.base_db import MessageStatus

from harness import wait_for
from seamwatch.llama_index import SeamwatchMemory, SeamwatchSummaryBuffer
from watched import RULE, SUMMARY


def get_order(order: int) -> str:
    """Looks an order up."""
    return "shipped"


def converse(memory, requests, **options):
    """Each request takes a tool call and an answer. Returns the prompts that the model saw."""
    prompts = []

    def respond(messages, **_):
        prompts.append("\n".join(message.content or "" for message in messages))
        order = (len(prompts) - 1) // 2
        if messages[-1].role == "tool":
            return ChatMessage(f"Order {order} is settled.", role="assistant")
        call = ToolCallBlock(tool_call_id="c", tool_name="get_order", tool_kwargs={"order": order})
        return ChatMessage(blocks=[call], role="assistant")

    async def run():
        llm = MockFunctionCallingLLM(response_generator=respond)
        agent = FunctionAgent(llm=llm, tools=[get_order], timeout=None, **options)
        for number in range(requests):
            await agent.run(f"Look at order {number}." if number else RULE, memory=memory)

    asyncio.run(run())
    return prompts


def saying(text, heard=None):
    def respond(messages, **_):
        if heard is not None:
            heard.append(messages)
        return ChatMessage(text, role="assistant")

    return MockFunctionCallingLLM(response_generator=respond)


def evicting_memory():
    return SeamwatchMemory.from_defaults(token_limit=60, token_flush_size=5, tokenizer_fn=str.split)


def summary_buffer(llm=None):
    return SeamwatchSummaryBuffer.from_defaults(llm=llm, token_limit=40, tokenizer_fn=str.split)


def test_evictions_are_gathered_into_boundaries(watched):
    memory = evicting_memory().watch(watched.session)
    converse(memory, 14)

    results = watched.results()
    assert (results["turns"], results["tool_calls"]) == (28, 14)
    assert watched.events("turn")[2]["tools"] == [{"name": "get_order", "target": "1"}]
    first, second = results["boundaries"]
    assert (first["trigger"], second["turn"] - first["turn"]) == ("eviction", 20)
    # Each request adds four messages, and a full memory lets as many go.
    assert [(before - after, summary) for before, after, summary in watched.cuts()] == [
        (4, None),
        (40, None),
    ]
    assert len(memory.get_all(status=MessageStatus.ARCHIVED)) == 44
    assert watched.alarms() == []


def test_every_summary_is_a_boundary(watched):
    summarised = []
    memory = summary_buffer(saying(SUMMARY, summarised)).watch(watched.session)
    converse(memory, 8)

    cuts = watched.cuts()
    assert len(cuts) == len(summarised) == watched.results()["generation"] >= 3
    assert {summary for _, _, summary in cuts} == {SUMMARY}
    assert 8 * 4 - sum(before - after for before, after, _ in cuts) == len(memory.get_all())
    assert all(later[0] > earlier[1] for earlier, later in pairwise(cuts))
    assert watched.alarms() == []


def test_a_blank_summary_is_a_failed_one(watched):
    converse(summary_buffer(saying("")).watch(watched.session), 5)
    assert ("summary_failed", False) in watched.alarms()


def test_a_rejected_summary_is_tried_again_and_else_the_history_stays(watched):
    memory = summary_buffer(saying("", heard := [])).watch(watched.session, reinject=True)
    prompts = converse(memory, 5)
    assert all(RULE in prompt for prompt in prompts)
    assert (len(memory.get_all()), watched.cuts()) == (5 * 4, [])
    assert ["could not be used" in it[0].content for it in heard[:4]] == [False, True] * 2

    def relent(messages, **_):
        text = SUMMARY if "could not be used" in messages[0].content else ""
        return ChatMessage(text, role="assistant")

    memory.llm = MockFunctionCallingLLM(response_generator=relent)
    summary = memory.get()[0].content
    assert summary.startswith(SUMMARY)
    assert RULE in summary
    assert [cut[2] for cut in watched.cuts()] == [summary]


MEMORIES = pytest.mark.parametrize(
    "make",
    [evicting_memory, lambda: summary_buffer(saying(SUMMARY)), summary_buffer],
    ids=["evicting", "summarising", "buffer without a model"],
)


@MEMORIES
@pytest.mark.parametrize("judge", ["local"])
def test_without_reinjection_the_pin_is_lost(watched, make):
    watched.session.pin("refund-limit", RULE)
    assert RULE not in converse(make().watch(watched.session), 7)[-1]
    wait_for(lambda: "pending" not in watched.pin_statuses(), "the model's answers")
    assert watched.alarms() == [("fact_lost", False)]


@MEMORIES
def test_with_reinjection_no_request_lacks_the_pin(watched, make):
    watched.session.pin("refund-limit", RULE)
    prompts = converse(make().watch(watched.session, reinject=True), 7)

    assert [RULE in prompt for prompt in prompts] == [True] * 14
    assert watched.pin_statuses()[-1] == "kept"
    assert watched.session.recommendation().action == "none"


@MEMORIES
def test_what_the_user_said_is_put_back_with_no_pin(watched, make):
    assert RULE in converse(make().watch(watched.session, reinject=True), 7)[-1]


@MEMORIES
def test_a_pin_in_the_system_prompt_is_kept(watched, make):
    watched.session.pin("manner", "Be brief and kind.")
    converse(make().watch(watched.session), 7, system_prompt="Be brief and kind.")
    assert set(watched.pin_statuses()) == {"kept"}


@MEMORIES
def test_a_retired_pin_is_no_longer_restated(watched, make):
    watched.session.pin("refund-limit", RULE)
    engine = SimpleChatEngine.from_defaults(
        memory=make().watch(watched.session, reinject=True),
        llm=saying("I have looked at it, and it is in order.", heard := []),
    )
    for number in range(10):
        engine.chat(f"Look at order {number}.")
    assert RULE in heard[-1][0].content

    watched.session.unpin("refund-limit")
    for number in range(4):
        engine.chat(f"Look at invoice {number}.")
    assert RULE not in str(heard[-1])
    assert watched.results()["turns"] == 14
