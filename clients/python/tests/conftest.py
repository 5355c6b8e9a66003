import threading

import pytest

import seamwatch
from seamwatch import _log
from stub_service import PATIENCE, StubService


@pytest.fixture(autouse=True)
def _fresh_start(monkeypatch):
    monkeypatch.delenv("SEAMWATCH_SERVER", raising=False)
    monkeypatch.delenv("SEAMWATCH_TOKEN", raising=False)
    monkeypatch.setattr(_log, "_last_warned", {})


@pytest.fixture
def stub():
    with StubService() as stub:
        threading.Thread(target=stub.serve_forever, args=[0.01], daemon=True).start()
        yield stub
        stub.open.set()
        stub.shutdown()


@pytest.fixture
def client(stub):
    with seamwatch.Client(stub.url, timeout=PATIENCE) as client:
        yield client
        stub.answer = stub.accept


@pytest.fixture
def session(client):
    return client.session("bot", "s1")
