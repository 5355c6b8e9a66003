//! Copilot CLI's forks, and the user's words in its tools' results.

use serde_json::json;

use super::*;

const PARENT: &str = "0badcafe-0000-4000-8000-000000000001";
const OTHER: &str = "0badcafe-0000-4000-8000-000000000002";

fn record(millis: u64, kind: &str, data: Value) -> Value {
    json!({"type": kind, "id": format!("e{millis}"), "timestamp": millis, "data": data})
}

fn start(millis: u64) -> Value {
    record(millis, "session.start", json!({"sessionId": "s", "startTime": millis}))
}

fn says(millis: u64, who: &str, text: &str) -> Value {
    record(millis, &format!("{who}.message"), json!({"content": text}))
}

fn forked(millis: u64, from: &str) -> Value {
    let message = format!("Forked from \"Close {OTHER}\" ({from}) as \"Again\" ({OTHER}).");
    record(millis, "session.info", json!({"infoType": "fork", "message": message}))
}

#[test]
fn a_fork_inherits_what_is_older_than_its_header_but_for_sub_agents() {
    let mut helper = says(3, "assistant", "Counted.");
    helper["agentId"] = json!("a1");
    let history = [says(1, "user", "a"), forked(2, OTHER), helper, says(4, "assistant", "b")];
    let own = [forked(11, PARENT), says(12, "user", "c")];
    let events = events(lines([start(10)].into_iter().chain(history).chain(own)));
    assert_eq!(sketch(&events), ["^user a", "^turn b", "user c"]);
    assert_eq!(events[0].inherited_from.as_deref(), Some(PARENT));
    assert_eq!(events[0].timestamp, Some(Timestamp::from_micros(1_000)));
}

#[test]
fn a_clock_that_was_set_back_makes_no_fork() {
    let records = [start(10), says(1, "user", "a"), says(2, "user", "b"), says(12, "user", "c")];
    assert_eq!(sketch(&events(lines(records[..3].to_vec()))), ["user a", "user b"]);
    assert_eq!(sketch(&events(lines(records))), ["user a", "user b", "user c"]);
}

#[test]
fn answers_and_reasons_are_the_users_words() {
    let calls =
        json!([{"toolCallId": "c1", "name": "ask_user"}, {"toolCallId": "c2", "name": "bash"}]);
    let asked =
        json!({"restrictedProperties": {"question": "Which hive?", "answer": "The second."}});
    let events = events(lines([
        record(1, "assistant.message", json!({"content": "Asking.", "toolRequests": calls})),
        record(2, "tool.execution_complete", json!({"toolCallId": "c1", "toolTelemetry": asked})),
        record(3, "permission.completed", json!({"result": {"kind": "approved"}})),
        record(4, "permission.completed", json!({"result": {"feedback": "Use no smoke."}})),
    ]));
    assert_eq!(
        sketch(&events),
        ["turn Asking.", "user > Which hive?\nThe second.", "user Use no smoke."]
    );
}
