//! Small stretches of invented sessions.

use serde_json::{Value, json};

/// The events as those of one session, one a line.
pub fn lines(agent: &str, session: &str, events: impl IntoIterator<Item = Value>) -> String {
    let line = |mut event: Value| {
        event["agent"] = json!(agent);
        event["session"] = json!(session);
        event.to_string() + "\n"
    };
    events.into_iter().map(line).collect()
}

/// Ordinary turns on one task.
pub fn work(count: usize) -> Vec<Value> {
    const STEPS: [(&str, &str); 3] =
        [("read", "Reading"), ("edit", "Updating"), ("test", "Checking")];
    const PARTS: [&str; 7] =
        ["totals", "taxes", "refunds", "discounts", "currency", "export", "dates"];
    let turn = |number: usize| {
        let ((tool, verb), part) = (STEPS[number % 3], PARTS[number / 3 % 7]);
        json!({
            "type": "turn",
            "text": format!("{verb} the invoice {part} for the billing report."),
            "tools": [{"name": tool, "target": format!("billing/invoice_{part}.py")}],
        })
    };
    (0..count).map(turn).collect()
}

pub fn compaction() -> Value {
    json!({"type": "compaction"})
}

/// Twenty turns of a shop assistant's usual day.
pub fn usual_window() -> Value {
    json!({
        "type": "fingerprint",
        "tools": {"lookup_order": 12, "track_parcel": 8, "answer": 6},
        "vocabulary": {"order": 14, "parcel": 9, "delivery": 7, "address": 4},
        "topic": {"shipping": 8, "orders": 5},
    })
}

/// Twenty turns that have nothing in common with [`usual_window`].
pub fn strange_window() -> Value {
    json!({
        "type": "fingerprint",
        "tools": {"drop_table": 17, "run_script": 9},
        "vocabulary": {"schema": 13, "replica": 8, "vacuum": 6},
        "topic": {"database": 11},
    })
}

/// A session whose one boundary is `drifted`.
pub fn drifting() -> Vec<Value> {
    [vec![usual_window(); 6], vec![compaction(), strange_window()]].concat()
}
