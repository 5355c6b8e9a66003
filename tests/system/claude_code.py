"""Claude Code itself. It sees nothing of this machine's settings, and talks only to a stand-in."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from commands import succeeds, talking_to
from model_api import WINDOW, MessagesApi, Reply

# The Agent SDK's wheel holds the whole program.
CLAUDE = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled/claude"


class ClaudeCode:
    """One user's home folder and project, in `folder`."""

    def __init__(self, folder: Path, api: MessagesApi) -> None:
        self.api = api
        self.home = folder / "home"
        self.project = folder / "project"
        (self.home / ".claude").mkdir(parents=True, exist_ok=True)
        self.project.mkdir(exist_ok=True)
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(folder),
            "ANTHROPIC_BASE_URL": api.url,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(WINDOW),
        }

    def install_hook(self, binary: Path, server: str) -> None:
        install = [binary, "hook", "install", "claude-code"]
        succeeds(*install, "--server", server, "--timeout", "60s", env=self.env)

    def transcript(self, session: str) -> Path:
        (path,) = self.home.glob(f".claude/projects/*/{session}.jsonl")
        return path

    @contextmanager
    def run(self, *flags: str) -> Iterator["Conversation"]:
        """Runs it until the block ends. `flags` are such as `--resume SESSION`."""
        command = [CLAUDE, "--print", "--verbose", "--model", "claude-sonnet-4-5", *flags]
        command += ["--input-format", "stream-json", "--output-format", "stream-json"]
        with talking_to(command, cwd=self.project, env=self.env) as child:
            yield Conversation(child, self.api)


class Conversation:
    session: str
    """Its id, once something has been said."""

    def __init__(self, process: subprocess.Popen, api: MessagesApi) -> None:
        self._process = process
        self._api = api

    def say(self, prompt: str, *replies: Reply) -> str:
        """Has the model give `replies`, and returns the context of its last request."""
        self.type(prompt, *replies)
        return self.finish()

    def type(self, prompt: str, *replies: Reply) -> None:
        self._api.replies.extend(replies)
        message = {"type": "user", "message": {"role": "user", "content": prompt}}
        print(json.dumps(message), file=self._process.stdin, flush=True)

    def finish(self) -> str:
        outputs = map(json.loads, self._process.stdout)
        result = next(output for output in outputs if output["type"] == "result")
        assert not result["is_error"], result
        self.session = result["session_id"]
        return self._api.context()
