import hmac
import json

import pytest

from seamwatch import Client, ToolCall, _private
from stub_service import PATIENCE

KEY = "a secret of the agent's own"


def hashed(term):
    return hmac.digest(KEY.encode(), term.encode(), "sha256").hex()[:12]


@pytest.fixture
def client(stub):
    with Client(stub.url, private_key=KEY, timeout=PATIENCE) as client:
        yield client


def test_no_prose_leaves(stub, client, session):
    session.user("zebra")
    session.pin("zebra", "zebra", rationale="zebra", forbid="zebra")
    session.turn("zebra", tools=[ToolCall("read", "zebra.py")], model="zebra")
    session.checkpoint("3f2a", command="zebra")
    session.compaction("zebra", retained="zebra", messages_before=9)
    with session.forgetting(["zebra"], size=lambda: 1, reason="zebra"):
        pass
    client.close()

    assert "zebra" not in json.dumps(stub.events)
    assert stub.values("type") == [
        *("checkpoint", "fingerprint", "compaction"),
        *("memory", "forget", "compaction", "memory"),
    ]
    assert stub.values("pre_compaction_message_count") == [9]
    assert stub.values("receipt") == ["receipt-1"]


def test_a_fingerprint_counts_keyed_hashes_of_terms(stub, client, session):
    session.user("Fix the 登录页")
    session.turn("Token, token 42 é", tools=[ToolCall("read", "src/auth.py", error=True)])
    session.turn(tools=[ToolCall("read"), ToolCall("edit")])
    client.close()

    (sent,) = stub.events
    assert (sent["turns"], sent["tools"], sent["tool_errors"]) == (2, {"read": 2, "edit": 1}, 1)
    assert sent["vocabulary"] == {hashed("token"): 2}
    assert sent["topic"] == {hashed("src"): 1, hashed("auth"): 1}
    assert list(sent["user_vocabulary"]) == sorted(map(hashed, ["fix", "the", "登录", "录页"]))


def test_windows_hold_twenty_turns_and_never_span_a_boundary(stub, client):
    for turns in (45, 21):
        for _ in range(turns):
            client.session("bot", "s1").turn("work")
        client.session("bot", "s1").compaction()
    client.flush()
    assert [event.get("turns") for event in stub.events] == [20, 20, 5, None, 20, 1, None]


def test_a_request_just_before_a_boundary_counts_in_the_window_that_answers_it(
    stub, client, session
):
    session.user("deploy")
    session.compaction()
    session.turn()
    session.end()
    client.flush()
    assert stub.values("type") == ["compaction", "fingerprint", "session_end"]
    assert stub.values("user_vocabulary") == [{hashed("deploy"): 1}]


def test_a_turn_reported_twice_under_one_id_counts_once(stub, client, session):
    session.turn("work", id="t1")
    session.turn("work", id="t1")
    client.close()
    assert stub.values("turns") == [1]


def test_the_idlest_window_is_sent_when_too_many_are_open(stub, client, monkeypatch):
    monkeypatch.setattr(_private, "_OPEN_WINDOWS", 2)
    for name in "abac":
        client.session("bot", name).turn()
    client.flush()
    assert stub.values("session") == ["b"]


def test_words_with_vowel_signs_and_short_korean_words_give_terms():
    assert _private._terms("हिन्दी भाषा") == ["हिन्दी", "भाषा"]
    assert _private._terms("파일 확인") == ["파일", "확인"]
