"""A check that gets no verdict leaves the agent to go on."""

import pytest

from seamwatch import Client
from stub_service import HANG_UP, Reply


@pytest.mark.parametrize(
    "reply", [HANG_UP, Reply(503), Reply(404), Reply(200, b"<html>"), Reply(200, {"outcome": 1})]
)
def test_a_failure_is_no_verdict(stub, session, reply):
    stub.script.append(reply)
    assert session.check("So far, so good.") is None


def test_a_hanging_service_is_given_a_deadline_and_then_left(stub, session):
    stub.open.clear()
    assert session.check("So far, so good.", timeout=0.5) is None
    assert stub.asked.wait()
    assert stub.requests[0].events[0]["deadline_ms"] <= 400


def test_private_mode_sends_no_draft(stub):
    with Client(stub.url, private_key="k" * 32) as client:
        assert client.session("bot", "s1").check("So far, so good.") is None
    assert stub.requests == []
