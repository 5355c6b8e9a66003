"""Codex itself. It sees nothing of this machine's settings, and talks only to a stand-in."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from codex_cli_bin import bundled_codex_path

from commands import succeeds, talking_to
from model_api import WINDOW, Json, Reply, ResponsesApi

CONFIG = """\
model = "stand-in"
model_provider = "stand-in"
model_context_window = {context}
model_auto_compact_token_limit = {window}
approval_policy = "never"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
features.shell_snapshot = false

[model_providers.stand-in]
name = "stand-in"
base_url = "{url}/v1"
wire_api = "responses"
"""


class Codex:
    """One user's home folder and project, in `folder`."""

    def __init__(self, folder: Path, api: ResponsesApi) -> None:
        self.api = api
        self.home = folder / "home"
        self.project = folder / "project"
        (self.home / ".codex").mkdir(parents=True, exist_ok=True)
        self.project.mkdir(exist_ok=True)
        config = CONFIG.format(url=api.url, window=WINDOW, context=2 * WINDOW)
        (self.home / ".codex/config.toml").write_text(config)
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home)}

    def install_hook(self, binary: Path, server: str) -> None:
        install = [binary, "hook", "install", "codex"]
        succeeds(*install, "--server", server, "--timeout", "60s", env=self.env)
        self.trust_hooks()

    def trust_hooks(self) -> None:
        """Does what a user does in `/hooks`."""
        with self.run() as app:
            (listing,) = app.ask("hooks/list", cwds=[str(self.project)])["data"]
            assert not listing["warnings"], listing["warnings"]
            state = {it["key"]: {"trusted_hash": it["currentHash"]} for it in listing["hooks"]}
            app.ask(
                "config/value/write", keyPath="hooks.state", value=state, mergeStrategy="upsert"
            )

    def transcript(self, thread: str) -> Path:
        (path,) = self.home.glob(f".codex/sessions/**/*{thread}.jsonl")
        return path

    @contextmanager
    def run(self) -> Iterator["AppServer"]:
        """Runs it until the block ends."""
        command = [bundled_codex_path(), "app-server"]
        with talking_to(command, cwd=self.project, env=self.env) as child:
            yield AppServer(child, self.api)


class AppServer:
    """The protocol by which Codex's own interfaces drive it."""

    turn: str
    """The id of the latest that was started."""

    def __init__(self, process: subprocess.Popen, api: ResponsesApi) -> None:
        self._process = process
        self._api = api
        self._ids = count()
        self._other_ends: list[Json] = []
        self._messages = map(json.loads, process.stdout)
        self.ask("initialize", clientInfo={"name": "tests", "version": "1"})

    def open(self, how: str = "start", **params: object) -> str:
        """Starts, resumes or forks a thread, and returns its id."""
        return self.ask(f"thread/{how}", **params)["thread"]["id"]

    def say(self, thread: str, prompt: str, *replies: Reply) -> str:
        """Has the model give `replies`, and returns the context of its last request."""
        self._api.replies.extend(replies)
        words = [{"type": "text", "text": prompt}]
        self.turn = self.ask("turn/start", threadId=thread, input=words)["turn"]["id"]
        self.finish_turn(thread)
        return self._api.context()

    def compact(self, thread: str) -> None:
        self.ask("thread/compact/start", threadId=thread)
        self.finish_turn(thread)

    def ask(self, method: str, **params: object) -> Json:
        request = {"id": next(self._ids), "method": method, "params": params}
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply = next(it for it in self._messages if it.get("id") == request["id"])
        assert "result" in reply, reply
        return reply["result"]

    def finish_turn(self, thread: str | None = None) -> str:
        """Waits for a turn of `thread`, or of any other that ends, and returns its thread."""
        ends = (it["params"] for it in self._messages if it.get("method") == "turn/completed")
        for end in chain(self._other_ends, ends):
            if thread in (None, end["threadId"]):
                assert end["turn"]["status"] == "completed", end
                return end["threadId"]
            self._other_ends.append(end)
        raise AssertionError("Codex exited")
