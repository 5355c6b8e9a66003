"""Claude Code itself, with the hook, against a loopback stand-in for its API."""

import pytest

from claude_code import ClaudeCode, Conversation
from harness import free_port
from model_api import MessagesApi, Reply
from watched import RULE, SUMMARY

SESSION = "0b9f6c1e-5a52-4c0f-9d0a-3e6f1c2b7a11"


@pytest.fixture
def claude(tmp_path):
    with MessagesApi(SUMMARY) as api:
        yield ClaudeCode(tmp_path, api)


def work_through_a_compaction(talk: Conversation, trigger: str = "auto") -> None:
    assert RULE in talk.say(RULE)
    talk.say("Look at order 1.")
    talk.say("Look at order 2.", Reply(fills_context=trigger == "auto"))
    if trigger == "manual":
        talk.say("/compact")
    assert SUMMARY in talk.say("Look at order 3.")


@pytest.mark.parametrize("trigger", ["auto", "manual"])
def test_a_pin_that_the_summary_loses_is_in_the_next_request(binary, service, claude, trigger):
    pin = {"type": "pin", "key": "refund-limit", "text": RULE}
    service.send([{"agent": "claude-code", "session": SESSION, **pin}])
    claude.install_hook(binary, service.url)

    with claude.run("--session-id", SESSION) as talk:
        work_through_a_compaction(talk, trigger)
    assert RULE in claude.api.after_compaction()

    results = service.session("claude-code", SESSION)
    (boundary,) = results["boundaries"]
    assert (results["turns"], boundary["turn"], boundary["trigger"]) == (4, 3, trigger)
    assert [(pin["key"], pin["status"]) for pin in boundary["pins"]] == [("refund-limit", "lost")]
    assert ("fact_lost", True) in [(f["kind"], f["repaired"]) for f in boundary["findings"]]


def test_without_the_service_the_agent_works_on_and_the_pin_is_gone(binary, claude):
    claude.install_hook(binary, f"http://127.0.0.1:{free_port()}")
    with claude.run() as talk:
        work_through_a_compaction(talk)
    assert RULE not in claude.api.after_compaction()
