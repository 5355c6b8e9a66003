//! A fork of Claude Code's inherits what its parent had when it was made, and counts only itself.

use std::fs;

use itertools::Itertools;
use serde_json::json;
use tempfile::TempDir;

use super::*;

const PARENT: &str = "aaaaaaaa-0000-4000-8000-000000000000";
const FORK: &str = "bbbbbbbb-0000-4000-8000-000000000000";
const SECOND_FORK: &str = "cccccccc-0000-4000-8000-000000000000";

fn said(role: &str, text: &str) -> Value {
    json!({"type": role, "uuid": text, "message": {"content": text}})
}

fn parent() -> Vec<Value> {
    let details = "If you need specific details from before compaction, see";
    let mut summary = said("user", "summary");
    summary["isCompactSummary"] = json!(true);
    summary["message"]["content"] = json!(format!("Planted.\n{details} /p/{PARENT}.jsonl"));
    vec![
        said("user", "rule"),
        said("assistant", "early"),
        json!({"type": "system", "subtype": "compact_boundary", "uuid": "cut"}),
        summary,
        said("assistant", "late"),
        said("user", "after the fork"),
    ]
}

/// As `--fork-session` copies them.
fn copy(records: &[Value], from: &str) -> Vec<Value> {
    let mut records = records.to_vec();
    for record in records.iter_mut().filter(|record| record["type"] == "assistant") {
        record["requestSessionId"] = json!(from);
    }
    records
}

fn with_own(mut records: Vec<Value>, text: &str) -> Vec<Value> {
    records.extend([said("user", text), said("assistant", &format!("{text} done"))]);
    records
}

/// The conversation of the last file, with the first letter of the session that each part is from.
fn read(files: &[(&str, Vec<Value>)]) -> Vec<String> {
    let folder = TempDir::new().unwrap();
    let mut path = PathBuf::new();
    for (session, records) in files {
        let mut records = records.clone();
        records.iter_mut().for_each(|record| record["sessionId"] = json!(session));
        path = folder.path().join(format!("{session}.jsonl"));
        fs::write(&path, records.iter().join("\n")).unwrap();
    }
    let events = read_named(path.to_str().unwrap(), fs::read(&path).unwrap()).unwrap().events;
    assert!(events.iter().all(|event| event.key.session == files[files.len() - 1].0));
    let described = events.into_iter().filter_map(|event| {
        let text = match event.payload {
            Payload::User(message) => message.text,
            Payload::Turn(turn) => turn.text,
            Payload::Compaction(_) => "cut".to_owned(),
            _ => return None,
        };
        Some(event.inherited_from.map_or(text.clone(), |from| format!("{}: {text}", &from[..1])))
    });
    described.collect()
}

const HISTORY: [&str; 4] = ["a: rule", "a: early", "a: cut", "a: late"];

#[test]
fn a_fork_and_a_fork_of_it_reach_behind_the_compaction() {
    let fork = with_own(copy(&parent()[2..5], PARENT), "own");
    let second = with_own(copy(&fork, FORK), "second");
    let files = [(PARENT, parent()), (FORK, fork), (SECOND_FORK, second)];
    assert_eq!(read(&files[..1]), ["rule", "early", "cut", "late", "after the fork"]);
    assert_eq!(read(&files[..2]), [&HISTORY[..], &["own", "own done"]].concat());
    let later = ["b: own", "b: own done", "second", "second done"];
    assert_eq!(read(&files), [HISTORY, later].concat());
}

#[test]
fn a_fork_made_just_after_a_compaction_is_known_by_its_summary() {
    let files = [(PARENT, parent()), (FORK, with_own(parent()[2..4].to_vec(), "own"))];
    assert_eq!(read(&files), [&HISTORY[..3], &["own", "own done"]].concat());
}

#[test]
fn a_copy_under_new_ids_counts_once() {
    let mut copied = parent()[..5].to_vec();
    for record in &mut copied {
        record["forkedFrom"] = json!({"sessionId": PARENT, "messageUuid": record["uuid"]});
        record["uuid"] = json!(format!("new {}", record["uuid"]));
    }
    let files = [(PARENT, parent()), (FORK, with_own(copied, "own"))];
    assert_eq!(read(&files), [&HISTORY[..], &["own", "own done"]].concat());
}

#[test]
fn without_its_parents_file_a_fork_inherits_its_copy() {
    let fork = with_own(copy(&parent()[2..5], PARENT), "own");
    assert_eq!(read(&[(FORK, fork)]), ["a: cut", "a: late", "own", "own done"]);
}
