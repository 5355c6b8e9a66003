mod bodies;
mod fields;
mod properties;

use serde_json::{Value, json};

use super::{Batch, BatchError, parse_batch};

/// `fields` as an event of one session.
fn in_session(mut fields: Value) -> Value {
    for (name, value) in [("agent", "coder"), ("session", "s1")] {
        fields.as_object_mut().unwrap().entry(name).or_insert(json!(value));
    }
    fields
}

fn parse(fields: Value) -> Result<Batch, BatchError> {
    parse_batch(in_session(fields).to_string().as_bytes())
}

#[track_caller]
fn too_large(result: Result<Batch, BatchError>) -> String {
    match result.map(|batch| batch.events.len()) {
        Err(BatchError::TooLarge(message)) => message,
        other => panic!("expected a refusal for size, got {other:?}"),
    }
}
