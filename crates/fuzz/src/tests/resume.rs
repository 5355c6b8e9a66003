//! The writers of a session that goes on from an earlier point of a transcript.

use std::path::Path;

use seamwatch_model::event::EventType;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::files::Harness;
use seamwatch_sources::files::resume::{NewSession, Resumption, working_directory};
use serde_json::Value;

use super::files::{FILES, one_of, read};
use crate::{Mutator, fuzz};

/// A copy of `file` from before each of its prompts and compactions that can be resumed from.
fn resumed(file: &[u8]) -> Vec<String> {
    let new = NewSession {
        id: "0badcafe-0000-4000-8000-000000000009".to_owned(),
        now: Timestamp::default(),
        directory: working_directory(file).unwrap_or_default(),
        title: "Again".to_owned(),
        original: "old.jsonl".to_owned(),
        note: "Go on.".to_owned(),
    };
    let events = read(file).into_iter().flat_map(|output| output.events);
    let cuts = events.filter(|event| {
        matches!(event.payload.event_type(), EventType::Checkpoint | EventType::Compaction)
    });
    let copies = cuts.take(8).filter_map(|cut| {
        let (harness, tokens) = (Harness::with_agent(&cut.key.agent)?, file.len() as u64 % 2_000);
        let resumption = Resumption::before(&cut.id?, harness, Path::new(""), file, tokens);
        let resumption = resumption.unwrap()?;
        let place = resumption.place(&new);
        assert!(place.is_relative() && !place.iter().any(|part| part == ".."), "{place:?}");
        let mut copy = Vec::new();
        resumption.write(file, &new, &mut copy).unwrap();
        Some(String::from_utf8(copy).unwrap())
    });
    copies.collect()
}

#[test]
fn fuzz_a_resumed_session_is_whole_records_within_its_harnesss_folder() {
    assert!(FILES[..3].iter().all(|file| !resumed(file.as_bytes()).is_empty()));
    let file = |mutator: &mut Mutator| one_of(&FILES[..3], mutator);
    fuzz(100, file, |file| {
        for line in resumed(file).iter().flat_map(|copy| copy.lines()) {
            assert!(serde_json::from_str::<Value>(line).unwrap().is_object(), "{line}");
        }
    });
}
