"""The real harnesses take what `seamwatch recover` writes, and give it to the model."""

import shlex
from collections.abc import Iterator
from pathlib import Path

import pytest

from claude_code import ClaudeCode
from codex import Codex
from commands import succeeds
from model_api import MessagesApi, Reply, ResponsesApi
from watched import RULE, SUMMARY

# Only the conversation itself has this: it is in no summary and in no ledger.
FINDING = "Order 1 was packed at the Lisbon depot."
LATER = "Parcels over 30 kg go by road."
REFUND = "./refund order-2"


@pytest.fixture
def claude(tmp_path: Path) -> Iterator[ClaudeCode]:
    with MessagesApi(SUMMARY) as api:
        yield with_refunds(ClaudeCode(tmp_path, api))


def with_refunds(harness):
    script = harness.project / "refund"
    script.write_text("#!/bin/sh\necho refunded\n")
    script.chmod(0o700)
    return harness


def recover(binary: Path, harness, *arguments: str) -> list[str]:
    """The words of the command that it prints, after the `cd` to the project."""
    printed = succeeds(binary, "recover", *arguments, env=harness.env)
    cd, folder, then, *words = shlex.split(printed)
    assert (cd, Path(folder), then) == ("cd", harness.project, "&&")
    return words


def bash(command: str, **how: bool) -> Reply:
    return Reply(tool="Bash", arguments={"command": command}, **how)


def lose_the_rule(claude: ClaudeCode, cut: str) -> str:
    """Returns the session's id."""
    with claude.run("--allowedTools", "Bash") as conversation:
        conversation.say(RULE)
        conversation.say("Look at order 1.", Reply(FINDING))
        conversation.say("Look at order 2.", Reply(fills_context=cut == "between prompts"))
        if cut == "manual":
            conversation.say("/compact")
        elif cut == "in mid-task":
            conversation.say("Count the orders.", bash("ls", fills_context=True))
        conversation.say("Look at order 3.")
        context = conversation.say(LATER, bash(REFUND))
    assert [text for text in (SUMMARY, RULE, FINDING) if text in context] == [SUMMARY]
    return conversation.session


@pytest.mark.parametrize("cut", ["between prompts", "in mid-task", "manual"])
def test_claude_code_resumes_with_what_was_lost_and_what_came_since(binary, claude, cut):
    session = lose_the_rule(claude, cut)
    original = claude.transcript(session).read_bytes()

    program, *flags = recover(binary, claude, session)
    claude.api.requests.clear()
    with claude.run(*flags) as conversation:
        context = conversation.say("Go on.")

    # Any other request would be one for a summary.
    assert (program, len(claude.api.requests)) == ("claude", 1)
    assert [part for part in (RULE, FINDING, LATER, REFUND) if part not in context] == []
    assert SUMMARY not in context
    assert claude.transcript(session).read_bytes() == original


def test_claude_code_starts_afresh_from_a_handover_that_its_arguments_only_name(binary, claude):
    session = lose_the_rule(claude, "between prompts")

    state = claude.home / "my state"
    program, prompt = recover(binary, claude, session, "--handover", "--state-dir", str(state))
    claude.api.requests.clear()
    with claude.run() as conversation:
        context = conversation.say(prompt)

    assert (program, len(claude.api.requests)) == ("claude", 1)
    assert [part for part in (RULE, LATER, REFUND) if part not in context or part in prompt] == []


def test_codex_resumes_with_what_was_lost_and_what_came_since(binary, tmp_path):
    with ResponsesApi(SUMMARY) as api:
        codex = Codex(tmp_path, api)
        with codex.run() as app:
            thread = app.open()
            app.say(thread, "Look at order 1.", Reply(FINDING, fills_context=True))
            context = app.say(thread, LATER)
        assert [text for text in (SUMMARY, FINDING) if text in context] == [SUMMARY]
        original = codex.transcript(thread).read_bytes()

        *command, new = recover(binary, codex, thread)
        api.requests.clear()
        with codex.run() as app:
            context = app.say(app.open("resume", threadId=new), "Go on.")

    assert (command, len(api.requests)) == (["codex", "resume"], 1)
    assert [text for text in (SUMMARY, FINDING, LATER) if text in context] == [FINDING, LATER]
    assert codex.transcript(thread).read_bytes() == original
