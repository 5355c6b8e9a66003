"""Runs programs to their end, and shows what they printed when they fail."""

import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import PATIENCE, Service


def _run(command: tuple[str | Path, ...], options: dict[str, Any]) -> tuple[int, str, str]:
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, **options
    )
    return done.returncode, done.stdout, done.stderr


def succeeds(*command: str | Path, **options: Any) -> str:
    """Its standard output."""
    status, output, errors = _run(command, options)
    assert status == 0, f"{command[0]} exited with {status}:\n{output}{errors}"
    return output


def fails(*command: str | Path, **options: Any) -> str:
    """Its standard error."""
    status, output, errors = _run(command, options)
    assert status == 1, f"{command[0]} exited with {status}:\n{output}{errors}"
    return errors


@contextmanager
def talking_to(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen]:
    """A program on pipes, whose input ends with the block. It is killed if it does not then end."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes, **options) as child:
        try:
            yield child
            child.communicate(timeout=PATIENCE)
        finally:
            child.kill()


def loading(config: str, folder: Path) -> tuple[str | Path, ...]:
    """Arguments that check a whole config, yet reach no database or receiver that it names."""
    file, events = folder / "seamwatch.toml", folder / "run.jsonl"
    file.write_text(config)
    events.write_text('{"type": "turn", "agent": "a", "session": "s"}')
    return "analyze", events, "--config", file


def serve_demo(serve: Callable[..., Service], folder: Path) -> tuple[Service, Path]:
    """A demo and its SQLite file, which it keeps in `folder` so that a kill leaves no litter."""
    demo = serve("--demo", env={"TMPDIR": str(folder)})
    (database,) = folder.glob("seamwatch-demo-*/demo.db")
    return demo, database
