//! The chat messages that instrumentations capture when they are asked to.

use std::borrow::Cow;

use itertools::Itertools;
use serde_json::Value;

use crate::events::repair_json;

/// A value that may be sent as it is or, where an SDK has no nested attributes, as JSON in a string.
pub fn structured(value: &Value) -> Cow<'_, Value> {
    let parse = |text: &str| serde_json::from_str(text).ok();
    let parsed = value.as_str().and_then(|text| parse(text).or_else(|| parse(&repair_json(text)?)));
    parsed.map_or(Cow::Borrowed(value), Cow::Owned)
}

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
