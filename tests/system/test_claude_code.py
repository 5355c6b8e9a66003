"""Claude Code itself, with the hook, against a loopback stand-in for its API."""

import json

import pytest

from claude_code import ClaudeCode, Conversation
from commands import succeeds
from harness import free_port, wait_for
from model_api import MessagesApi, Reply
from watched import RULE, SUMMARY, losses

SESSION = "0b9f6c1e-5a52-4c0f-9d0a-3e6f1c2b7a11"
WISH = "Always send the receipts to the Lisbon office."


def config(*pins: str) -> str:
    entry = '[[agents.claude-code.pins]]\nkey = "pin-{}"\ntext = "{}"\n'
    return "".join(entry.format(at, text) for at, text in enumerate(pins))


@pytest.fixture
def claude(tmp_path):
    with MessagesApi(SUMMARY) as api:
        yield ClaudeCode(tmp_path, api)


def work_through_a_compaction(talk: Conversation, trigger: str = "auto") -> None:
    talk.say("Look at order 1.")
    talk.say("Look at order 2.", Reply(fills_context=trigger == "auto"))
    if trigger == "manual":
        talk.say("/compact")
    assert SUMMARY in talk.say("Look at order 3.")


@pytest.mark.parametrize("trigger", ["auto", "manual"])
def test_what_the_summary_loses_is_in_the_next_request(binary, serve, claude, trigger):
    service = serve(config=config(RULE))
    claude.install_hook(binary, service.url)
    with claude.run("--session-id", SESSION) as talk:
        talk.say(WISH)
        work_through_a_compaction(talk, trigger)
    following = claude.api.after_compaction()
    assert RULE in following
    assert WISH in following
    assert claude.api.context().count(RULE) == 1

    results = service.session("claude-code", SESSION)
    (boundary,) = results["boundaries"]
    assert (results["turns"], boundary["turn"], boundary["trigger"]) == (4, 3, trigger)
    assert losses(results) == [("pin-0", True)]
    assert service.get("/v1/alerts")["items"] == []

    # The transcript alone shows the repair.
    analyze = ["analyze", "--json", "--config", service.folder / "config.toml"]
    assert json.loads(succeeds(binary, *analyze, claude.transcript(SESSION))) == [results]


def test_without_the_service_the_agent_works_on_and_the_words_are_gone(binary, claude):
    claude.install_hook(binary, f"http://127.0.0.1:{free_port()}")
    with claude.run() as talk:
        talk.say(WISH)
        work_through_a_compaction(talk)
    assert WISH not in claude.api.after_compaction()


def test_instruction_files_are_left_to_claude_code(binary, serve, claude):
    files = {
        "CLAUDE.md": f"# Shop\n\n- Never push to main.\n- {RULE}\n<!-- Never use tabs here. -->\n\n"
        "## Deprecated\n\n- Never use pnpm here.\n",
        "AGENTS.md": "Never use yarn here.\n",
        ".claude/rules/old.md": "---\npaths: ['legacy/**']\n---\nNever write tests for this code.",
    }
    (claude.project / ".claude/rules").mkdir(parents=True)
    for name, text in files.items():
        (claude.project / name).write_text(text)
    service = serve(config=config(RULE))
    claude.install_hook(binary, service.url)
    with claude.run("--session-id", SESSION) as talk:
        work_through_a_compaction(talk, "manual")

    following = claude.api.after_compaction()
    rules = ["push to main", "use pnpm", "use tabs", "use yarn", "write tests"]
    assert [following.count(f"Never {rule}") for rule in rules] == [1, 1, 0, 0, 0]
    (boundary,) = service.session("claude-code", SESSION)["boundaries"]
    pins = {pin["text"]: pin["status"] for pin in boundary["pins"]}
    assert pins == {RULE: "kept", "Never push to main.": "kept"}


def test_a_resume_and_a_fork_go_on_from_what_was_known(binary, service, claude):
    pin = {"type": "pin", "key": "limit", "text": RULE, "timestamp": "2026-01-01"}
    service.send([{"agent": "claude-code", "session": SESSION, **pin}])
    claude.install_hook(binary, service.url)
    with claude.run("--session-id", SESSION) as talk:
        talk.say(WISH)
        work_through_a_compaction(talk)

    for flags in ([], ["--fork-session"]):
        with claude.run("--resume", SESSION, *flags) as talk:
            assert talk.say("Look at order 4.").count(RULE) == 1
            work_through_a_compaction(talk)
        following = claude.api.after_compaction()
        assert RULE in following
        assert WISH in following

    parent, fork = (service.session("claude-code", name) for name in (SESSION, talk.session))
    assert (parent["turns"], losses(parent)) == (8, [("limit", True)] * 2)
    assert (fork["turns"], losses(fork)) == (4, [("limit", True)])
    assert (fork["forked_from"], fork["inherited_turns"]) == (SESSION, 8)


def test_what_a_rewind_takes_back_is_not_briefed(binary, service, claude):
    claude.install_hook(binary, service.url)
    with claude.run("--session-id", SESSION) as talk:
        talk.say(WISH)
        talk.say("Always cancel the orders from Porto.")
    records = map(json.loads, claude.transcript(SESSION).read_text().splitlines())
    first_reply = next(it["uuid"] for it in records if it["type"] == "assistant")
    with claude.run("--resume", SESSION, "--resume-session-at", first_reply) as talk:
        work_through_a_compaction(talk)
    following = claude.api.after_compaction()
    assert (WISH in following, "Porto" in following) == (True, False)


def test_a_sub_agent_is_briefed_on_its_own_task(binary, serve, claude):
    service = serve(config=config(RULE))
    claude.install_hook(binary, service.url)
    (orders := claude.project / "orders.txt").write_text("1, 2, 3")
    task = {"description": "Count", "prompt": "Count the orders, but never archive one."}
    task |= {"subagent_type": "general-purpose", "run_in_background": False}
    look = {"tool": "Read", "arguments": {"file_path": str(orders)}}
    replies = [Reply(**look), Reply(**look), Reply(**look, fills_context=True)]
    with claude.run("--session-id", SESSION) as talk:
        talk.say(WISH, Reply(tool="Agent", arguments=task), *replies)

    following = claude.api.after_compaction()
    assert RULE in following
    assert task["prompt"] in following
    assert WISH not in following
    (name,) = {it["session"] for it in service.get("/v1/sessions")["items"]} - {SESSION}
    sub_agent = service.session("claude-code", name)
    assert (sub_agent["parent_session"], losses(sub_agent)) == (SESSION, [("pin-0", True)])


def test_an_unsaved_session_gets_its_pins_and_leaves_none_of_its_words(binary, serve, claude):
    service = serve(config=config(RULE))
    claude.install_hook(binary, service.url)
    with claude.run("--no-session-persistence") as talk:
        work_through_a_compaction(talk)
    assert RULE in claude.api.after_compaction()
    assert service.session("claude-code", talk.session)["events"] == 1


def test_pins_past_the_limit_on_added_context_come_in_parts(binary, serve, claude):
    pins = [f"A locker for {'spare wheels, ' * 11}costs {700 + at} euros." for at in range(75)]
    service = serve(config="text_budget = 50000\n" + config(*pins))
    claude.install_hook(binary, service.url)
    with claude.run("--session-id", SESSION) as talk:
        work_through_a_compaction(talk)
        last = talk.say("Look at order 4.")
    assert sum(pin in claude.api.after_compaction() for pin in pins) > 45
    assert all(last.count(pin) == 1 for pin in pins)
    found = losses(service.session("claude-code", SESSION))
    assert dict(found) == {f"pin-{at}": True for at in range(75)}


def test_a_message_typed_while_it_works_is_briefed(binary, service, claude):
    claude.install_hook(binary, service.url)
    wait = {"command": "until [ -e go ]; do sleep 0.05; done"}
    with claude.run("--allowedTools", "Bash") as talk:
        talk.type("Wait for the delivery.", Reply(tool="Bash", arguments=wait))
        wait_for(lambda: claude.api.requests, "the first request")
        talk.type(WISH)
        (transcript,) = wait_for(
            lambda: list(claude.home.glob(".claude/projects/*/*.jsonl")), "its file"
        )
        wait_for(lambda: WISH in transcript.read_text(), "the message to be queued")
        (claude.project / "go").touch()
        assert WISH in talk.finish()
        work_through_a_compaction(talk)
    assert WISH in claude.api.after_compaction()
