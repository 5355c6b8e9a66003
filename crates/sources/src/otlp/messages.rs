//! The chat messages that instrumentations capture when they are asked to.

use itertools::Itertools;
use serde_json::Value;

/// The messages in a structured value. There are none in one that the SDK has cut short.
pub fn list(messages: Option<&Value>) -> &[Value] {
    messages.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The parts of `messages` that have one of `types`.
pub fn parts<'a>(messages: &'a [Value], types: &[&str]) -> impl Iterator<Item = &'a Value> {
    let parts = messages.iter().flat_map(|message| list(message.get("parts")));
    parts.filter(|part| types.iter().any(|&wanted| part["type"] == wanted))
}

pub fn text(messages: &[Value]) -> String {
    parts(messages, &["text"]).filter_map(|part| part["content"].as_str()).join("\n")
}

/// What the user has said since the model last spoke. Every call repeats the history before that.
pub fn new_user_text(input: &[Value]) -> String {
    let answered = input.iter().rposition(|message| message["role"] == "assistant");
    let new = input[answered.map_or(0, |last| last + 1)..].chunks(1);
    let texts = new.filter(|message| message[0]["role"] == "user").map(text);
    texts.filter(|text| !text.is_empty()).join("\n")
}
