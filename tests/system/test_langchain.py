"""A real LangChain agent, with fake models, through `SummarizationMiddleware`."""

import asyncio
from itertools import count, repeat

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import Field

import seamwatch
from harness import free_port
from seamwatch.langchain import SeamwatchMiddleware
from watched import RULE, SUMMARY, Watched

USAGE = {
    "input_tokens": 1000,
    "output_tokens": 20,
    "total_tokens": 1020,
    "input_token_details": {"cache_read": 700, "cache_creation": 200},
}


@tool
def get_order(order: int) -> str:
    """Looks an order up."""
    if order == 1:
        raise ToolException("no such order")
    return "shipped"


get_order.handle_tool_error = True


def responses():
    """Each request takes a tool call and an answer, so it adds four messages."""
    for order in count():
        call = {"name": "get_order", "args": {"order": order}, "id": f"call-{order}"}
        yield AIMessage("", tool_calls=[call], usage_metadata=USAGE)
        yield AIMessage(f"Order {order} is settled.")


class Model(GenericFakeChatModel):
    prompts: list[str] = Field(default_factory=list)

    def bind_tools(self, *_, **__):
        return self

    def _generate(self, messages, *arguments, **keywords):
        self.prompts.append("\n".join(message.text for message in messages))
        return super()._generate(messages, *arguments, **keywords)


class Conversation:
    def __init__(self, session, summary=SUMMARY, summarise=None, **options):
        self.model = Model(messages=responses())
        summarizer = SummarizationMiddleware(
            Model(messages=repeat(summary)),
            trigger=("messages", 13),
            keep=("messages", 1),
            summarizer=summarise,
        )
        self.agent = create_agent(
            self.model,
            [get_order],
            middleware=[SeamwatchMiddleware(summarizer, session, **options)],
            checkpointer=InMemorySaver(),
        )

    def hold(self, requests, thread="s1", asynchronous=False):
        for number in range(requests):
            request = {"messages": [("user", f"Look at order {number}." if number else RULE)]}
            config = {"configurable": {"thread_id": thread}}
            if asynchronous:
                result = asyncio.run(self.agent.ainvoke(request, config))
            else:
                result = self.agent.invoke(request, config)
        return result["messages"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_turns_and_summaries_arrive(watched, asynchronous):
    Conversation(watched.session).hold(7, asynchronous=asynchronous)

    results = watched.results()
    assert (results["turns"], results["tool_calls"], results["generation"]) == (14, 7, 2)
    assert [boundary["turn"] for boundary in results["boundaries"]] == [6, 12]
    assert watched.cuts() == [(13, 2, SUMMARY), (14, 2, SUMMARY)]
    assert watched.events("compaction")[0]["retained_text"] == "Look at order 3."
    assert len(watched.events("user")) == 7

    calling = watched.events("turn")[::2]
    calls = [turn["tools"][0] for turn in calling[:3]]
    assert [(c["name"], c["target"], c.get("error", False)) for c in calls] == [
        ("get_order", "0", False),
        ("get_order", "1", True),
        ("get_order", "2", False),
    ]
    assert calling[0]["usage"] == {
        "input_tokens": 100,
        "cache_read_tokens": 700,
        "cache_write_tokens": 200,
        "output_tokens": 20,
    }


@pytest.mark.parametrize("asynchronous", [False, True])
def test_with_reinjection_no_request_lacks_the_pin(watched, asynchronous):
    watched.session.pin("refund-limit", RULE)
    conversation = Conversation(watched.session, reinject=True)
    conversation.hold(7, asynchronous=asynchronous)

    assert [prompt.count(RULE) for prompt in conversation.model.prompts] == [1] * 14
    assert (watched.pin_statuses(), watched.alarms()) == (["kept", "kept"], [])


def test_without_reinjection_the_loss_stands(watched):
    watched.session.pin("refund-limit", RULE)
    conversation = Conversation(watched.session)
    conversation.hold(4)

    assert RULE not in conversation.model.prompts[-1]
    assert watched.alarms() == [("fact_lost", False)]


def test_a_pin_that_the_summary_keeps_is_not_repeated(watched):
    watched.session.pin("refund-limit", RULE)
    conversation = Conversation(watched.session, f"{SUMMARY} {RULE}", reinject=True)
    conversation.hold(4)

    assert conversation.model.prompts[-1].count(RULE) == 1
    assert watched.pin_statuses() == ["kept"]


def test_each_thread_is_a_session(service, watched):
    conversation = Conversation(lambda thread: watched.client.session("bot", thread))
    conversation.hold(4, thread="s1")
    conversation.hold(1, thread="s2")

    results = [watched.results(), Watched(service, watched.client, "s2").results()]
    assert [(each["turns"], each["generation"]) for each in results] == [(8, 1), (2, 0)]


def test_a_function_that_summarises_is_given_the_feedback_as_a_message(watched):
    def summarise(messages):
        return SUMMARY if "could not be used" in messages[-1].text else ""

    Conversation(watched.session, summarise=summarise, reinject=True).hold(4)
    assert watched.cuts()[0][2].startswith(SUMMARY)


def test_a_summarizer_that_would_not_be_run_rightly_is_refused(watched):
    class Late(SummarizationMiddleware):
        def after_model(self, state, runtime):
            return self.before_model(state, runtime)

    with pytest.raises(TypeError, match="after_model"):
        SeamwatchMiddleware(Late(Model(messages=repeat(SUMMARY))), watched.session)


def test_the_agent_works_on_without_the_service():
    with seamwatch.Client(f"http://127.0.0.1:{free_port()}", timeout=0.2) as client:
        messages = Conversation(client.session("bot", "s1"), reinject=True).hold(4)
    assert messages[-1].text == "Order 3 is settled."
