import asyncio

import pytest

from seamwatch import BarrierError, Client
from seamwatch._digest import digest
from stub_service import HANG_UP, Reply


@pytest.fixture
def store():
    return {"a", "b", "c", "d"}


def test_the_trace_is_committed_before_the_body_and_the_receipt_follows(
    stub, client, session, store
):
    session.turn()
    with session.forgetting(iter("aba"), size=store.__len__, reason="ttl", added=1) as receipt:
        assert stub.values("type") == ["turn", "memory", "forget", "forget", "compaction"]
        store -= {"a", "b"}
    client.flush()

    _, before, first, second, compaction, after = stub.events
    assert stub.requests[1].events == [before, first, second, compaction]
    assert (before["records"], before["added"]) == (4, 1)
    assert [(f["record"], f["reason"], f["compaction"]) for f in (first, second)] == [
        ("a", "ttl", compaction["id"]),
        ("b", "ttl", compaction["id"]),
    ]
    assert (compaction["records_before"], compaction["records_after"]) == (4, 2)
    assert (after["records"], after["receipt"], receipt) == (2, "receipt-1", "receipt-1")


def test_a_lost_answer_is_asked_for_again_under_the_same_ids(stub, session, store):
    stub.script += [HANG_UP, Reply(503)]
    with session.forgetting("abc", size=store.__len__):
        assert [request.events for request in stub.requests] == [stub.events] * 3
    assert stub.values("record") == ["abc"]


@pytest.mark.parametrize(
    "reply",
    [
        HANG_UP,
        Reply(503),
        Reply(401),
        Reply(422, {"error": "invalid"}),
        Reply(200, b"<html>"),
        Reply(200, {"accepted": 3}),
    ],
)
@pytest.mark.parametrize("backlog", [0, 1])
def test_without_a_receipt_the_body_does_not_run(stub, store, reply, backlog):
    stub.answer = lambda _: reply
    with Client(stub.url, timeout=0.2) as client:
        session = client.session("bot", "s1")
        for _ in range(backlog):
            session.turn()
        with pytest.raises(BarrierError), session.forgetting(["a"], size=store.__len__):
            store.clear()
    assert len(store) == 4


def test_a_hanging_service_or_a_closed_client_holds_the_barrier(stub, store):
    stub.open.clear()
    with Client(stub.url, timeout=0.2) as client:
        barrier = client.session("bot", "s1").forgetting(["a"], size=store.__len__)
        with pytest.raises(BarrierError, match="timed out"), barrier:
            store.clear()
    with pytest.raises(BarrierError, match="closed"), barrier:
        store.clear()
    assert len(store) == 4


def test_a_body_that_fails_halfway_reports_what_is_really_left(stub, client, session, store):
    def delete():
        with session.forgetting(["a", "z"], size=store.__len__):
            store.remove("a")
            store.remove("z")

    with pytest.raises(KeyError):
        delete()
    client.flush()
    assert stub.values("records") == [4, 3]


def test_the_store_may_be_asynchronous(stub, client, session, store):
    async def size():
        return len(store)

    async def main():
        async with session.forgetting(["a"], size=size):
            assert stub.values("record") == ["a"]
            store.remove("a")
        await client.aflush()

    asyncio.run(main())
    assert stub.values("records") == [4, 3]
    with pytest.raises(TypeError, match="async with"), session.forgetting(["b"], size=size):
        store.clear()


def test_a_deletion_too_large_for_one_request_ends_with_its_compaction(stub, session):
    with session.forgetting(range(50_010), size=lambda: 60_000):
        assert len(stub.requests) == 2
        assert len(set(stub.values("record"))) == 50_010
        assert stub.events[-1]["type"] == "compaction"


def test_the_digest_is_the_one_that_the_manual_gives():
    assert digest(["m6", "m7", "note-7"], cells=8)[:3] == [
        "00000001e341fcc488934e256d36",
        "0000000266d2fcaa588bd250035874652d37",
        "00000001675edad72a7dea4a6e6f74652d37",
    ]


def test_a_barrier_needs_a_way_to_read_the_store(session):
    with pytest.raises(TypeError, match="`ids` or `size`"):
        session.forgetting(["a"])
