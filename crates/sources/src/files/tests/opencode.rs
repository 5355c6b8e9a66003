//! The user's words in OpenCode's tools' results.

use serde_json::json;

use super::*;

#[test]
fn answers_and_reasons_are_the_users_words() {
    let refusal = "The user rejected permission to use this specific tool call";
    let questions = json!([{"question": "Which wool?"}, {"question": "How wide?"}]);
    let answered =
        json!({"input": {"questions": questions}, "metadata": {"answers": [["Red", "Grey"], []]}});
    let refused = |why| json!({"status": "error", "error": format!("{refusal}{why}")});
    let calls = [
        ("question", answered),
        ("bash", refused(".")),
        ("bash", refused(" with the following feedback: Use no dye.")),
    ];
    let parts = calls.map(|(tool, state)| json!({"type": "tool", "tool": tool, "state": state}));
    let events = events(lines([json!({"info": {"id": "m", "role": "assistant"}, "parts": parts})]));
    assert_eq!(sketch(&events), ["turn ", "user > Which wool?\nRed, Grey", "user Use no dye."]);
    assert_ne!(events[1].id, events[2].id);
}
