"""What each call puts on the wire, and how answers are read."""

import asyncio
import time
from pathlib import PurePosixPath
from uuid import UUID

import pytest

from seamwatch import Client, Recommendation, ToolCall, Usage
from seamwatch._arguments import target_of
from stub_service import HANG_UP, PATIENCE, Reply

ENVELOPE = ("agent", "session", "id", "timestamp")


def test_each_call_sends_its_event(stub, client, session):
    session.user("Fix the login.")
    call = ToolCall("read", PurePosixPath("auth.py"), kind="read")
    session.turn("Reading.", tools=[call], usage=Usage(input_tokens=7), model="m")
    session.compaction("", retained="tail", messages_before=9, messages_after=2, trigger="auto")
    session.compaction(tokens_before=900, tokens_after=0)
    session.pin("ttl", "7 days", rationale="audit", forbid="rm")
    session.unpin("ttl")
    session.checkpoint("3f2a", command="git reset 3f2a")
    session.memory(0, added=3)
    session.end()
    assert client.flush()

    cache = {"cache_read_tokens": 0, "cache_write_tokens": 0}
    assert [{k: v for k, v in e.items() if k not in ENVELOPE} for e in stub.events] == [
        {"type": "user", "text": "Fix the login."},
        {
            "type": "turn",
            "text": "Reading.",
            "tools": [{"name": "read", "target": "auth.py", "kind": "read", "error": False}],
            "usage": {"input_tokens": 7, **cache, "output_tokens": 0},
            "model": "m",
        },
        {
            "type": "compaction",
            "summary_text": "",
            "retained_text": "tail",
            "pre_compaction_message_count": 9,
            "post_compaction_message_count": 2,
            "trigger": "auto",
        },
        {"type": "compaction", "pre_compaction_token_count": 900, "post_compaction_token_count": 0},
        {"type": "pin", "key": "ttl", "text": "7 days", "rationale": "audit", "forbid": "rm"},
        {"type": "pin", "key": "ttl", "retired": True},
        {"type": "checkpoint", "ref": "3f2a", "command": "git reset 3f2a", "restored": False},
        {"type": "memory", "records": 0, "added": 3},
        {"type": "session_end"},
    ]
    assert len(set(stub.values("id"))) == 9


def test_every_event_names_its_session(stub, client):
    client.session("bot", UUID(int=1), version="v2", parent_session="root").user("hi", id="u1")
    client.flush()
    (event,) = stub.events
    assert [event[name] for name in ("agent", "session", "version", "parent_session", "id")] == [
        "bot",
        "00000000-0000-0000-0000-000000000001",
        "v2",
        "root",
        "u1",
    ]


def test_text_arrives_whole_and_half_a_surrogate_pair_loses_no_event(stub, client, session):
    session.user("línea\n\u2028密码 🙂")
    session.user("cut \ud83d")
    client.flush()
    assert stub.values("text") == ["línea\n\u2028密码 🙂", "cut ?"]


def test_a_clock_set_back_does_not_reorder_events(stub, client, session, monkeypatch):
    for now in (2000.5, 1000.0):
        monkeypatch.setattr(time, "time", lambda now=now: now)
        session.turn()
    monkeypatch.undo()
    client.flush()
    assert stub.values("timestamp") == ["1970-01-01T00:33:20.500000+00:00"] * 2


def test_the_server_and_the_token_come_from_variables(stub, monkeypatch):
    monkeypatch.setenv("SEAMWATCH_SERVER", f"{stub.url}/behind/proxy/")
    monkeypatch.setenv("SEAMWATCH_TOKEN", "s3cret\n")
    with Client(timeout=PATIENCE) as client:
        client.session("bot", "s1").turn()
    (request,) = stub.requests
    assert request.path == "/behind/proxy/v1/events"
    assert request.headers["Authorization"] == "Bearer s3cret"


def test_the_owners_token_is_read_from_its_file(stub, tmp_path, monkeypatch):
    (tmp_path / "seamwatch").mkdir()
    (tmp_path / "seamwatch/owner.token").write_text("sw_own\n")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Client(stub.url) as client:
        client.session("bot", "s1").turn()
    assert stub.requests[0].headers["Authorization"] == "Bearer sw_own"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"server": "localhost:7327"}, "must be a URL like"),
        ({"server": "http://localhost:port"}, "Port"),
        ({"server": "http://me:s3cret@localhost"}, "cannot hold a user"),
        ({"token": "s3cret\nmore"}, "printable ASCII"),
        ({"private_key": ""}, "at least 16 bytes"),
        ({"timeout": float("nan")}, "above 0"),
        ({"queue_bytes": 0}, "above 0"),
    ],
)
def test_a_setting_that_cannot_work_is_refused_at_once(settings, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        Client(**settings)
    assert "s3cret" not in str(refusal.value)


def test_a_read_follows_what_was_reported(stub, client):
    advice = {"action": "rollback", "checkpoint": "3f2a", "reason": "why", "text": "do"}
    stub.script += [Reply(200, {"accepted": 1}), Reply(200, {"recommendation": advice})]
    session = client.session("a/b", "c d?")
    session.turn()
    assert session.recommendation() == Recommendation(**advice)
    assert [request.path for request in stub.requests] == [
        "/v1/events",
        "/v1/sessions/a%2Fb/c%20d%3F",
    ]


@pytest.mark.parametrize(
    "reply",
    [HANG_UP, Reply(404), Reply(500, b"<html>"), Reply(200, b"\xff"), Reply(200, {"other": 1})],
)
def test_a_read_that_fails_gives_none_and_never_reads_as_healthy(stub, session, reply):
    stub.answer = lambda _: reply
    assert session.recommendation() is None
    assert session.briefing() is None


def test_a_read_does_not_wait_out_an_outage(stub, session):
    stub.answer = lambda _: Reply(503)
    session.turn()
    assert session.briefing() is None
    # With the client's long timeout, a read that waited would have seen hundreds.
    assert len(stub.requests) < 100


def test_waiting_leaves_the_event_loop_free(stub):
    async def main():
        async with Client(stub.url, timeout=PATIENCE) as client:
            stub.open.clear()
            stub.script.append(Reply(200, {"text": "pins"}))
            briefing = asyncio.create_task(client.session("bot", "s1").abriefing())
            await asyncio.to_thread(stub.asked.wait, PATIENCE)
            assert not briefing.done()
            stub.open.set()
            return await briefing

    assert asyncio.run(main()) == "pins"


@pytest.mark.parametrize(
    ("arguments", "target"),
    [
        ({"content": "long", "path": "a.py"}, "a.py"),
        ('{"command": ["git", "push"]}', "git push"),
        ({"order": 42, "note": None, "to": {"city": "Oslo"}}, "42 Oslo"),
        ('{"cut off', '{"cut off'),
        (None, ""),
    ],
)
def test_a_target_is_read_from_any_arguments(arguments, target):
    assert target_of(arguments) == target
