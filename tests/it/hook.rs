//! `seamwatch hook claude-code`, called as Claude Code calls it.

use std::fs;
use std::net::TcpListener;
use std::process::{Command, Output};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::harness::home::{Home, transcript, with_input};
use crate::harness::{Server, succeeds, wait_for};

const SESSION: &str = "5e550000-0000-4000-8000-00000000c1a0";
const PIN: &str = "Tickets cost 12 euros.";

struct Session {
    home: Home,
    server: Server,
}

impl Session {
    /// A session with a pin. Its transcript stops just before the compaction, and the rest is
    /// returned.
    fn before_compaction() -> (Self, String) {
        Self::with_config(&format!("[[agents.claude-code.pins]]\nkey = 'fare'\ntext = '{PIN}'"))
    }

    fn with_config(config: &str) -> (Self, String) {
        let session = Self { home: Home::new(), server: Server::with_config(config) };
        let whole = transcript("claude-code.jsonl");
        let (before, after) =
            whole.split_at(whole.find(r#"{"type":"system","uuid":"c1""#).unwrap());
        session.home.write("transcript.jsonl", before);
        (session, after.to_owned())
    }

    /// The context that the hook adds.
    fn call(&self, moment: &str, details: Value) -> Option<String> {
        let mut hook = self.home.run(&["hook", "claude-code", "--timeout", "2m"]);
        let output = call(hook.args(["--server", &self.server.url]), &self.home, moment, details);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let reply = &serde_json::from_slice::<Value>(&output.stdout).ok()?["hookSpecificOutput"];
        assert_eq!(reply["hookEventName"], moment);
        Some(reply["additionalContext"].as_str().unwrap().to_owned())
    }

    fn wait_for(&self, what: &str, is_ready: impl Fn(&Value) -> bool) -> Value {
        wait_for(what, || Some(self.server.session("claude-code", SESSION)).filter(&is_ready))
    }

    /// Waits until the compaction shows the pin as lost, and that loss as repaired.
    fn wait_for_repair(&self) {
        let session = self.wait_for("the repair", |session| {
            let mut findings =
                session["boundaries"][1]["findings"].as_array().into_iter().flatten();
            findings.any(|finding| finding["pin"] == "fare" && finding["repaired"] == true)
        });
        assert_eq!(session["boundaries"][1]["pins"][0]["status"], "lost");
    }
}

fn call(hook: &mut Command, home: &Home, moment: &str, mut input: Value) -> Output {
    input["hook_event_name"] = json!(moment);
    input["session_id"] = json!(SESSION);
    input["transcript_path"] = json!(home.path().join("transcript.jsonl"));
    input["cwd"] = json!(home.path());
    let output = with_input(hook, &input.to_string());
    assert!(output.status.success(), "{output:?}");
    output
}

#[test]
fn pins_are_handed_back_before_the_summary_is_on_disk_and_their_loss_reads_as_repaired() {
    let (session, rest) = Session::before_compaction();
    assert_eq!(session.call("PreCompact", json!({"trigger": "manual"})), None);
    let briefing = session.call("SessionStart", json!({"source": "compact"})).unwrap();
    assert!(briefing.contains(PIN), "{briefing}");

    session.home.append("transcript.jsonl", &rest);
    assert_eq!(session.call("UserPromptSubmit", json!({})), None);
    session.wait_for_repair();
}

#[test]
fn a_compaction_that_went_without_a_briefing_gets_one_at_the_next_chance_and_only_once() {
    let (session, rest) = Session::before_compaction();
    session.home.append("transcript.jsonl", &rest);
    assert_eq!(session.call("Stop", json!({})), None);
    assert_eq!(session.call("PostToolUse", json!({"agent_id": "a7"})), None);
    assert!(session.call("PostToolUse", json!({})).unwrap().contains(PIN));
    assert_eq!(session.call("PostToolUse", json!({})), None);
    session.wait_for_repair();
}

#[test]
fn a_briefing_that_is_too_long_comes_in_parts_and_only_what_came_is_repaired() {
    let pin = |berth| format!("Berth {berth} is {} metres long.", "🚢".repeat(100));
    let entry =
        |berth| format!("[[agents.claude-code.pins]]\nkey = '{berth}'\ntext = '{}'\n", pin(berth));
    let config: String = (700..775).map(entry).collect();
    let (session, rest) = Session::with_config(&format!("text_budget = 50000\n{config}"));
    let held = |briefing: &str| {
        assert!(briefing.encode_utf16().count() <= 10_000);
        (700..775).filter(|berth| briefing.contains(&pin(*berth))).count()
    };
    let kept = || {
        let pins = session.server.get(&format!("/v1/sessions/claude-code/{SESSION}/pins")).ok();
        let is_kept = |pin: &&Value| pin["suggested"] == false && pin["status"] == "kept";
        pins["items"].as_array().unwrap().iter().filter(is_kept).count()
    };

    let first = held(&session.call("SessionStart", json!({"source": "compact"})).unwrap());
    session.home.append("transcript.jsonl", &rest);
    session.call("Stop", json!({}));
    assert!((30..75).contains(&first));
    assert_eq!(kept(), first);

    let second = held(&session.call("UserPromptSubmit", json!({})).unwrap());
    assert_eq!((first + second, kept()), (75, 75));
    assert_eq!(session.call("PostToolUse", json!({})), None);
}

#[test]
fn a_briefing_that_the_transcript_shows_cut_short_repairs_nothing_that_it_lacks() {
    let (session, rest) = Session::before_compaction();
    let briefing = session.call("SessionStart", json!({"source": "compact"})).unwrap();
    let preview = &briefing[..briefing.find(PIN).unwrap()];
    let recorded = json!({
        "type": "attachment", "uuid": "x1", "sessionId": SESSION,
        "attachment": {"type": "hook_additional_context", "content": [preview]},
    });
    session.home.append("transcript.jsonl", &format!("{rest}{recorded}\n"));
    session.call("Stop", json!({}));
    let pins = session.server.get(&format!("/v1/sessions/claude-code/{SESSION}/pins")).ok();
    assert_eq!(pins["items"][0]["status"], "lost");
}

#[test]
fn a_sub_agents_own_transcript_is_sent_and_clearing_ends_the_session() {
    let (session, _) = Session::before_compaction();
    let said = json!({
        "type": "assistant", "uuid": "x1", "sessionId": SESSION, "isSidechain": true, "agentId": "b9",
        "message": {"id": "msg_x", "content": [{"type": "text", "text": "Found it."}]},
    });
    let path = session.home.write("agent-b9.jsonl", format!("{said}\n"));
    session.call("SubagentStop", json!({"agent_id": "b9", "agent_transcript_path": path}));
    session.call("SessionEnd", json!({"reason": "clear"}));

    assert_eq!(session.wait_for("the end", |session| session["ended"] == true)["turns"], 4);
    let route = format!("/v1/sessions/claude-code/{SESSION}.agent-b9");
    wait_for(&route, || {
        (session.server.get(&route).json()["parent_session"] == SESSION).then_some(())
    });
}

#[test]
fn nothing_that_was_said_can_be_read_in_the_state_of_the_hook_or_of_watch() {
    let (session, _) = Session::before_compaction();
    let secret = "the vault opens with swordfish";
    let said = json!({
        "type": "user", "uuid": "x1", "sessionId": SESSION, "message": {"content": secret},
    });
    session.home.append("transcript.jsonl", &format!("{said}\n"));
    session.home.write(".local/state/seamwatch/watch-00112233aabbccdd/old.cursor", secret);
    // Until the transcript shows the compaction, the hook keeps this briefing too.
    assert!(session.call("SessionStart", json!({"source": "compact"})).unwrap().contains(secret));
    let watch = ["watch", "--once", "transcript.jsonl", "--server", &session.server.url];
    succeeds(&mut session.home.run(&watch));

    let state = WalkDir::new(session.home.path().join(".local")).into_iter().flatten();
    let files: Vec<_> = state.filter_map(|entry| fs::read(entry.path()).ok()).collect();
    assert_eq!(files.iter().filter(|bytes| !bytes.is_empty()).count(), 2);
    assert!(!String::from_utf8_lossy(&files.concat()).contains("swordfish"));
}

#[test]
fn no_trouble_blocks_or_breaks_the_agent() {
    let home = Home::new();
    home.write("transcript.jsonl", transcript("claude-code.jsonl"));
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let hook = |timeout| home.run(&["hook", "claude-code", "--timeout", timeout, "--server", &url]);
    let after_compaction =
        |mut hook| call(&mut hook, &home, "SessionStart", json!({"source": "compact"}));

    let slow = after_compaction(hook("200ms"));
    drop(silent);
    let down = after_compaction(hook("2m"));
    let confused = with_input(&mut hook("2m"), r#"{"session_id": 7}"#);
    for (output, cause) in [(slow, "gave up"), (down, "cannot reach"), (confused, "not that of a")]
    {
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() && output.stdout.is_empty() && errors.contains(cause),
            "{errors}"
        );
    }
    // A status of 2 would block the user's prompt.
    assert_eq!(hook("soon").output().unwrap().status.code(), Some(1));
}

#[test]
fn the_printed_settings_run_the_hook_and_hold_no_token() {
    let (session, _) = Session::before_compaction();
    let mut print =
        session.home.run(&["hook", "claude-code", "--print-settings", "--timeout", "2m"]);
    print.args(["--server", &session.server.url, "--state-dir", "it's here", "--token", "sesame"]);
    let printed = succeeds(&mut print);
    assert!(!printed.contains("sesame"));

    let settings: Value = serde_json::from_str(&printed).unwrap();
    let command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", command]).env_clear().env("HOME", session.home.path());
    let output = call(&mut shell, &session.home, "SessionStart", json!({"source": "compact"}));
    assert!(String::from_utf8(output.stdout).unwrap().contains(PIN));
    assert!(session.home.path().join("it's here").is_dir());
}
