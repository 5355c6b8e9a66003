"""Codex itself, with the hook, against a loopback stand-in for its API."""

import json

import pytest

from codex import Codex
from commands import succeeds
from model_api import Reply, ResponsesApi
from watched import RULE, SUMMARY, losses

CONFIG = f'[[agents.codex.pins]]\nkey = "limit"\ntext = "{RULE}"'
LOOK = {"tool": "exec_command", "arguments": {"cmd": "true"}}


@pytest.fixture
def service(serve):
    return serve(config=CONFIG)


@pytest.fixture
def codex(binary, service, tmp_path):
    with ResponsesApi(SUMMARY) as api:
        codex = Codex(tmp_path, api)
        codex.install_hook(binary, service.url)
        yield codex


def test_a_lost_pin_is_in_the_request_after_each_kind_of_compaction(binary, service, codex):
    with codex.run() as app:
        thread = app.open()
        assert RULE not in app.say(thread, "Look at the first order.")
        app.say(thread, "Look at the next.", Reply(**LOOK, fills_context=True))
        assert RULE in codex.api.after_compaction()
        app.compact(thread)
        app.say(thread, "Look at the last.")
        assert codex.api.after_compaction().count(RULE) == 1

    results = service.session("codex", thread)
    assert [boundary["trigger"] for boundary in results["boundaries"]] == ["auto", "manual"]
    assert (results["turns"], losses(results)) == (4, [("limit", True)] * 2)
    assert service.get("/v1/alerts")["items"] == []

    # The transcript alone shows the repairs.
    analyze = ["analyze", "--json", "--config", service.folder / "config.toml"]
    assert json.loads(succeeds(binary, *analyze, codex.transcript(thread))) == [results]


def test_a_resume_and_a_fork_go_on_from_what_was_known(service, codex):
    fact = "Each parcel costs 14 euros."
    with codex.run() as app:
        thread = app.open()
        app.say(thread, "Look at the first order.")
        service.send(
            [{"agent": "codex", "session": thread, "type": "pin", "key": "fee", "text": fact}]
        )
        app.compact(thread)

    with codex.run() as app:
        app.open("resume", threadId=thread)
        assert app.say(thread, "Look at the next.").count(fact) == 1
        fork = app.open("fork", threadId=thread)
        assert app.say(fork, "Look at another.").count(fact) == 1
        app.compact(fork)
        assert app.say(fork, "Look at the last.").count(fact) == 1

    results = service.session("codex", fork)
    assert (results["turns"], results["forked_from"]) == (2, thread)
    assert losses(results) == [("limit", True), ("fee", True)]


def test_a_revert_that_takes_back_the_briefing_brings_it_again(service, codex):
    with codex.run() as app:
        thread = app.open()
        app.say(thread, "Look at the first order.")
        app.compact(thread)
        assert RULE in app.say(thread, "Always cancel the orders from Porto.")
        app.ask("thread/revert", threadId=thread, beforeTurnId=app.turn)
        context = app.say(thread, "Look at the next.")
        assert (context.count(RULE), "Porto" in context) == (1, False)
        assert app.say(thread, "Look at the last.").count(RULE) == 1

    results = service.session("codex", thread)
    assert (results["turns"], losses(results)) == (4, [("limit", True)])


def test_a_sub_agent_is_briefed_after_its_next_call(service, codex):
    task = "Count the orders."
    spawn = Reply(tool="multi_agent_v1.spawn_agent", arguments={"message": task})
    work = [Reply(**LOOK, fills_context=True, after=task), Reply(**LOOK, after=task)]
    with codex.run() as app:
        thread = app.open()
        app.say(thread, "Delegate the count.", spawn, *work)
        sub_agent = app.finish_turn()

    contexts = map(codex.api.context, range(len(codex.api.requests)))
    assert [RULE in context for context in contexts if SUMMARY in context] == [False, True]
    results = service.session("codex", sub_agent)
    assert (results["parent_session"], losses(results)) == (thread, [("limit", True)])


def test_an_unsaved_session_gets_its_pins(codex):
    with codex.run() as app:
        thread = app.open(ephemeral=True)
        app.say(thread, "Look at the first order.", Reply(**LOOK, fills_context=True))
    assert RULE in codex.api.after_compaction()
