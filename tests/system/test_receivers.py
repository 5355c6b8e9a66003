"""Deliveries against a real Alertmanager, the reference verifier and the published limits."""

import json
import shutil
import subprocess
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from harness import fetch, free_port, wait_for

SECRET = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
AGENT = "<!channel> & " + "語" * 60


class Inbox(ThreadingHTTPServer):
    """Accepts every request, and keeps its headers and body."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Accept)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.requests: list[tuple[dict[str, str], bytes]] = []

    def bodies(self, count: int) -> list[dict]:
        wait_for(lambda: len(self.requests) >= count, f"{count} requests")
        return [json.loads(body) for _, body in self.requests]


class Accept(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((dict(self.headers), body))
        self.send_response(202)
        self.end_headers()


@pytest.fixture
def inbox() -> Iterator[Inbox]:
    with Inbox() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def alertmanager(tmp_path: Path) -> Iterator[str]:
    program = shutil.which("prometheus-alertmanager") or shutil.which("alertmanager")
    assert program, "Alertmanager is missing: run tests/system/run, which installs it"
    config = tmp_path / "alertmanager.yml"
    config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--config.file={config}", f"--storage.path={tmp_path}", "--cluster.listen-address="]
    with subprocess.Popen([program, *flags, f"--web.listen-address={address}"]) as process:
        try:
            wait_for(lambda: fetch(f"http://{address}/-/ready"), "Alertmanager to start")
            yield f"http://{address}"
        finally:
            process.kill()


def damage(session: str) -> list[dict]:
    """A critical alert with many findings, whose text is long and full of markup."""
    text = "Keep <!here> & <https://example.com|this> in shard {} of " + "<&>語 " * 100
    pins = [{"type": "pin", "key": f"<@U{n}>", "text": text.format(n)} for n in range(30)]
    compaction = {
        "type": "compaction",
        "summary_text": "The invoice export is written and its tests pass.",
        "records_before": 9,
        "records_after": 1,
    }
    return [{"agent": AGENT, "session": session, **event} for event in [*pins, compaction]]


def storm(service) -> None:
    """With `group_after = 1`, one alert goes out alone and eleven as a group."""
    service.send([event for n in range(12) for event in damage(f"{n}" + "<&>" * 60)])


def test_the_reference_library_verifies_a_webhook(serve, inbox):
    service = serve("--webhook", inbox.url, env={"SEAMWATCH_WEBHOOK_SECRET": SECRET})
    service.send(damage("s1"))
    inbox.bodies(1)
    headers, body = inbox.requests[0]
    assert Webhook(SECRET).verify(body, headers)["data"]["agent"] == AGENT
    with pytest.raises(WebhookVerificationError):
        Webhook(SECRET).verify(body + b" ", headers)


def test_alertmanager_holds_an_alert_past_its_expiry(serve, alertmanager):
    receiver = f'name = "am", kind = "alertmanager", url = "{alertmanager}", resend_every = "1s"'
    service = serve(config=f"receivers = [{{ {receiver} }}]")
    service.send(damage("s1"))

    def active() -> list[dict]:
        return fetch(f"{alertmanager}/api/v2/alerts")

    (first,) = wait_for(active, "the alert")
    (alert,) = service.get("/v1/alerts")["items"]
    assert first["labels"]["alert_id"] == alert["id"]
    assert first["generatorURL"] == alert["url"]

    expiry = datetime.fromisoformat(first["endsAt"])
    (held,) = wait_for(lambda: datetime.now(UTC) > expiry and active(), "the expiry to pass")
    assert (held["fingerprint"], held["startsAt"]) == (first["fingerprint"], first["startsAt"])


def test_alertmanager_drops_an_alert_as_soon_as_it_is_resolved(serve, alertmanager):
    # Left to expire, the alert would outlast the test.
    receiver = f'name = "am", kind = "alertmanager", url = "{alertmanager}", resend_every = "1h"'
    service = serve(config=f"receivers = [{{ {receiver} }}]")
    service.send(damage("s1"))
    (alert,) = wait_for(lambda: fetch(f"{alertmanager}/api/v2/alerts"), "the alert")
    service.post(f"/v1/alerts/{alert['labels']['alert_id']}/resolve", {})
    wait_for(lambda: fetch(f"{alertmanager}/api/v2/alerts") == [], "the resolution")


def test_slack_messages_are_within_its_limits_and_mention_nobody(serve, inbox):
    config = """
        alerts = { group_after = 1, group_wait = "3s" }
        receivers = [{ name = "chat", kind = "slack", url.env = "SLACK_URL" }]
    """
    storm(serve(config=config, env={"SLACK_URL": inbox.url}))
    wait_for(lambda: "alerts for" in inbox.bodies(2)[-1]["text"], "a group")
    texts = []
    for message in inbox.bodies(2):
        assert len(message["blocks"]) <= 50
        assert "&lt;!channel&gt; &amp;" in message["text"]
        *sections, link = (block["text"]["text"] for block in message["blocks"])
        assert link.startswith("<http://127.0.0.1:")
        texts += [message["text"], *sections, link[1:-1]]
    assert all(1 <= len(text) <= 3000 and not {"<", ">"} & set(text) for text in texts)
    assert any(len(text.encode()) > 2990 and text.endswith("…") for text in texts)


def test_pagerduty_events_are_within_its_limits_and_follow_the_alert(serve, inbox):
    config = f"""
        alerts = {{ group_after = 1, group_wait = "3s" }}
        [[receivers]]
        name = "pager"
        kind = "pagerduty"
        url = "{inbox.url}"
        routing_key.env = "ROUTING_KEY"
    """
    service = serve(config=config, env={"ROUTING_KEY": "k" * 32})
    service.send(damage("s1"))
    (alert,) = service.get("/v1/alerts")["items"]
    for action in ("acknowledge", "resolve"):
        service.post(f"/v1/alerts/{alert['id']}/{action}", {})
    events = inbox.bodies(3)
    assert [event["event_action"] for event in events] == ["trigger", "acknowledge", "resolve"]
    assert len({event["dedup_key"] for event in events}) == 1

    storm(service)
    for event in (events[0], inbox.bodies(4)[3]):
        assert event["routing_key"] == "k" * 32
        assert len(event["dedup_key"]) <= 255
        assert 1 <= len(event["payload"]["summary"]) <= 1024
        assert (event["payload"]["source"], event["payload"]["severity"]) == (AGENT, "critical")
    assert all(len(body) <= 512_000 for _, body in inbox.requests)
