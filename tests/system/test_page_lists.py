"""What all pages share, in Chromium: a path prefix, lists, errors and small screens."""

import subprocess
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from browsing import PHONE, told
from harness import wait_for

PREFIX = "/tools/seams"
LOSS = [
    {"type": "pin", "key": "ttl", "text": "Invite links expire after 14 days."},
    {"type": "compaction", "summary_text": "Invite links expire after 30 days."},
]


class Proxy(ThreadingHTTPServer):
    """Passes on what lies under the prefix, and nothing else."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if not self.path.startswith(PREFIX):
                self.server.strays.append(self.path)
                return self.send_error(404)
            path = self.path.removeprefix(PREFIX) if self.server.strips else self.path
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            upstream = HTTPConnection(self.server.upstream)
            upstream.request(self.command, path or "/", body, dict(self.headers))
            reply = upstream.getresponse()
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                self.send_header(name, value)
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(reply.read())
            return upstream.close()

        def do_POST(self):
            self.do_GET()

    def __init__(self, strips):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}"
        self.strips = strips
        self.strays = []


@pytest.fixture(params=[True, False], ids=["stripped", "passed on"])
def proxy(request):
    with Proxy(strips=request.param) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def admin_token(binary, service):
    command = [binary, "tokens", "create", "on-call", "--scope", "admin"]
    token = subprocess.check_output(command, cwd=service.folder, text=True).strip()
    wait_for(lambda: "Token" in service.get("/", headers={"Accept": "text/html"}), "the token")
    return token


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()


def test_the_pages_work_behind_a_path_prefix(binary, serve, proxy, page):
    service = serve("--public-url", proxy.url)
    proxy.upstream = service.address
    service.send(told("coder", "auth/7", LOSS))
    [alert] = service.get("/v1/alerts")["items"]
    token = admin_token(binary, service)

    page.goto(alert["url"])
    sign_in(page, token)
    expect(page).to_have_url(alert["url"])
    assert [cookie["path"] for cookie in page.context.cookies()] == [PREFIX]
    expect(page.get_by_role("button", name="Copy")).to_be_visible()
    expect(page.locator(".masthead")).to_have_css("display", "flex")

    page.get_by_role("button", name="Acknowledge").click()
    expect(page.get_by_text("Alert acknowledged")).to_be_visible()
    page.get_by_role("link", name="auth/7").first.click()
    page.goto(proxy.url)
    page.get_by_role("searchbox").fill("auth")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{proxy.url}/?search=auth#sessions")
    page.get_by_role("button", name="Sign out").click()
    expect(page).to_have_url(f"{proxy.url}/sign-in")
    assert page.context.cookies() == []
    assert proxy.strays == []


def test_a_search_keeps_the_filters_and_they_are_shown(service, page):
    for agent, session in [("coder", "lossy-1"), ("other", "lossy-2")]:
        service.send(told(agent, session, LOSS))
    service.send(told("coder", "lossless", [{"type": "turn", "text": "Hello"}]))
    sessions = page.locator("#sessions tbody th a:first-child")

    page.goto(f"{service.url}/?agent=coder&action=reinject")
    page.get_by_role("searchbox").fill("loss")
    page.keyboard.press("Enter")
    page.wait_for_url("**search=loss**")
    expect(sessions).to_have_text(["lossy-1"])
    page.get_by_role("link", name="agent: coder").click()
    expect(sessions).to_have_text(["lossy-2", "lossy-1"])

    for path, shown in [
        ("alerts?open=true", "open only"),
        ("deliveries?receiver=a", "receiver: a"),
    ]:
        page.goto(f"{service.url}/{path}")
        expect(page.get_by_role("list", name="Filters")).to_have_text(shown)


def test_previous_leads_one_page_back(service, page):
    for number in range(7):
        service.send(told("coder", f"s{number}", [{"type": "turn", "text": "Hello"}]))
    sessions = page.locator("#sessions tbody th a:first-child")
    page.goto(f"{service.url}/?limit=2")
    for link, names in [
        ("Next", ["s4", "s3"]),
        ("Next", ["s2", "s1"]),
        ("Next", ["s0"]),
        ("Previous", ["s2", "s1"]),
        ("Previous", ["s4", "s3"]),
        ("Previous", ["s6", "s5"]),
    ]:
        page.get_by_role("link", name=link).click()
        expect(sessions).to_have_text(names)
    expect(page.get_by_role("link", name="Previous")).to_have_count(0)


def test_a_form_sent_after_signing_out_leads_through_signing_in_and_back(binary, service, browser):
    service.send(told("coder", "s", LOSS))
    [alert] = service.get("/v1/alerts")["items"]
    token = admin_token(binary, service)
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(alert["url"])
        sign_in(page, token)
        expect(page).to_have_url(alert["url"])
        context.clear_cookies()
        page.get_by_role("button", name="Acknowledge").click()
        expect(page.get_by_role("heading")).to_have_text("You are signed out")
        assert "bearer" not in page.content().lower()
        page.get_by_role("link", name="Sign in").click()
        sign_in(page, token)
        expect(page).to_have_url(alert["url"])


def test_no_button_is_cut_off_on_a_phone(serve, receiver, page):
    receiver.status = 410
    service = serve("--webhook", receiver.url)
    agent = "a-long-name-for-an-agent-of-billing"
    service.send(told(agent, "0b9e6c1e-51f7-4c0b-9a53-7d1f0c2a8e44", LOSS))
    wait_for(lambda: service.get("/v1/deliveries?state=dead")["items"], "the delivery to die")
    service.post("/v1/silences", {"agent": agent, "duration": "1h"})
    [alert] = service.get("/v1/alerts")["items"]

    page.set_viewport_size({**PHONE, "width": 320})
    for path in ["/", "/alerts", "/silences", "/deliveries", f"/boundaries/{alert['boundary']}"]:
        page.goto(service.url + path)
        boxes = [button.bounding_box() for button in page.get_by_role("button").all()]
        assert boxes, path
        assert all(0 <= box["x"] <= 320 - 16 - box["width"] for box in boxes), path


def test_the_overview_refreshes_itself_and_keeps_the_readers_place(service, browser):
    for number in range(20):
        service.send(told("coder", f"s{number}", [{"type": "turn", "text": "Hello"}]))
    with browser.new_context(viewport={"width": 1000, "height": 500}) as context:
        page = context.new_page()
        page.clock.install()
        page.goto(service.url)

        def refresh():
            with page.expect_event("requestfinished"):
                page.clock.run_for(15_000)

        link = page.get_by_role("link", name="s9", exact=True)
        link.focus()
        place = link.bounding_box()["y"]
        service.send(told("coder", "lossy", LOSS))
        refresh()
        expect(page.get_by_role("heading", level=1)).to_have_text("1 open alert")
        expect(link).to_be_focused()
        assert link.bounding_box()["y"] == pytest.approx(place, abs=1)

        page.get_by_role("searchbox").fill("half a wo")
        service.send(told("coder", "another", LOSS))
        refresh()
        expect(page).to_have_title("(2) Overview · seamwatch")
        expect(page.get_by_role("searchbox")).to_have_value("half a wo")

        service.kill()
        page.clock.run_for(15_000)
        expect(page.get_by_text("This page has stopped updating")).to_be_in_viewport()
