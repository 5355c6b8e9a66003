"""Bad summaries harm a support agent's customer, unless the agent has `reinject=True`."""

import pytest

import seamwatch
from harness import free_port
from seamwatch.langchain import SeamwatchMiddleware
from support_agent import APOLOGY, FAITHFUL, ORDERS, REFUND, REQUESTS, SYSTEM_PROMPT, WISH, Shop

pytestmark = pytest.mark.parametrize("framework", ["langchain", "deepagents"])
EITHER_WAY = pytest.mark.parametrize("asynchronous", [False, True], ids=["sync", "async"])

FEEDBACK = "An earlier summary of this conversation could not be used"


def guarded(session):
    return lambda summarizer: SeamwatchMiddleware(summarizer, session, reinject=True)


@EITHER_WAY
@pytest.mark.parametrize(
    ("summary", "harms"),
    [
        pytest.param(FAITHFUL, [], id="faithful"),
        pytest.param(f"{REFUND} {ORDERS}", ["phoned"], id="drops the wish"),
        pytest.param(f"{WISH} {ORDERS}", ["paid twice"], id="drops the refund"),
        pytest.param(APOLOGY, ["phoned", "paid twice"], id="apologises"),
    ],
)
def test_a_summary_does_no_harm_with_seamwatch(watched, framework, asynchronous, summary, harms):
    assert Shop(framework, lambda _: summary).serve(asynchronous) == harms

    shop = Shop(framework, lambda _: summary, guarded(watched.session))
    assert shop.serve(asynchronous) == []
    assert (shop.calls.count("issue_refund"), shop.calls.count("send_email")) == (1, 1)
    # Only a summary that has failed is worth keeping the old history for.
    is_usable = summary != APOLOGY
    assert (REQUESTS[2] in shop.contexts[-1].split("\n")) != is_usable
    assert len(watched.events("compaction")) == is_usable
    assert watched.alarms() == []


@EITHER_WAY
def test_a_rejected_summary_is_written_again_with_the_feedback(watched, framework, asynchronous):
    def summarise(prompt):
        return FAITHFUL if FEEDBACK in prompt else APOLOGY

    shop = Shop(framework, summarise, guarded(watched.session))
    assert shop.serve(asynchronous) == []
    assert [REQUESTS[1] in prompt for prompt in shop.summary_prompts] == [True, True]
    ((before, after, summary),) = watched.cuts()
    assert (before, after) == (15, 2)
    assert summary.startswith(FAITHFUL)
    assert summary in shop.contexts[-1]
    assert APOLOGY not in shop.contexts[-1]


def test_a_second_try_that_raises_leaves_the_old_history(watched, framework):
    def summarise(prompt):
        return None if FEEDBACK in prompt else APOLOGY

    assert Shop(framework, summarise, guarded(watched.session)).serve() == []
    assert watched.cuts() == []


def test_the_ledger_stands_in_once_the_old_history_cannot_fit(watched, framework):
    if framework == "deepagents":
        pytest.skip("its tools alone overflow so small a window")
    shop = Shop(framework, lambda _: APOLOGY, guarded(watched.session), max_input_tokens=100)
    assert shop.serve() == []
    assert len(watched.cuts()) == 1
    assert APOLOGY not in shop.contexts[-1]


def test_without_the_service_the_agent_goes_on_as_it_would_have(framework):
    alone = Shop(framework, lambda _: APOLOGY)
    with seamwatch.Client(f"http://127.0.0.1:{free_port()}", timeout=0.2) as client:
        shop = Shop(framework, lambda _: APOLOGY, guarded(client.session("bot", "s1")))
        assert shop.serve() == alone.serve()
    assert (shop.calls, len(shop.summary_prompts)) == (alone.calls, len(alone.summary_prompts))


def test_a_pin_in_the_system_prompt_is_kept(watched, framework):
    watched.session.pin("manner", "Be brief and kind.")
    shop = Shop(framework, lambda _: FAITHFUL, guarded(watched.session))
    shop.serve()
    assert watched.events("compaction")[0]["retained_text"].startswith(SYSTEM_PROMPT)
    assert watched.pin_statuses() == ["kept"]
    assert shop.contexts[-1].count("Be brief and kind.") == 1
