//! What holds for any input, tried on mutations of the fixtures.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use seamwatch_model::limits::NOTE_BYTES;
use serde_json::json;

use super::*;
use crate::events::parse_batch;

/// Whatever is read, a server takes all of it and understands every field.
fn assert_acceptable(file: &[u8]) {
    if let Ok(output) = read_named("file", file)
        && !output.events.is_empty()
    {
        let batch = parse_batch(&serde_json::to_vec(&output.events).unwrap()).unwrap();
        assert_eq!((batch.events.len(), batch.warnings), (output.events.len(), Vec::new()));
        assert!(batch.events.iter().all(|event| event.id.is_some()));
    }
}

fn awkward_value() -> impl Strategy<Value = Value> {
    select(vec![
        json!(null),
        json!(true),
        json!(-1),
        json!(i64::MIN),
        json!(u64::MAX),
        json!(1e300),
        json!(""),
        json!(" \0"),
        json!("<command-name>é"),
        json!("€".repeat(NOTE_BYTES / 2)),
        json!("0000-01-01T00:00:00+23:59"),
        json!("9999-12-31T23:59:60-23:59"),
        json!([]),
        json!([[], {}]),
        json!({}),
    ])
}

/// The JSON pointer of every value inside `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|index: u32| index.to_string()).zip(items).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key.clone(), field)).collect(),
        _ => return vec![at.to_owned()],
    };
    let below = children.into_iter().flat_map(|(key, it)| pointers(it, &format!("{at}/{key}")));
    below.chain([at.to_owned()]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn damaged_bytes_give_only_valid_events(
        file in select(&FILES[..]),
        edits in prop::collection::vec(
            (any::<Index>(), 0..40_usize, prop::collection::vec(select(&b"{}[]\",:\\\n\0\xE2u0"[..]), 0..4)),
            1..8,
        ),
    ) {
        let mut bytes = file.as_bytes().to_vec();
        for (at, length, insertion) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), insertion);
        }
        assert_acceptable(&bytes);
    }

    #[test]
    fn records_of_any_shape_in_any_order_give_only_valid_events(
        file in select(&FILES[..]),
        edits in prop::collection::vec((any::<Index>(), any::<Index>(), awkward_value()), 1..12),
        swaps in prop::collection::vec(any::<(Index, Index)>(), 0..3),
    ) {
        let records = Records::new(file.as_bytes()).map(|piece| piece.unwrap().record.unwrap());
        let mut records: Vec<Value> = records.collect();
        for (record, place, value) in edits {
            let record = record.get_mut(&mut records);
            let pointer = place.get(&pointers(record, "")).clone();
            *record.pointer_mut(&pointer).unwrap() = value;
        }
        let count = records.len();
        swaps.iter().for_each(|(a, b)| records.swap(a.index(count), b.index(count)));
        assert_acceptable(&serde_json::to_vec(&records).unwrap());
    }
}

#[test]
fn a_reader_that_is_saved_and_restored_after_every_record_gives_the_same_events() {
    for file in FILES {
        let (mut reader, mut output) = (Reader::default(), output());
        for piece in Records::new(file.as_bytes()) {
            reader.read(piece.unwrap(), &mut output).unwrap();
            reader = rmp_serde::from_slice(&rmp_serde::to_vec_named(&reader).unwrap()).unwrap();
        }
        reader.finish(&mut output).unwrap();
        assert_eq!(output.events, events(file));
    }
}
