//! OpenHands' folders of events, and its refusals.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::*;

/// Saves a conversation with a response for each letter of `responses`, and a bill for each of `billed`.
fn save(place: &Path, name: &str, responses: &str, billed: &str) {
    let folder = place.join(name).join("events");
    fs::create_dir_all(&folder).unwrap();
    let bills = Value::from_iter(billed.chars().map(|id| json!({"response_id": id})));
    let stats = json!({"usage_to_metrics": {"agent": {"token_usages": bills}}});
    let state = json!({"id": name, "workspace": {}, "stats": stats});
    fs::write(folder.with_file_name("base_state.json"), state.to_string()).unwrap();
    for (number, id) in responses.chars().enumerate() {
        let event = json!({"id": id, "kind": "MessageEvent", "source": "agent",
            "llm_message": {"content": id}, "llm_response_id": id});
        fs::write(folder.join(format!("event-{number:05}-{id}.json")), event.to_string()).unwrap();
    }
}

#[test]
fn a_fork_inherits_from_the_conversation_that_paid_for_its_history() {
    let place = TempDir::new().unwrap();
    let conversations = [
        ("root", "abc", "abc", [None, None, None]),
        ("fork", "abd", "d", [Some("root"), Some("root"), None]),
        ("idle", "abd", "", [Some("fork"); 3]),
        ("unbilled", "xyz", "", [None; 3]),
    ];
    for (name, responses, billed, _) in conversations {
        save(place.path(), name, responses, billed);
    }
    for (name, _, _, parents) in conversations {
        let folder = place.path().join(name).join("events");
        let text = std::io::read_to_string(event_folder::open(&folder).unwrap()).unwrap();
        let events = read_named(folder.to_str().unwrap(), text).unwrap().events;
        assert_eq!(Vec::from_iter(events.iter().map(|it| it.inherited_from.as_deref())), parents);
    }
}

#[test]
fn only_a_reason_that_the_user_gave_is_the_users_words() {
    let refusals =
        [("user", "User rejected the action"), ("hook", "Locked."), ("user", "Not the rye.")];
    let refusals = refusals.map(|(source, reason)| {
        json!({"id": reason, "kind": "UserRejectObservation", "rejection_source": source,
            "rejection_reason": reason})
    });
    let sketch = sketch(&events(OPENHANDS.to_owned() + &lines(refusals)));
    assert_eq!(sketch[events(OPENHANDS).len()..], ["user Not the rye."]);
}
