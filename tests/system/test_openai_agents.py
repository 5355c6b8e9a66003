"""Real runs of the OpenAI Agents SDK. The model and the compaction endpoint are fakes."""

import asyncio
from itertools import count
from types import SimpleNamespace

import pytest
from agents import (
    Agent,
    OpenAIResponsesCompactionSession,
    Runner,
    SQLiteSession,
    Usage,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message, function_call
from openai.types.responses import ResponseCompactionItem
from openai.types.responses.response_usage import InputTokensDetails

from seamwatch.openai_agents import SeamwatchHooks
from watched import RULE

CACHE = InputTokensDetails.model_construct(cached_tokens=700, cache_write_tokens=200)
USAGE = Usage(requests=1, input_tokens=1000, input_tokens_details=CACHE, output_tokens=20)


@function_tool
def get_order(order: int) -> str:
    """Looks an order up."""
    if order == 1:
        raise KeyError(order)
    return "shipped"


def compacting_history():
    """Compacts at ten items that are not the user's, and keeps the user's last one."""
    serial = count()

    async def compact(input, **_):
        said = [item for item in input if item.get("role") == "user"]
        item = {"type": "compaction", "encrypted_content": f"opaque-{next(serial)}"}
        return SimpleNamespace(output=[said[-1], item])

    api = SimpleNamespace(responses=SimpleNamespace(compact=compact))
    return OpenAIResponsesCompactionSession(
        "s1", SQLiteSession("s1"), client=api, compaction_mode="input"
    )


async def converse(requests, hooks, streamed=False):
    """Each request takes a tool call and an answer, so it adds four items."""
    model, history = ScriptedModel(default_usage=USAGE), compacting_history()
    agent = Agent("orders", instructions="You settle orders.", model=model, tools=[get_order])
    for order in range(requests):
        model.enqueue([function_call("get_order", {"order": order}, call_id=f"call_{order}")])
        model.enqueue([assistant_message(f"Order {order} is settled.", item_id=f"msg_{order}")])
        request = f"Look at order {order}."
        if streamed:
            run = Runner.run_streamed(agent, request, session=history, hooks=hooks())
            async for _ in run.stream_events():
                pass
        else:
            await Runner.run(agent, request, session=history, hooks=hooks())
    return model, history


@pytest.mark.parametrize("streamed", [False, True])
def test_turns_and_opaque_compactions_arrive(watched, streamed):
    watched.session.pin("refund-limit", RULE)
    hooks = SeamwatchHooks(watched.session)
    asyncio.run(converse(9, lambda: hooks, streamed))

    results = watched.results()
    assert (results["turns"], results["tool_calls"]) == (18, 9)
    assert [boundary["turn"] for boundary in results["boundaries"]] == [8, 16]
    assert watched.cuts() == [(16, 2, None), (18, 2, None)]
    assert (
        watched.events("compaction")[0]["retained_text"] == "You settle orders.\nLook at order 3."
    )
    assert watched.pin_statuses() == ["unknown", "unknown"]
    assert [said["text"] for said in watched.events("user")] == [
        f"Look at order {order}." for order in range(9)
    ]

    _, answer, failed, *_ = watched.events("turn")
    assert answer["text"] == "Order 0 is settled."
    assert failed["tools"] == [{"name": "get_order", "target": "1", "error": True}]
    assert failed["usage"] == {
        "input_tokens": 100,
        "cache_read_tokens": 700,
        "cache_write_tokens": 200,
        "output_tokens": 20,
    }


@pytest.mark.parametrize("streamed", [False, True])
def test_with_reinjection_each_request_after_a_compaction_has_the_ledger(watched, streamed):
    watched.session.pin("refund-limit", RULE)
    hooks = SeamwatchHooks(watched.session, reinject=True)
    model, history = asyncio.run(converse(9, lambda: hooks, streamed))

    assert [str(call.input).count(RULE) for call in model.calls] == [0] * 8 + [1] * 10
    assert RULE not in str(asyncio.run(history.get_items()))
    assert len(watched.events("user")) == 9


def test_new_hooks_for_each_run_still_count_a_compaction_once(watched):
    asyncio.run(converse(7, lambda: SeamwatchHooks(watched.session)))
    assert watched.cuts() == [(None, 2, None)]


def test_a_compaction_within_a_response_counts_once(watched):
    item = ResponseCompactionItem(id="cmp_1", type="compaction", encrypted_content="opaque")
    call = function_call("get_order", {"order": 7}, call_id="call_7")
    model = ScriptedModel([[item, call], [assistant_message("Done.")]])
    agent = Agent("orders", model=model, tools=[get_order])
    asyncio.run(Runner.run(agent, "Look at order 7.", hooks=SeamwatchHooks(watched.session)))

    results = watched.results()
    assert (results["turns"], results["generation"]) == (2, 1)
