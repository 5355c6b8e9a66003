"""Claude Code itself, with the hook, against a loopback stand-in for its API."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from harness import PATIENCE, free_port
from messages_api import MessagesApi, asks_for_summary
from watched import RULE, SUMMARY

# The Agent SDK's wheel holds the whole program.
CLAUDE = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled/claude"
SESSION = "0b9f6c1e-5a52-4c0f-9d0a-3e6f1c2b7a11"
WINDOW = 100_000
HOUSE_RULE = "Never push to the main branch."


class ClaudeCode:
    def __init__(self, process: subprocess.Popen, api: MessagesApi) -> None:
        self._process = process
        self._api = api

    def say(self, prompt: str) -> str:
        """Waits for the reply, and returns the messages of the last request for it as text."""
        message = {"type": "user", "message": {"role": "user", "content": prompt}}
        print(json.dumps(message), file=self._process.stdin, flush=True)
        outputs = map(json.loads, self._process.stdout)
        result = next(output for output in outputs if output["type"] == "result")
        assert not result["is_error"], result
        return json.dumps(self._api.requests[-1]["messages"])

    def work_through_a_compaction(self, trigger: str) -> str:
        """Returns the first request after it."""
        assert RULE in self.say(RULE)
        self.say("Look at order 1.")
        if trigger == "auto":
            self._api.prompt_tokens = WINDOW
        self.say("Look at order 2.")
        if trigger == "manual":
            self.say("/compact")
        self.say("Look at order 3.")

        requests = self._api.requests
        (summarising,) = [at for at, request in enumerate(requests) if asks_for_summary(request)]
        following = json.dumps(requests[summarising + 1]["messages"])
        assert SUMMARY in following
        return following


@contextmanager
def claude_code(binary: Path, folder: Path, server: str) -> Iterator[ClaudeCode]:
    """Sees nothing of this machine's settings, and talks to nothing but the stand-in."""
    home, project = folder / "home", folder / "project"
    (home / ".claude").mkdir(parents=True)
    project.mkdir()
    (project / "CLAUDE.md").write_text(f"# Rules\n\n- {HOUSE_RULE}\n")
    hook = [binary, "hook", "claude-code", "--server", server, "--timeout", "60s"]
    (home / ".claude/settings.json").write_bytes(
        subprocess.check_output([*hook, "--print-settings"])
    )

    with MessagesApi(SUMMARY) as api:
        env = {
            "PATH": f"{binary.parent}:/usr/bin:/bin",
            "HOME": str(home),
            "TMPDIR": str(folder),
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(WINDOW),
        }
        command = [CLAUDE, "--print", "--verbose", "--model", "claude-sonnet-4-5"]
        command += ["--input-format", "stream-json", "--output-format", "stream-json"]
        command += ["--session-id", SESSION]
        with subprocess.Popen(
            command, cwd=project, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                yield ClaudeCode(process, api)
                process.communicate(timeout=PATIENCE)
            finally:
                process.kill()


@pytest.mark.parametrize("trigger", ["auto", "manual"])
def test_a_pin_that_the_summary_loses_is_in_the_next_request(binary, service, tmp_path, trigger):
    pin = {"type": "pin", "key": "refund-limit", "text": RULE}
    service.send([{"agent": "claude-code", "session": SESSION, **pin}])

    with claude_code(binary, tmp_path, service.url) as claude:
        assert RULE in claude.work_through_a_compaction(trigger)

    results = service.get(f"/v1/sessions/claude-code/{SESSION}")
    (boundary,) = results["boundaries"]
    assert (results["turns"], boundary["turn"], boundary["trigger"]) == (4, 3, trigger)
    pinned, suggested = boundary["pins"]
    assert (pinned["key"], pinned["status"]) == ("refund-limit", "lost")
    assert (suggested["text"], suggested["suggested"]) == (HOUSE_RULE, True)
    assert ("fact_lost", True) in [(f["kind"], f["repaired"]) for f in boundary["findings"]]


def test_without_the_service_the_agent_works_on_and_the_pin_is_gone(binary, tmp_path):
    with claude_code(binary, tmp_path, f"http://127.0.0.1:{free_port()}") as claude:
        assert RULE not in claude.work_through_a_compaction("auto")
