//! OpenInference's messages, each field of which is an attribute such as
//! `llm.input_messages.0.message.role`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::attributes::Attributes;

#[derive(Default)]
struct Message<'a> {
    role: &'a str,
    texts: BTreeMap<usize, &'a str>,
    calls: BTreeMap<usize, Value>,
}

/// The messages under `prefix`, in the shape that the conventions for generative AI give them.
pub fn messages(attributes: &Attributes, prefix: &str) -> Option<Value> {
    let mut messages = BTreeMap::<usize, Message<'_>>::new();
    for (name, text) in attributes.texts_under(prefix) {
        if let Some((number, field)) = numbered(name) {
            messages.entry(number).or_default().set(field.trim_start_matches("message."), text);
        }
    }
    (!messages.is_empty()).then(|| messages.into_values().map(Message::into_json).collect())
}

/// Splits `12.rest`.
fn numbered(name: &str) -> Option<(usize, &str)> {
    let (number, rest) = name.split_once('.')?;
    Some((number.parse().ok()?, rest))
}

impl<'a> Message<'a> {
    fn set(&mut self, field: &str, text: &'a str) {
        let (list, item) = field.split_once('.').unwrap_or((field, ""));
        match (list, numbered(item)) {
            ("role", _) if text == "model" => self.role = "assistant",
            ("role", _) => self.role = text,
            ("content", _) => _ = self.texts.insert(0, text),
            ("contents", Some((at, "message_content.text"))) => _ = self.texts.insert(at, text),
            ("tool_calls", Some((at, field))) => {
                if let Some(field) = field.strip_prefix("tool_call.function.") {
                    self.calls.entry(at).or_insert(json!({"type": "tool_call"}))[field] =
                        text.into();
                }
            }
            _ => {}
        }
    }

    fn into_json(self) -> Value {
        let texts = self.texts.into_values().map(|text| json!({"type": "text", "content": text}));
        json!({"role": self.role, "parts": Value::from_iter(texts.chain(self.calls.into_values()))})
    }
}
