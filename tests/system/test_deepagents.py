"""What is particular to deepagents. `test_prevention.py` has the rest."""

from deepagents import create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.summarization import SummarizationMiddleware, SummarizationToolMiddleware
from langchain_core.messages import ToolMessage
from langgraph.checkpoint.memory import InMemorySaver

from harness import wait_for
from seamwatch.langchain import SeamwatchMiddleware
from support_agent import FAITHFUL, Scripted, Shop, calling
from watched import RULE, SUMMARY


def summarizer_at(messages):
    writer = Scripted(script=lambda _: SUMMARY)
    sizes = {"trigger": ("messages", messages), "keep": ("messages", 2)}
    return SummarizationMiddleware(writer, backend=StateBackend(), **sizes)


def test_a_wrapped_summarizer_compacts_as_it_does_alone(watched):
    alone = Shop("deepagents", lambda _: FAITHFUL)
    shop = Shop(
        "deepagents", lambda _: FAITHFUL, lambda it: SeamwatchMiddleware(it, watched.session)
    )
    alone.serve()
    shop.serve()

    assert list(map(len, shop.contexts)) == list(map(len, alone.contexts))
    assert watched.cuts() == [(15, 2, FAITHFUL)]
    assert watched.results()["turns"] == len(shop.contexts)


def test_a_sub_agent_has_a_session_of_its_own(service, watched):
    def respond(messages):
        if messages[-1].text == "Plan the move.":
            return calling("task", description="Count the boxes.", subagent_type="general-purpose")
        return "There are twelve."

    middleware = SeamwatchMiddleware(summarizer_at(100), watched.session)
    agent = create_deep_agent(Scripted(script=respond), middleware=[middleware])
    agent.invoke({"messages": [("user", "Plan the move.")]})

    assert watched.results()["turns"] == 2
    (child,) = wait_for(lambda: service.get("/v1/sessions?parent_session=s1")["items"], "a child")
    assert service.session("bot", child["session"])["turns"] == 1


def test_a_cut_by_the_agents_own_tool_is_reported_and_briefed(watched):
    contexts = []

    def respond(messages):
        contexts.append("\n".join(message.text for message in messages))
        is_asked = messages[-1].text == "Tidy up." and not isinstance(messages[-1], ToolMessage)
        return calling("compact_conversation") if is_asked else "Noted."

    summarizer = summarizer_at(12)
    middleware = SeamwatchMiddleware(summarizer, watched.session, reinject=True)
    agent = create_deep_agent(
        Scripted(script=respond),
        middleware=[middleware, SummarizationToolMiddleware(summarizer)],
        checkpointer=InMemorySaver(),
    )
    watched.session.pin("refund-limit", RULE)
    for text in [RULE, "Look at order 1.", "Look at order 2.", "Tidy up.", "Look at order 3."]:
        agent.invoke({"messages": [("user", text)]}, {"configurable": {"thread_id": "s1"}})

    assert [event["trigger"] for event in watched.events("compaction")] == ["manual"]
    assert SUMMARY in contexts[-1]
    assert all(RULE in context for context in contexts)
