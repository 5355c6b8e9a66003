"""Starts the real binary, talks to it, and waits for it without depending on speed."""

import json
import os
import random
import socket
import subprocess
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

REPOSITORY = Path(__file__).resolve().parents[2]
PATIENCE = 120
"""Seconds before a wait gives up. Only a failing test ever takes this long."""

T = TypeVar("T")

_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
# Below the range from which the kernel gives ports to outgoing connections, so that none of those
# can take a port between its choice and its use, or during a restart.
_unused_ports = random.SystemRandom().sample(range(20_000, 32_000), k=12_000)


def free_port() -> int:
    """A loopback port that nothing holds, and that this run has not handed out before."""
    while True:
        port = _unused_ports.pop()
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def wait_for(condition: Callable[[], T | None], what: str, timeout: float = PATIENCE) -> T:
    """The first true value of `condition`. A connection or HTTP error counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if last := condition():
                return last
        except OSError as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; last saw {last!r}")
        time.sleep(0.05)


def fetch(
    url: str,
    body: Any = None,
    *,
    method: str | None = None,
    headers: Mapping[str, str] | None = None,
) -> Any:
    """Sends `body` as JSON. Returns the reply, parsed if it is JSON; raises `HTTPError` on 4xx."""
    request = urllib.request.Request(
        url,
        data=None if body is None else json.dumps(body).encode(),
        method=method,
        headers={"Content-Type": "application/json", **(headers or {})},
    )
    try:
        with _direct.open(request, timeout=PATIENCE) as reply:
            text = reply.read().decode()
            return json.loads(text) if "json" in reply.headers.get_content_type() else text
    except urllib.error.HTTPError as error:
        with error:
            error.add_note(f"{url}: {error.read().decode(errors='replace')}")
        raise


class Service:
    """One `seamwatch serve`, which keeps its port and database through restarts."""

    def __init__(
        self, binary: Path, folder: Path, flags: Sequence[str], env: Mapping[str, str]
    ) -> None:
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        self.folder = folder
        self.log = folder / "serve.log"
        self._command = [binary, "serve", "--listen", self.address, *flags]
        self._env = env

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command,
                cwd=self.folder,
                env={**os.environ, **self._env},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(self._ready, "the service to take events")

    def kill(self) -> None:
        """Ends it as a crash would."""
        self._process.kill()
        self._process.wait()

    def get(self, path: str, **options: Any) -> Any:
        return fetch(self.url + path, **options)

    def post(self, path: str, body: Any = None, **options: Any) -> Any:
        return fetch(self.url + path, body, method="POST", **options)

    def send(self, events: Sequence[Mapping[str, Any]]) -> Any:
        """Commits `events` and waits until they are scored."""
        return self.post("/v1/events?wait=true", events)

    def session(self, agent: str, session: str) -> Any:
        return self.get(f"/v1/sessions/{quote(agent, safe='')}/{quote(session, safe='')}")

    def _ready(self) -> bool:
        assert self._process.poll() is None, f"the service exited:\n{self.log.read_text()}"
        self.get("/readyz")
        return True
