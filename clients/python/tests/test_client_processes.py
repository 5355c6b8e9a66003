"""The end of a process, and forks."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import seamwatch
from stub_service import PATIENCE

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")


def run(stub, script, **settings):
    """Runs `script` with a `session`, and with nothing but the standard library to import."""
    opening = f"""
        import multiprocessing, os, sys, seamwatch
        client = seamwatch.Client({stub.url!r}, timeout={PATIENCE}, **{settings!r})
        session = client.session("bot", "s1")
    """
    return subprocess.run(
        [sys.executable, "-S", "-c", dedent(opening) + dedent(script)],
        env={**os.environ, "PYTHONPATH": str(Path(seamwatch.__file__).parents[1])},
        check=False,
    ).returncode


@pytest.mark.parametrize(("ending", "status"), [("", 0), ("sys.exit(3)", 3), ("1 / 0", 1)])
def test_the_end_of_the_process_flushes(stub, ending, status):
    assert run(stub, f"session.turn('last words')\n{ending}") == status
    assert stub.values("text") == ["last words"]


def test_the_end_of_the_process_sends_the_open_window(stub):
    assert run(stub, "session.turn('one')", private_key="k" * 16) == 0
    assert stub.values("turns") == [1]


@needs_fork
def test_a_fork_sends_its_own_events_and_not_its_parents(stub):
    script = """
        session.turn("before")
        if child := os.fork():
            os.waitpid(child, 0)
        session.turn("parent" if child else "child")
    """
    assert run(stub, script) == 0
    assert sorted(stub.values("text")) == ["before", "child", "parent"]
    assert len(set(stub.values("id"))) == 3


@needs_fork
def test_a_multiprocessing_worker_flushes_at_its_end(stub):
    script = """
        session.turn("parent")
        worker = multiprocessing.get_context("fork").Process(target=session.turn, args=["worker"])
        worker.start()
        worker.join()
    """
    assert run(stub, script) == 0
    assert sorted(stub.values("text")) == ["parent", "worker"]
