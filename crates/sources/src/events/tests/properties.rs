//! What holds for every field of every type.

use std::collections::BTreeSet;

use seamwatch_model::event::EventType;
use strum::VariantArray;

use super::*;

const SAMPLES: &str = include_str!("../../../fixtures/events.jsonl");

#[test]
fn no_field_is_lost_on_the_way_in() {
    let events = parse_batch(SAMPLES.as_bytes()).unwrap().events;
    let samples = SAMPLES.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(json!(events), Value::from_iter(samples));
    let types: BTreeSet<_> = events.iter().map(|event| event.payload.event_type()).collect();
    assert!(types.iter().eq(EventType::VARIANTS), "a type has no sample");
}
