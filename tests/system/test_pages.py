"""The pages, in Chromium."""

import json
import shutil
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from harness import PATIENCE, wait_for

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 360, "height": 740}
EVENTS = [
    {"agent": "coder", "session": "auth/7", **event}
    for event in [
        {"type": "pin", "key": "ttl", "text": "Invite links expire after 14 days."},
        {"type": "turn", "text": MARKUP},
        {"type": "compaction", "summary_text": f"{MARKUP}\nInvite links expire after 30 days."},
    ]
]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    assert path, "Chromium is missing: run tests/system/run, which installs it"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


def _pages(browser: Browser, **options: object) -> Iterator[Page]:
    """Gives a page, and fails the test if a script broke or the policy refused anything."""
    with browser.new_context(**options) as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        yield page
        assert errors == []


@pytest.fixture
def page(browser):
    yield from _pages(browser, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page_without_scripts(browser):
    yield from _pages(browser, java_script_enabled=False)


class Receiver(HTTPServer):
    """A webhook on loopback that answers with `status`, and keeps what it accepts."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = self.server.status
            if status == 200:
                self.server.accepted.append(body)
            self.send_response(status)
            self.end_headers()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.accepted = []


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def only_alert(service):
    [alert] = service.get("/v1/alerts")["items"]
    return alert


def test_an_alert_leads_to_its_evidence_and_is_acknowledged_by_keyboard(serve, receiver, page):
    service = serve("--webhook", receiver.url)
    service.send(EVENTS)
    page.goto(wait_for(lambda: receiver.accepted, "the alert")[0]["data"]["url"])

    expect(page.get_by_role("heading", level=1)).to_have_text("Pinned fact changed")
    expect(page.locator("mark")).to_have_text("Invite links expire after 30 days.")
    expect(page.locator("pre:has(mark)")).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert page.title().startswith("Pinned fact changed")

    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("input[name=note]:focus").count():
            break
    page.keyboard.type("On it")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Alert")).to_contain_text("Alert acknowledged")
    alert = only_alert(service)
    assert (alert["state"], alert["note"]) == ("acknowledged", "On it")


def test_the_recommendation_is_copied_word_for_word(service, page):
    service.send(EVENTS)
    page.goto(f"{service.url}/sessions/coder/auth%2F7")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_attached()
    text = service.session("coder", "auth/7")["recommendation"]["text"]
    assert "14 days" in text
    assert page.evaluate("navigator.clipboard.readText()") == text


def test_silencing_and_resolving_work_without_scripts(service, page_without_scripts):
    page = page_without_scripts
    service.send(EVENTS)
    page.goto(only_alert(service)["url"])
    page.get_by_role("link", name="Silence…").click()
    page.get_by_role("button", name="Silence").click()
    expect(page.get_by_role("rowheader")).to_have_text("Every finding in coder, session auth/7")
    page.get_by_role("button", name="End now").click()
    expect(page.get_by_text("No silences")).to_be_visible()

    page.goto(only_alert(service)["url"])
    page.get_by_role("button", name="False alarm").click()
    expect(page.get_by_role("region", name="Alert")).to_contain_text("Alert resolved")
    assert only_alert(service)["resolution"] == "false_alarm"


def test_a_dead_delivery_shows_on_the_overview_and_is_replayed(serve, receiver, page):
    receiver.status = 410
    service = serve("--webhook", receiver.url)
    service.send(EVENTS)
    wait_for(lambda: service.get("/v1/deliveries?state=dead")["items"], "the delivery to die")
    receiver.status = 200
    page.goto(service.url)
    page.get_by_role("link", name="1 dead notification").click()
    page.get_by_role("button", name="Replay", exact=True).click()
    assert wait_for(lambda: receiver.accepted, "the replay")[0]["type"] == "alert.firing"


def test_every_page_fits_a_phone_and_loads_nothing_from_elsewhere(serve, page):
    service = serve("--demo")
    long_name = "x" * 300
    service.send([{**event, "agent": long_name, "session": long_name} for event in EVENTS])
    [drifted, *_] = wait_for(
        lambda: service.get("/v1/boundaries?verdict=drifted")["items"], "the demo to be scored"
    )
    [own] = service.session(long_name, long_name)["boundaries"]
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size(PHONE)
    for path in [
        "/",
        "/agents/support-bot",
        f"/agents/{long_name}",
        "/sessions/coder/token-rotation",
        f"/sessions/{long_name}/{long_name}",
        f"/boundaries/{drifted['id']}",
        f"/boundaries/{own['id']}",
        "/alerts",
        "/silences",
        "/deliveries",
    ]:
        assert page.goto(service.url + path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    assert all(url.startswith(f"{service.url}/") for url in requested)
