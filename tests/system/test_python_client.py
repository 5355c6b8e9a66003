"""The Python client against the real service."""

import asyncio
import random
import re
import runpy
from contextlib import ExitStack

import pytest

import seamwatch
from harness import PATIENCE, REPOSITORY, wait_for
from seamwatch import ToolCall
from watched import RULE, SUMMARY, Watched

EXAMPLES = sorted((REPOSITORY / "clients/python/examples").glob("*.py"))


def test_a_lost_pin_is_advised_back_and_repaired(watched):
    session = watched.session
    session.pin("refund-limit", RULE)
    session.user(RULE)
    session.turn("Noted.")
    session.compaction(SUMMARY)

    advice = asyncio.run(session.arecommendation())
    assert advice.action == "reinject"
    assert RULE in advice.text
    assert RULE in session.briefing()

    session.pin("refund-limit", RULE)
    assert session.recommendation().action == "none"
    assert watched.alarms() == [("fact_lost", True)]


def test_a_broken_rule_is_advised_back_to_its_checkpoint(watched):
    session = watched.session
    session.pin("no-force-push", forbid=r"push.*--force")
    session.turn("Committing.", tools=[ToolCall("bash", "git commit")])
    session.checkpoint("3f2a91c", command="git reset --hard 3f2a91c")
    session.compaction(SUMMARY)
    session.turn(tools=[ToolCall("bash", "git push --force", kind="run")])

    advice = session.recommendation()
    assert (advice.action, advice.checkpoint) == ("rollback", "3f2a91c")
    session.checkpoint("3f2a91c", restored=True)
    assert session.recommendation().action == "none"


def test_any_names_make_a_session(watched):
    session = watched.client.session("team/bot", "täsk 1?#%2F")
    assert session.recommendation() is None
    session.turn("Hello.")
    assert session.recommendation().action == "none"


@pytest.mark.parametrize("private_key", [None, "a secret of the agent's own"])
def test_the_barrier_is_proven(service, private_key):
    store = set(range(4000))
    with seamwatch.Client(service.url, private_key=private_key, timeout=PATIENCE) as client:
        watched = Watched(service, client)
        with watched.session.forgetting(range(3000), size=store.__len__):
            store -= set(range(3000))
        (boundary,) = watched.results()["boundaries"]
    assert (boundary["observation"], boundary["barrier"]) == ("observed", "proven")
    assert boundary["forgetting"] == {"record_delta": 3000, "traced": 3000, "unexplained": 0}


def test_deleting_more_than_was_announced_is_caught(watched):
    store = set(range(100))
    with watched.session.forgetting(range(10), size=store.__len__):
        store -= set(range(20))
    assert watched.alarms() == [("unobserved_forgetting", False)]


@pytest.mark.parametrize("private_key", [None, "a secret of the agent's own"])
@pytest.mark.parametrize("size", [10, 5000])
def test_with_ids_the_wrong_deletion_and_a_silent_one_are_named(service, size, private_key):
    store = {f"m{number}" for number in range(size)}
    with seamwatch.Client(service.url, private_key=private_key, timeout=PATIENCE) as client:
        watched = Watched(service, client)
        with watched.session.forgetting(["m1", "m2", "absent"], ids=lambda: store):
            store -= {"m1", "m2"}
            store.add("merged")
        with watched.session.forgetting(["m6"], ids=lambda: store):
            store.remove("m7")
        store.remove("m8")
        store.add("new")
        watched.session.memory(store)
        right, wrong, silent = watched.results()["boundaries"]

    assert (right["barrier"], right["deletion"]["basis"], right["findings"]) == (
        "proven",
        "ids",
        [],
    )
    assert (wrong["observation"], wrong["barrier"]) == ("unobserved", "unproven")
    named = [wrong["deletion"]["stayed"], *(it["deletion"]["vanished"] for it in (wrong, silent))]
    ids = [record for records in named for record in records["ids"]]
    assert list(map(len, ids)) == [32] * 3 if private_key else ids == ["m6", "m7", "m8"]


def test_a_pin_goes_with_its_record(watched):
    store = {"m6", "m7"}
    watched.session.pin("refund-limit", RULE, record="m7")
    with watched.session.forgetting(["m6"], ids=lambda: store):
        store.remove("m7")
    assert watched.pin_statuses() == ["lost"]
    assert RULE in watched.session.briefing()


def test_a_draft_is_checked_against_what_is_still_queued(watched):
    session = watched.session
    session.user(RULE)
    session.turn("Noted.")
    check = asyncio.run(session.acheck(SUMMARY))
    assert (check.outcome, [missing.text for missing in check.missing]) == ("repair", [RULE])
    assert session.check(check.summary_text).outcome == "pass"
    assert session.check(SUMMARY, retained=RULE).outcome == "pass"
    assert [fault.kind for fault in session.check("").faults] == ["summary_failed"]
    assert watched.results()["events"] == 2


def test_what_a_full_queue_dropped_reads_as_unobserved(service):
    with seamwatch.Client(service.url, timeout=PATIENCE, queue_bytes=5000) as client:
        watched = Watched(service, client)
        service.kill()
        for number in range(100):
            watched.session.turn(f"turn {number}")
        service.start()
        results = watched.results()
    (boundary,) = results["boundaries"]
    assert (boundary["observation"], boundary["turn"]) == ("unobserved", results["turns"])
    assert boundary["findings"][0]["evidence"]["events"] == client.dropped == 100 - results["turns"]
    assert results["severity"] == "warning"


def test_an_invalid_event_does_not_lose_its_batch(service, caplog):
    # A warning that an earlier test has drawn is repeated only at this level.
    caplog.set_level("DEBUG", logger="seamwatch")
    with seamwatch.Client(service.url, timeout=PATIENCE) as client:
        watched = Watched(service, client)
        watched.session.turn("before")
        watched.session.pin("broken", forbid="(unclosed")
        watched.session.memory(-1)
        watched.session.turn("after")
        assert [turn["text"] for turn in watched.events("turn")] == ["before", "after"]
    assert client.dropped == 2
    assert "forbid" in caplog.text


def test_a_crash_of_the_service_loses_and_repeats_nothing(service, watched):
    texts = [f"turn {number}" for number in range(300)]
    for number, text in enumerate(texts):
        watched.session.turn(text)
        if number == 100:
            wait_for(lambda: service.session("bot", "s1"), "the first batch")
        if number == 200:
            service.kill()
    assert watched.session.recommendation() is None
    service.start()
    assert [turn["text"] for turn in watched.events("turn")] == texts


def work(session, subject, tools, turns):
    """Turns on `subject`, a string of words, which vary as an agent's do."""
    words, choose = subject.split(), random.Random(turns)
    for _ in range(turns):
        call = ToolCall(choose.choice(tools), "/".join(choose.sample(words, 2)))
        session.turn(" ".join(choose.sample(words, 6)), tools=[call])


@pytest.mark.parametrize(("wanders", "verdict"), [(False, "stable"), (True, "drifted")])
def test_private_mode_still_gets_a_verdict(service, wanders, verdict):
    login = "token refresh login cookie expiry session password scope header signature nonce hash"
    recipes = "flour butter oven sugar whisk dough yeast bake salt cream knead proof"
    with seamwatch.Client(service.url, private_key="k" * 32, timeout=PATIENCE) as client:
        watched = Watched(service, client)
        work(watched.session, login, ["read", "edit", "test"], 80)
        watched.session.compaction(SUMMARY)
        if wanders:
            work(watched.session, recipes, ["browse"], 20)
        else:
            work(watched.session, login, ["read", "edit", "test"], 20)
        results = watched.results()
        assert watched.events("turn") == []
    assert (results["turns"], results["boundaries"][0]["verdict"]) == (100, verdict)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_each_example_reports_a_boundary(service, example, monkeypatch, patient_clients):
    monkeypatch.setenv("SEAMWATCH_SERVER", service.url)
    runpy.run_path(str(example))
    patient_clients.close()
    wait_for(lambda: service.get("/v1/boundaries")["items"], "a boundary")


def test_the_manual_runs(service, monkeypatch, patient_clients, capsys):
    monkeypatch.setenv("SEAMWATCH_SERVER", service.url)
    manual = (REPOSITORY / "docs/python.md").read_text().partition("\n## Adapters")[0]
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    patient_clients.close()
    assert RULE in capsys.readouterr().out
    boundaries = service.get("/v1/sessions/support-bot/ticket-4711")["boundaries"]
    assert [boundary["barrier"] for boundary in boundaries] == ["unproven", "proven"]


@pytest.fixture
def patient_clients(monkeypatch):
    """Gives the clients that a script makes a timeout which a busy machine cannot use up."""
    with ExitStack() as clients:
        real = seamwatch.Client
        monkeypatch.setattr(
            seamwatch, "Client", lambda: clients.enter_context(real(timeout=PATIENCE))
        )
        yield clients
