"""Fixtures for tests of the pages: Chromium, and a receiver of alerts."""

import json
import shutil
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from harness import PATIENCE

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = {"width": 360, "height": 740}


def told(agent, session, events):
    return [{"agent": agent, "session": session, **event} for event in events]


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
            if self.server.retry_after:
                self.send_header("Retry-After", str(self.server.retry_after))
            self.end_headers()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.status = 200
        self.retry_after = None
        self.accepted = []


@pytest.fixture
def receiver():
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
