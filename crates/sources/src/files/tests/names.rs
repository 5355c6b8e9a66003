//! The project and the title that each harness gives a session.

use itertools::Itertools;
use serde_json::json;

use super::*;

/// Every project and every title that the events carry.
fn sent(records: &[Value]) -> [Vec<String>; 2] {
    let events = events(records.iter().join("\n"));
    let projects = events.iter().filter_map(|event| event.project.clone()).collect();
    let titles = events.iter().filter_map(|event| event.title.clone()).collect();
    [projects, titles]
}

#[test]
fn claude_code_keeps_its_first_directory_and_the_title_that_the_user_chose() {
    let prompt = |uuid: &str, cwd: &str| {
        let message = json!({"content": "Sail on."});
        json!({"type": "user", "sessionId": "s", "uuid": uuid, "cwd": cwd, "message": message})
    };
    let generated = json!({"type": "ai-title", "sessionId": "s", "aiTitle": "Sailings"});
    let records = [
        json!({"type": "summary", "summary": "Another conversation", "leafUuid": "x"}),
        prompt("u1", "/srv/ferry"),
        generated.clone(),
        prompt("u2", "/srv/ferry/docs"),
        json!({"type": "custom-title", "sessionId": "s", "customTitle": "Night boats"}),
        generated,
        prompt("u3", "/srv/ferry"),
        prompt("u4", "/srv/ferry"),
    ];
    assert_eq!(sent(&records), [vec!["ferry"], vec!["Sailings", "Night boats"]]);
}

#[test]
fn the_other_harnesses_name_their_sessions_too() {
    let codex = [
        json!({"type": "session_meta", "payload": {"id": "s", "cwd": "C:\\work\\kiln\\"}}),
        json!({"type": "event_msg", "payload": {"type": "thread_name_updated", "thread_name": "Glaze"}}),
        json!({"type": "response_item", "payload": {"type": "message", "role": "user", "content": "Mix."}}),
    ];
    let pi = [
        json!({"type": "session", "id": "s", "cwd": "/srv/kiln"}),
        json!({"type": "session_info", "name": "Glaze"}),
        json!({"type": "message", "message": {"role": "user", "content": "Mix."}}),
    ];
    let opencode = [json!({
        "info": {"id": "s", "directory": "/srv/kiln", "title": "Glaze"},
        "messages": [{"info": {"id": "m", "role": "user"}, "parts": [{"type": "text", "text": "Mix."}]}],
    })];
    for records in [&codex[..], &pi, &opencode] {
        assert_eq!(sent(records), [["kiln"], ["Glaze"]]);
    }
}
