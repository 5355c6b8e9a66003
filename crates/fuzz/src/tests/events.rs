//! Bodies of events, and the spellings of a time.

use seamwatch_model::event::Event;
use seamwatch_sources::events::parse_batch;
use serde_json::json;

use super::files::records;
use crate::{Mutator, fuzz};

pub const SAMPLES: &str = include_str!("../../../sources/fixtures/events.jsonl");

const TIMES: [&str; 8] = [
    "2026-03-27 09:15:02,118+0100",
    "Fri Mar 27 2026 9:15:02.5 PM GMT+0100",
    "March 27, 2026 9:15 AM",
    "27.03.2026 09:15",
    "20260327T091502",
    "20260327211502",
    "1774602902.118",
    "/Date(1774602902118)/",
];

/// A server takes all of `events`, and understands every field.
pub fn assert_reads_back(events: &[Event]) {
    if !events.is_empty() {
        let again = parse_batch(&serde_json::to_vec(events).unwrap()).unwrap();
        assert_eq!((again.events.as_slice(), again.warnings), (events, vec![]));
    }
}

fn body(mutator: &mut Mutator) -> Vec<u8> {
    let events = records(SAMPLES);
    let event = mutator.pick(&events);
    match mutator.below(4) {
        0 => mutator.bytes(SAMPLES.as_bytes()),
        1 => mutator.bytes(format!("{:#}", json!([event, event])).as_bytes()),
        2 => mutator.json(event).to_string().into(),
        _ => {
            let time = *mutator.pick(&TIMES);
            let time = mutator.text(time);
            json!({"type": "turn", "agent": "a", "session": "s", "timestamp": time})
                .to_string()
                .into()
        }
    }
}

#[test]
fn fuzz_a_body_reads_back_as_it_was_read_or_is_refused_in_plain_text() {
    fuzz(1_000, body, |body| match parse_batch(body) {
        Ok(batch) => assert_reads_back(&batch.events),
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    });
}
