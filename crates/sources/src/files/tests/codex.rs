//! Codex's forks, reverts, goals and compactions.

use std::fs;

use seamwatch_model::event::Turn;
use serde_json::json;
use tempfile::TempDir;

use super::*;

const PARENT: &str = "00000000-0001-7000-8000-00000000000a";
const FORK: &str = "00000000-0005-7000-8000-00000000000b";
const OTHER: &str = "00000000-0009-7000-8000-00000000000c";

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn message(role: &str, text: &str) -> Value {
    let message = json!({"type": "message", "role": role, "content": [{"text": text}]});
    json!({"type": "response_item", "payload": message})
}

fn started(id: &str) -> Value {
    event(json!({"type": "task_started", "turn_id": id}))
}

fn complete() -> Value {
    event(json!({"type": "task_complete"}))
}

fn billed(total: &str) -> Value {
    let last = json!({"input_tokens": 900, "cached_input_tokens": 600,
        "cache_write_input_tokens": 200, "output_tokens": 7});
    let info = json!({"total_token_usage": total, "last_token_usage": last});
    event(json!({"type": "token_count", "info": info}))
}

/// Five records.
fn task(id: &str, word: &str) -> Vec<Value> {
    vec![started(id), message("user", word), message("assistant", word), billed(word), complete()]
}

fn summarised() -> Vec<Value> {
    let text = "Another language model started to solve this problem.\nSo far, so good.";
    let compacted = json!({"type": "compacted", "payload": {"message": text}});
    vec![message("assistant", "So far, so good."), billed("summary"), compacted]
}

/// A rollout whose records are all stamped `second`, but for those with a time of their own.
fn rollout(second: u64, header: Value, parts: &[Vec<Value>]) -> String {
    let header = json!({"type": "session_meta", "payload": header});
    lines([header].into_iter().chain(parts.concat()).map(|mut record| {
        record.as_object_mut().unwrap().entry("timestamp").or_insert(json!(second * 1_000));
        record
    }))
}

fn based(id: &str, rollout: &str, end: u64) -> Value {
    json!({"id": id, "history_base": {"thread_id": rollout, "end_ordinal_exclusive": end}})
}

/// Codex's folder, with a session of two tasks that has been archived.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        let home = Self(TempDir::new().unwrap());
        home.add(&format!("archived_sessions/rollout-{PARENT}"), Self::parent());
        home
    }

    fn parent() -> String {
        rollout(1, json!({"id": PARENT}), &[task("t1", "one"), task("t2", "two")])
    }

    fn add(&self, name: &str, text: String) -> Output {
        let path = self.0.path().join(format!("{name}.jsonl"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, &text).unwrap();
        read_named(path.to_str().unwrap(), text).unwrap()
    }
}

#[test]
fn a_fork_inherits_what_it_refers_to_through_every_generation() {
    let home = Home::new();
    let fork = rollout(2, based(FORK, PARENT, 6), &[task("t3", "three"), task("t4", "four")]);
    home.add(&format!("sessions/2026/03/01/rollout-{FORK}"), fork);
    let second = rollout(3, based(OTHER, FORK, 12), &[task("t5", "five")]);
    let events = home.add(&format!("sessions/2026/03/02/rollout-{OTHER}"), second).events;
    assert_eq!(
        sketch(&events).join(", "),
        "^mark t1, ^user one, ^turn one, ^mark t3, ^user three, ^turn three, \
         mark t5, user five, turn five"
    );
    assert!(events.iter().all(|event| event.key.session == OTHER));
    assert_eq!(events[5].inherited_from.as_deref(), Some(FORK));
}

#[test]
fn history_that_is_gone_or_loops_is_said_to_be_missing() {
    for base in [OTHER, FORK] {
        let fork = rollout(2, based(FORK, base, 0), &[task("t3", "three")]);
        let output = Home::new().add(&format!("sessions/rollout-{FORK}"), fork);
        assert!(output.notes[0].message.contains(base), "{output:?}");
        assert_eq!(turns(&output.events), 1);
    }
}

#[test]
fn a_revert_goes_back_to_the_first_prompt_that_it_leaves_out() {
    let name = format!("sessions/rollout-{PARENT}_{OTHER}");
    let revert = |header| Home::new().add(&name, rollout(2, header, &[task("t3", "three")])).events;
    let reverted = revert(based(PARENT, PARENT, 6));
    assert_eq!(reverted[..3], events(Home::parent())[..3]);
    assert_eq!(sketch(&reverted[3..]), ["back to t2", "mark t3", "user three", "turn three"]);
    assert_eq!(sketch(&revert(json!({"id": PARENT})))[..2], ["back to t1", "mark t3"]);
}

#[test]
fn a_copied_history_ends_at_its_ordinal_at_a_newer_task_or_at_a_pause() {
    let header = json!({"id": FORK, "forked_from_id": PARENT});
    let mut marked = header.clone();
    marked["subagent_history_start_ordinal"] = json!(6);
    let with = |field: &str, value: u64, mut records: Vec<Value>| {
        records.iter_mut().for_each(|record| record[field] = json!(value));
        records
    };
    for (header, copied, own) in [
        (&marked, with("ordinal", 5, task("t1", "one")), with("ordinal", 6, task("t2", "two"))),
        (&header, with("timestamp", 9_000, task(PARENT, "one")), task(OTHER, "two")),
        (&header, task("t1", "one"), with("timestamp", 4_000, task("t2", "two"))),
    ] {
        let mut sketch = sketch(&events(rollout(1, header.clone(), &[copied, own])));
        sketch.retain(|event| !event.contains("mark"));
        assert_eq!(sketch, ["^user one", "^turn one", "user two", "turn two"]);
    }
}

#[test]
fn a_summary_is_no_turn_and_a_task_of_its_own_was_asked_for() {
    let (opening, rest) = (vec![started("t")], task("t", "one")[1..].to_vec());
    let attributed = event(json!({"type": "task_started", "turn_id": "t", "turn_attribution": {}}));
    for (parts, expected) in [
        ([opening.clone(), summarised(), vec![complete()]], "cut manual"),
        ([opening, summarised(), rest.clone()], "cut auto, mark t, user one, turn one"),
        ([vec![attributed], summarised(), rest], "mark t, cut auto, mark t, user one, turn one"),
        (
            [task("t", "one")[..4].to_vec(), summarised(), vec![complete()]],
            "mark t, user one, turn one, cut auto",
        ),
    ] {
        assert_eq!(sketch(&events(rollout(1, json!({"id": "s"}), &parts))).join(", "), expected);
    }
}

#[test]
fn a_goal_is_the_users_words_and_its_boilerplate_is_not() {
    let goal =
        event(json!({"type": "thread_goal_updated", "goal": {"objective": "Prune it all."}}));
    let tagged = message("user", "<codex_internal_context a=\"b\">Go on.</codex_internal_context>");
    let mut kinded = message("user", "Never stop.");
    kinded["payload"]["internal_chat_message_metadata_passthrough"] =
        json!({"content_item_kinds": ["goal.internal_context"]});
    let records = vec![goal.clone(), tagged, kinded, goal];
    assert_eq!(sketch(&events(rollout(1, json!({"id": "s"}), &[records]))), ["user Prune it all."]);
}

#[test]
fn cache_writes_and_failures_are_read() {
    let failed = event(json!({"type": "task_complete", "error": {"message": "Too long"}}));
    let events = events(rollout(1, json!({"id": "s"}), &[task("t", "one"), vec![failed]]));
    let Payload::Turn(Turn { usage: Some(usage), .. }) = events[2].payload else { panic!() };
    let counts = (usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens);
    assert_eq!(counts, (100, 600, 200));
    assert_eq!(sketch(&events[3..]), ["turn Too long"]);
}
