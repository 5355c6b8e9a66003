//! A session of turns as other agents would have sent it: without text, without targets, or as
//! fingerprints. One set of recordings then fits a model for every input.

use itertools::Itertools;
use seamwatch_model::calibration::Input;
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::{Fingerprint, Payload, Topic, Weights};
use xxhash_rust::xxh3::xxh3_64;

use super::cuts::turns_of;

pub const VARIANTS: [Input; 6] = [
    Input::Turns,
    Input::TurnsWithoutText,
    Input::TurnsWithoutTargets,
    Input::Fingerprints,
    Input::FingerprintsWithoutVocabulary,
    Input::FingerprintsWithoutLabels,
];

/// Fingerprints cover half a window each, so that there is an early look to fit.
pub fn sent_as(input: Input, events: &[Payload]) -> Vec<Payload> {
    use Input::*;
    let mut events = events.to_vec();
    for event in &mut events {
        let Payload::Turn(turn) = event else { continue };
        match input {
            TurnsWithoutText | FingerprintsWithoutVocabulary => turn.text.clear(),
            TurnsWithoutTargets | FingerprintsWithoutLabels => {
                turn.tools.iter_mut().for_each(|call| call.target.clear());
            }
            Turns | Fingerprints | ShortHistory => {}
        }
    }
    let is_summed = events.iter().any(|event| matches!(event, Payload::Fingerprint(_)));
    if is_summed || matches!(input, Turns | TurnsWithoutText | TurnsWithoutTargets | ShortHistory) {
        return events;
    }
    let mut left = turns_of(&events);
    let parts = events.split_inclusive(|event| {
        left -= event.turns();
        event.turns() > 0 && left.is_multiple_of(WINDOW_TURNS / 2)
    });
    parts.map(|part| Payload::Fingerprint(fingerprint(part))).collect()
}

/// Made as the documentation tells agents to make theirs.
pub fn fingerprint(events: &[Payload]) -> Fingerprint {
    let (mut window, mut labels) = (Fingerprint::default(), Weights::new());
    let mut failures = 0;
    for event in events {
        match event {
            Payload::User(message) => count_words(&message.text, &mut window.user_vocabulary),
            Payload::Turn(turn) => {
                count_words(&turn.text, &mut window.vocabulary);
                for call in &turn.tools {
                    *window.tools.entry(call.name.clone()).or_default() += 1.0;
                    count_words(&call.target, &mut labels);
                    failures += u64::from(call.error);
                }
            }
            _ => {}
        }
    }
    let topic = Some(Topic::Labels(labels));
    Fingerprint { turns: turns_of(events), tool_errors: Some(failures), topic, ..window }
}

fn count_words(text: &str, counts: &mut Weights) {
    let words = text.split(|letter: char| !letter.is_alphabetic());
    let hashes = words.filter(|word| word.chars().count() >= 3);
    let hashes = hashes.map(|word| xxh3_64(word.to_lowercase().as_bytes()));
    for (count, hash) in hashes.sorted_unstable().dedup_with_count() {
        *counts.entry(format!("{hash:x}")).or_default() += count as f64;
    }
}
