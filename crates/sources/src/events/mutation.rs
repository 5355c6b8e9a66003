//! Damages valid input, for the property tests of the parsers.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

/// Bytes that mean something to one of the decoders.
const SPLINTERS: [&[u8]; 14] = [
    b"",
    b"\"",
    b"\\",
    b"\\ud83d",
    b"NaN",
    b"[",
    b"]",
    b"{",
    b",",
    b"\n",
    b"\0",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b"\xff\xff\xff\xff\x7f",
];

/// `sample` with a few short stretches replaced.
pub fn mutated_bytes(sample: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let filling = prop_oneof![select(&SPLINTERS[..]).prop_map(Vec::from), vec(any::<u8>(), 1)];
    vec((any::<Index>(), 0..3_usize, filling), 1..4).prop_map(move |edits| {
        let mut bytes = sample.clone();
        for (place, length, filling) in edits {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), filling);
        }
        bytes
    })
}

/// `sample` with a few of its values, at any depth, replaced.
pub fn mutated_json(sample: Value) -> impl Strategy<Value = Value> {
    vec((any::<Index>(), odd_value()), 1..3).prop_map(move |edits| {
        let mut json = sample.clone();
        for (place, value) in edits {
            let pointers = pointers(&json, "");
            if let Some(target) = json.pointer_mut(place.get::<String>(&pointers)) {
                *target = value;
            }
        }
        json
    })
}

fn odd_value() -> impl Strategy<Value = Value> {
    let edges = json!([null, true, 0, -0.0, -1, 0.5, 1e12, 1e308, u64::MAX, i64::MIN, "", " ",
        "\0", "1", "NaN", "turn", "0000-01-01T00:00:00+23:59", "9999-12-31 23:59:60", [], {},
        [[]], {"": {}}]);
    prop_oneof![
        3 => select(edges.as_array().unwrap().clone()),
        1 => any::<f64>().prop_map(Value::from),
        1 => r"\PC{0,8}|[0-9:/.+TZ -]{0,24}".prop_map(Value::from),
    ]
}

fn pointers(json: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match json {
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        Value::Object(members) => members.keys().cloned().zip(members.values()).collect(),
        _ => Vec::new(),
    };
    let below =
        children.iter().flat_map(|(key, child)| pointers(child, &format!("{pointer}/{key}")));
    below.chain([pointer.to_owned()]).collect()
}
