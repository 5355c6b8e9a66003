//! The scanning and salvage of records, and every harness's reader.

use seamwatch_sources::files::{Detail, Output, Reader, Records, unpack};
use serde_json::{Value, json};

use super::analysis::analyse;
use super::events::{self, assert_reads_back};
use crate::{Mutator, fuzz};

pub const FILES: [&str; 8] = [
    include_str!("../../../sources/fixtures/claude-code.jsonl"),
    include_str!("../../../sources/fixtures/codex.jsonl"),
    include_str!("../../../sources/fixtures/pi.jsonl"),
    include_str!("../../../sources/fixtures/opencode.json"),
    include_str!("../../../sources/fixtures/opencode-2.json"),
    include_str!("../../../sources/fixtures/copilot.jsonl"),
    include_str!("../../../sources/fixtures/openhands.jsonl"),
    events::SAMPLES,
];

pub fn records(file: &str) -> Vec<Value> {
    Records::new(file.as_bytes()).map(|piece| piece.unwrap().record.unwrap()).collect()
}

pub fn one_of(files: &[&str], mutator: &mut Mutator) -> Vec<u8> {
    let file = *mutator.pick(files);
    if mutator.one_in(3) {
        return mutator.bytes(file.as_bytes());
    }
    let mut records = mutator.shuffled(&records(file));
    for record in &mut records {
        if mutator.one_in(5) {
            *record = mutator.json(record);
        }
    }
    records.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect()
}

/// As `watch` does, it pauses now and then, and goes on from what it saved.
pub fn read(file: &[u8]) -> Option<Output> {
    let mut output = Output::new("2026-04-01T00:00:00Z".parse().unwrap());
    let mut reader =
        Reader::new(if file.len().is_multiple_of(3) { Detail::Contents } else { Detail::Events });
    for (number, piece) in Records::new(unpack(file).ok()?).enumerate() {
        reader.read(piece.ok()?, &mut output).ok()?;
        if number == file.len() % 32 {
            reader.settle(&mut output);
            reader = rmp_serde::from_slice(&rmp_serde::to_vec_named(&reader).unwrap()).unwrap();
        }
    }
    reader.finish(&mut output).ok()?;
    Some(output)
}

#[test]
fn fuzz_a_file_gives_only_valid_events_with_ids() {
    let file = |mutator: &mut Mutator| one_of(&FILES, mutator);
    fuzz(400, file, |file| {
        let Some(Output { events, .. }) = read(file) else { return };
        assert!(events.iter().all(|event| event.id.is_some()));
        // What a server is sent has no contents of calls.
        let events: Vec<_> = serde_json::from_value(json!(events)).unwrap();
        assert_reads_back(&events);
        // The analysis takes most of the time, and has a test of its own.
        if file.len() % 4 == 0 {
            analyse(events);
        }
    });
}
