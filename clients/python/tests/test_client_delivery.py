"""Batches, retries and drops."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from seamwatch import Client, ToolCall
from stub_service import HANG_UP, PATIENCE, Reply


def report(session, count):
    texts = [str(number) for number in range(count)]
    for text in texts:
        session.turn(text)
    return texts


def test_events_leave_without_a_flush(stub, session):
    session.turn()
    assert stub.asked.wait(PATIENCE)


def test_reporting_goes_on_while_the_service_hangs_and_then_leaves_in_batches(
    stub, client, session
):
    stub.open.clear()
    texts = report(session, 2500)
    stub.open.set()
    assert client.flush()
    assert stub.values("text") == texts
    sizes = [len(request.events) for request in stub.requests]
    assert max(sizes) == 1000
    assert len(sizes) <= 4


def test_threads_lose_nothing_and_keep_their_order(stub, client):
    with ThreadPoolExecutor(8) as pool:
        sent = list(pool.map(lambda n: report(client.session("bot", str(n)), 200), range(8)))
    client.flush()
    assert [[e["text"] for e in stub.events if e["session"] == str(n)] for n in range(8)] == sent


@pytest.mark.parametrize(
    "failure",
    [
        HANG_UP,
        Reply(503, {"error": "busy"}),
        Reply(502, b"<html>Bad Gateway</html>"),
        Reply(401, {"error": "wrong token"}),
        Reply(200, b"<html>Sign in</html>"),
        Reply(302, headers={"Location": "/elsewhere"}),
        Reply(429, headers={"Retry-After": "soon"}),
    ],
)
def test_a_failed_batch_is_sent_again_under_the_same_ids(stub, client, session, failure):
    stub.script += [failure, failure]
    session.turn("once")
    assert client.flush()
    assert [request.events for request in stub.requests] == [stub.events] * 3
    assert client.dropped == 0


def test_a_flush_does_not_shorten_the_pause_that_the_service_asked_for(stub, client, session):
    stub.script.append(Reply(429, headers={"Retry-After": "1"}))
    start = time.monotonic()
    session.turn()
    assert client.flush()
    assert time.monotonic() - start >= 1


@pytest.mark.parametrize("status", [400, 403, 413, 422])
def test_a_refused_event_does_not_take_its_batch_along(stub, client, session, caplog, status):
    def refuse_some(request):
        bad = [i for i, event in enumerate(request.events) if event.get("text") in ("3", "17")]
        if not bad:
            return stub.accept(request)
        if status != 422:
            return Reply(status, {"error": "too long"})
        faults = [{"index": index, "field": "text", "message": "too long"} for index in bad]
        return Reply(422, {"error": "invalid", "events": faults})

    stub.answer = refuse_some
    texts = report(session, 20)
    assert client.flush()
    assert client.flush()
    assert sum(stub.values("events")) == 2
    assert stub.values("text") == [text for text in texts if text not in ("3", "17")]
    assert client.dropped == 2
    assert "too long" in caplog.text


def test_what_json_cannot_hold_is_dropped_and_not_raised(stub, client, session, caplog):
    circle = []
    circle.append(circle)
    session.turn(object())
    session.turn(tools=circle)
    session.turn(tools=[ToolCall(threading.Lock())])
    session.memory(float("nan"))
    session.turn("good")
    client.flush()
    assert stub.values("text") == ["good"]
    assert client.dropped == 4
    assert "a turn event is not valid: JSON cannot hold a value of type object" in caplog.text


def test_a_full_queue_drops_new_turns_and_keeps_room_for_pins(stub, caplog):
    stub.open.clear()
    with Client(stub.url, timeout=PATIENCE, queue_bytes=10_000) as client:
        session = client.session("bot", "s1")
        texts = report(session, 500)
        session.pin("ttl")
        stub.open.set()
    kept = stub.values("text")
    assert kept == texts[: len(kept)]
    assert client.dropped == 500 - len(kept) > 400
    assert stub.values("type")[-2:] == ["gap", "pin"]
    assert sum(stub.values("events")) == client.dropped
    assert [message for message in caplog.messages if "dropped" in message] == [
        "seamwatch dropped 1 of its events (1 in all): the queue is full"
    ]


def test_closing_counts_what_could_not_be_sent_and_what_comes_later(stub, caplog):
    stub.answer = lambda _: Reply(503)
    with Client(stub.url, timeout=0.2) as client:
        session = client.session("bot", "s1")
        report(session, 3)
        assert not client.flush()
    assert client.dropped == 3
    assert "closed with 3 of its events unsent" in caplog.text
    session.turn()
    client.close()
    assert client.dropped == 4


def test_closing_reports_what_it_gives_up_on_if_the_service_takes_that(stub):
    def only_gaps(request):
        return stub.accept(request) if request.events[0]["type"] == "gap" else Reply(503)

    stub.answer = only_gaps
    with Client(stub.url, timeout=1) as client:
        report(client.session("bot", "s1"), 3)
        report(client.session("bot", "s2"), 1)
    assert [(gap["session"], gap["events"]) for gap in stub.events] == [("s1", 3), ("s2", 1)]
    assert stub.events[0]["timestamp"] == stub.requests[0].events[0]["timestamp"]


def test_a_refused_gap_makes_no_other(stub, client, session):
    stub.answer = lambda _: Reply(403, {"error": "not for this agent"})
    session.turn()
    for _ in range(4):
        assert client.flush()
    assert [request.events[0]["type"] for request in stub.requests] == ["turn", "gap"]
    assert client.dropped == 1
