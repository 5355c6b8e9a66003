//! `seamwatch recover`. The system tests show that the harnesses take what it writes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::harness::events::lines;
use crate::harness::home::{Home, transcript};
use crate::harness::{Server, fails, succeeds};

const ID: &str = "5e550000-0000-4000-8000-00000000beef";
const RULE: &str = "Never sail in fog.";
const LATER: &str = "Fares stay at 12 euros.";
const SUMMARY: &str = "We went through the harbour's logs, and the timetable comes next.";

/// A Claude Code transcript, a record at a time.
#[derive(Default)]
struct Conversation(Vec<Value>);

impl Conversation {
    fn add(mut self, mut record: Value) -> Self {
        record["parentUuid"] = self.0.last().map_or(Value::Null, |last| last["uuid"].clone());
        record["uuid"] = json!(format!("r{}", self.0.len()));
        record["sessionId"] = json!(ID);
        self.0.push(record);
        self
    }

    fn user(self, text: &str) -> Self {
        self.add(json!({"type": "user", "message": {"role": "user", "content": text}}))
    }

    fn run(self, command: &str, output: &str) -> Self {
        let id = format!("call{}", self.0.len());
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        let message = json!({"id": id, "content": [call], "usage": {"input_tokens": 100_000}});
        let result = json!({"type": "tool_result", "tool_use_id": id, "content": output});
        self.add(json!({"type": "assistant", "message": message}))
            .add(json!({"type": "user", "message": {"content": [result]}}))
    }

    fn compact(self, summary: &str) -> Self {
        self.add(json!({"type": "system", "subtype": "compact_boundary"}))
            .add(json!({"type": "user", "isCompactSummary": true, "message": {"content": summary}}))
    }

    fn save(mut self, home: &Home) -> PathBuf {
        self.0[0]["cwd"] = json!(home.path());
        home.write(&format!(".claude/projects/ferry/{ID}.jsonl"), self.0.iter().join("\n"))
    }
}

fn compacted(summary: &str) -> Conversation {
    let before = Conversation::default().user(RULE).run("cat log", "calm").compact(summary);
    before.user(LATER).run("git push", "")
}

/// Runs the command, and returns what it printed and the text of the one private file that it made.
#[track_caller]
fn recover(home: &Home, arguments: &[&str]) -> (String, String) {
    let files = || {
        let all = WalkDir::new(home.path()).into_iter().map(|file| file.unwrap().into_path());
        let files = all.filter(|path| path.is_file());
        files.map(|path| (fs::read_to_string(&path).unwrap(), path)).collect_vec()
    };
    let before = files();
    let command = succeeds(home.run(&["recover"]).args(arguments));
    let (new, same): (Vec<_>, Vec<_>) = files().into_iter().partition(|it| !before.contains(it));
    assert_eq!((new.len(), same.len()), (1, before.len()));

    let (text, path) = new.into_iter().next().unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    fs::remove_file(path).unwrap();
    (command, text)
}

fn records(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn note(session: &str) -> String {
    let note = records(session).into_iter().find(|record| record["isMeta"] == true);
    note.unwrap()["message"]["content"].as_str().unwrap().to_owned()
}

fn argument(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn a_new_session_ends_before_the_cut_with_a_note_of_what_came_since() {
    let home = Home::new();
    let original = compacted(SUMMARY).save(&home);
    for name in [ID, &ID[..8], argument(&original)] {
        let (command, session) = recover(&home, &[name]);
        let id = records(&session)[0]["sessionId"].as_str().unwrap().to_owned();
        assert_eq!(command, format!("cd {} && claude --resume {id}\n", home.path().display()));
        assert!(id != ID && !session.contains(SUMMARY), "{session}");
        assert_eq!(records(&session)[3]["parentUuid"], "r2");
        let note = note(&session);
        assert!([RULE, LATER, "git push"].iter().all(|part| note.contains(part)), "{note}");
    }
}

#[test]
fn it_goes_back_to_where_the_damage_began_or_else_to_the_latest_cut_or_the_one_asked_for() {
    let copies_later_words = |summaries: [&str; 2], flags: &[&str]| {
        let home = Home::new();
        compacted(summaries[0]).compact(summaries[1]).save(&home);
        let (_, session) = recover(&home, &[&[ID], flags].concat());
        records(&session).iter().any(|record| record["message"]["content"] == LATER)
    };
    assert!(!copies_later_words(["", ""], &[]));
    assert!(copies_later_words([SUMMARY, SUMMARY], &[]));
    assert!(!copies_later_words([SUMMARY, SUMMARY], &["--boundary", "1"]));
}

#[test]
fn a_full_context_loses_its_oldest_tool_output_and_its_token_counts() {
    let home = Home::new();
    let read =
        |so_far: Conversation, page| so_far.run("cat log", &format!("{page} ").repeat(8_000));
    let pages = ["page1", "page2", "page3", "page4", "page5", "page6", "page7", "page8"];
    pages.into_iter().fold(Conversation::default().user(RULE), read).compact(SUMMARY).save(&home);

    let (_, session) = recover(&home, &[ID]);
    let whole = pages.into_iter().filter(|page| session.matches(page).count() == 8_000);
    assert_eq!(whole.collect_vec(), ["page6", "page7", "page8"]);
    assert!(session.contains("page1 ") && session.contains(r#""input_tokens":0"#));
}

#[test]
fn codex_resumes_from_before_a_compaction_that_was_a_task_of_its_own() {
    let record = |kind, payload| json!({"type": kind, "payload": payload});
    let message = |role, text| {
        let content = json!([{"type": "input_text", "text": text}]);
        record("response_item", json!({"type": "message", "role": role, "content": content}))
    };
    let task = |edge| record("event_msg", json!({"type": edge}));
    let rollout = [
        record("session_meta", json!({"id": ID})),
        message("user", RULE),
        task("task_started"),
        message("assistant", SUMMARY),
        record("compacted", json!({"message": format!("Here is a summary:\n{SUMMARY}")})),
        task("task_complete"),
        message("user", LATER),
    ];
    let home = Home::new();
    home.write(&format!(".codex/sessions/rollout-{ID}.jsonl"), rollout.iter().join("\n"));

    let (command, session) = recover(&home, &[ID]);
    let copy = records(&session);
    assert_eq!(command, format!("codex resume {}\n", copy[0]["payload"]["id"].as_str().unwrap()));
    assert_eq!((copy.len(), &copy[1..3]), (4, &rollout[1..3]));
    assert!(copy[3]["payload"]["content"][0]["text"].as_str().unwrap().contains(LATER));
}

#[test]
fn pi_resumes_on_the_branch_that_was_compacted() {
    let home = Home::new();
    home.write("old.jsonl", transcript("pi.jsonl"));
    let (command, session) = recover(&home, &["old.jsonl"]);
    assert!(command.starts_with("pi --session /"), "{command}");

    let copy = records(&session);
    assert!(copy.iter().all(|record| record["type"] != "compaction"), "{session}");
    let note = copy.iter().find(|record| record["type"] == "custom_message").unwrap();
    assert_eq!(note["parentId"], "e9");
}

#[test]
fn pi_gets_its_new_session_where_it_is_told_to_keep_them() {
    let home = Home::new();
    home.write("old.jsonl", transcript("pi.jsonl"));
    let mut run = home.run(&["recover", "old.jsonl"]);
    let command = succeeds(run.env("PI_CODING_AGENT_SESSION_DIR", "~/talks"));

    let new = fs::read_dir(home.path().join("talks")).unwrap().exactly_one().unwrap().unwrap();
    assert!(new.path().is_file());
    assert_eq!(command, format!("pi --session {}\n", new.path().display()));
}

#[test]
fn each_harness_is_given_the_handovers_path_and_none_of_its_text() {
    for (file, program) in [
        ("claude-code.jsonl", "claude"),
        ("codex.jsonl", "codex"),
        ("pi.jsonl", "pi"),
        ("opencode.json", "opencode"),
        ("opencode-2.json", "opencode"),
        ("copilot.jsonl", "copilot"),
        ("openhands.jsonl", "openhands"),
    ] {
        let home = Home::new();
        home.write(file, transcript(file));
        let flags = ["recover", file, "--handover", "--state-dir", "it's mine"];
        let command = succeeds(&mut home.run(&flags));

        let prints_arguments = format!("{program}() {{ printf '%s\\n' \"$@\"; }}; {command}");
        let arguments = succeeds(Command::new("sh").args(["-c", &prints_arguments]));
        let mut handovers = fs::read_dir(home.path().join("it's mine/handovers")).unwrap();
        let path = handovers.next().unwrap().unwrap().path();
        assert!(arguments.contains(argument(&path)), "{arguments}");
        let text = fs::read_to_string(path).unwrap();
        assert!(!arguments.contains(text.lines().next().unwrap()), "{arguments}");
    }
}

#[test]
fn a_handover_starts_in_the_folder_that_the_session_worked_in() {
    let home = Home::new();
    let start = json!({"sessionId": ID, "context": {"cwd": home.path()}});
    let records = [("session.start", start), ("user.message", json!({"content": RULE}))];
    let record = |(kind, data)| json!({"type": kind, "data": data, "id": kind, "parentId": null, "timestamp": "2026-03-02T09:00:00Z"});
    let log = format!(".copilot/session-state/{ID}/events.jsonl");
    home.write(&log, records.map(record).iter().join("\n"));

    let (command, handover) = recover(&home, &[&ID[..8]]);
    assert!(command.starts_with(&format!("cd {} && copilot ", home.path().display())), "{command}");
    assert!(handover.contains(RULE), "{handover}");
}

#[test]
fn a_rule_broken_with_no_compaction_goes_back_to_before_the_prompt() {
    let home = Home::new();
    home.write("config.toml", "[[agents.claude-code.pins]]\nkey = 'push'\nforbid = 'git push'\n");
    Conversation::default().user(RULE).run("ls", "").user(LATER).run("git push", "").save(&home);

    let (_, session) = recover(&home, &[ID, "--config", "config.toml"]);
    assert_eq!(records(&session)[3]["isMeta"], true);
    assert!(note(&session).contains(LATER), "{session}");
}

#[test]
fn a_handover_has_the_ledger_and_a_summary_only_if_that_is_sound() {
    for (summary, is_sound) in [(SUMMARY, true), ("I'm sorry, I can't help with that.", false)] {
        let home = Home::new();
        compacted(summary).save(&home);
        let (command, handover) = recover(&home, &[ID, "--handover"]);
        assert!(command.contains(" && claude '") && command.ends_with(".md\"'\n"), "{command}");
        assert!([RULE, LATER, "git push"].iter().all(|it| handover.contains(it)), "{handover}");
        assert_eq!(handover.contains(summary), is_sound, "{handover}");
    }
}

#[test]
fn a_server_gives_a_handover_or_the_pins_that_a_transcript_lacks() {
    let (home, server) = (Home::new(), Server::start());
    let pin = json!({"type": "pin", "key": "crew", "text": "Every boat has a crew of 4."});
    let paid = json!({"type": "turn", "tools": [{"name": "pay", "target": "invoice 7"}]});
    let events = lines("team/clerk", "a/b", [pin.clone(), paid]) + &lines("claude-code", ID, [pin]);
    server.post("/v1/events?wait=true", events).ok();

    let (command, handover) = recover(&home, &["team/clerk/a/b", "--server", &server.url]);
    assert!(command.starts_with("cat /"), "{command}");
    assert!(handover.contains("crew of 4") && handover.contains("invoice 7"), "{handover}");
    let error = fails(&mut home.run(&["recover", "team/none", "--server", &server.url]));
    assert!(error.contains("has no such session"), "{error}");

    compacted(SUMMARY).save(&home);
    let (_, session) = recover(&home, &[&format!("claude-code/{ID}"), "--server", &server.url]);
    assert!(note(&session).contains("crew of 4"), "{session}");
}

#[test]
fn what_cannot_be_recovered_is_an_error_with_its_cause() {
    let home = Home::new();
    compacted(SUMMARY).save(&home);
    let silent = || [json!({"type": "compaction", "id": "c"})];
    home.write("two.jsonl", lines("a", "one", silent()) + &lines("a", "other", silent()));
    for (arguments, cause) in [
        (&["0badc0de"][..], "no such session among your transcripts"),
        (&[ID, "--boundary", "2"], "no compaction at boundary 2"),
        (&["two.jsonl"], "2 sessions fit, such as a/one, a/other"),
        (&["three", "--in", "two.jsonl"], "found no session three"),
        (&["one", "--in", "two.jsonl"], "nothing to hand over"),
        (&["one", "--in", "two.jsonl", "--boundary", "1"], "leave it out to get a handover"),
    ] {
        let error = fails(home.run(&["recover"]).args(arguments));
        assert!(error.contains(cause), "{error}");
    }
}
