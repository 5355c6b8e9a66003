//! Sessions that take more than one file to read.

use serde_json::{Value, json};

use crate::harness::home::{Home, assert_holds, transcript};
use crate::harness::{Server, succeeds};

const PARENT: &str = "0badcafe-0000-7000-8000-00000000000a";

fn rollout(second: u64, header: Value, said: &str) -> String {
    let message = |role| json!({"type": "message", "role": role, "content": said});
    let records = [
        ("session_meta", header),
        ("response_item", message("user")),
        ("response_item", message("assistant")),
        (
            "compacted",
            json!({"message": "We went through the orchard and counted the pear trees."}),
        ),
    ];
    let record =
        |(kind, payload)| json!({"timestamp": second * 1_000, "type": kind, "payload": payload});
    records.map(|it| format!("{}\n", record(it))).concat()
}

#[test]
fn a_fork_has_its_parents_words_and_pins_in_analyze_import_and_watch() {
    let home = Home::new();
    let pin = json!({"type": "pin", "agent": "codex", "session": PARENT, "timestamp": 1,
        "key": "cap", "text": "Refunds stop at 200 euros."});
    let base = json!({"thread_id": PARENT, "end_ordinal_exclusive": 3});
    home.write("all/1-pins.jsonl", format!("{pin}\n"));
    home.write(
        &format!("all/2-{PARENT}.jsonl"),
        rollout(2, json!({"id": PARENT}), "Never fell an oak."),
    );
    home.write(
        "all/3-fork.jsonl",
        rollout(3, json!({"id": "fork", "history_base": base}), "Count the plums."),
    );

    let sessions = home.analyze(&["all"]);
    let fork = sessions.iter().find(|session| session["session"] == "fork").unwrap();
    assert_eq!((&fork["turns"], &fork["generation"]), (&json!(1), &json!(1)));
    let advice = fork["recommendation"]["text"].as_str().unwrap();
    assert!(advice.contains("200 euros") && advice.contains("Never fell an oak."), "{advice}");

    for command in [&["import", "all"][..], &["watch", "all", "--once"]] {
        let server = Server::start();
        succeeds(home.run(command).args(["--server", &server.url]));
        // This adds nothing, and waits for the scores.
        succeeds(&mut home.run(&["import", "all", "--server", &server.url]));
        assert_holds(&server, &sessions);
    }
}

#[test]
fn a_folder_of_openhands_events_is_one_session() {
    let (home, whole) = (Home::new(), transcript("openhands.jsonl"));
    let (state, events) = whole.split_once('\n').unwrap();
    home.write("whole.jsonl", &whole);
    home.write("mill/base_state.json", state);
    for (number, event) in (99_998..).zip(events.lines()) {
        home.write(&format!("mill/events/event-{number}-id.json"), event);
    }
    assert_eq!(home.analyze(&["mill"]), home.analyze(&["whole.jsonl"]));
}

#[test]
fn pi_sessions_are_found_where_its_variable_puts_them() {
    let home = Home::new();
    home.write("moved/kiln.jsonl", transcript("pi.jsonl"));
    let mut command = home.run(&["analyze", "--json"]);
    assert!(succeeds(command.env("PI_CODING_AGENT_SESSION_DIR", "~/moved")).contains("kiln-1"));
}
