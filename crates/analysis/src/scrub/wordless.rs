//! For the setting that keeps no prose: what drift needs becomes hashes, and the rest goes.

use std::borrow::Cow;

use seamwatch_model::event::{Payload, Turn};
use xxhash_rust::xxh3::xxh3_64;

use super::rename_terms;
use crate::drift::hashed_terms;
use crate::seam::summary_failed;

const HASH_DIGITS: usize = 16;

pub fn remove_words(payload: &mut Payload) {
    match payload {
        Payload::User(message) => hash_each([&mut message.text]),
        Payload::Turn(turn) => {
            hash_each([&mut turn.text]);
            turn.error = turn.error.as_deref().map(hashed_error);
            hash_each(turn.tools.iter_mut().map(|call| &mut call.target));
        }
        Payload::ToolCall(call) => hash_each([&mut call.target]),
        Payload::Fingerprint(window) => rename_terms(window, hashed_label),
        Payload::Compaction(compaction) => {
            // A blank summary is a failed one, and an absent one is opaque.
            let failed = compaction.summary_text.as_deref().is_some_and(summary_failed);
            compaction.summary_text = failed.then(String::new);
            compaction.retained_text = None;
            compaction.reloaded_text = None;
            if compaction.known_trigger().is_none() {
                compaction.trigger = None;
            }
        }
        Payload::Forget(forget) => forget.reason = None,
        Payload::Pin(pin) => {
            for text in [&mut pin.text, &mut pin.rationale] {
                *text = text.as_deref().map(hashed_terms).filter(|terms| !terms.is_empty());
            }
            // It could not be found in hashed targets.
            pin.forbid = None;
        }
        Payload::Context(added) => added.text.clear(),
        Payload::Instructions(loaded) => loaded.files.clear(),
        Payload::Checkpoint(checkpoint) => checkpoint.command = None,
        Payload::Memory(_) | Payload::Gap(_) | Payload::FalseAlarm(_) | Payload::SessionEnd => {}
    }
}

fn hash_each<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    texts.into_iter().for_each(|text| *text = hashed_terms(text));
}

/// Never blank, since a blank error would be read back as none.
fn hashed_error(message: &str) -> String {
    match hashed_terms(message) {
        terms if terms.is_empty() => hashed_terms(Turn::UNEXPLAINED_ERROR),
        terms => terms,
    }
}

/// A fingerprint's term may be the agent's own hash, so it is hashed whole and never cut up.
fn hashed_label(term: &str) -> Cow<'_, str> {
    let is_hash = |digits: &str| {
        digits.len() == HASH_DIGITS && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    };
    if term.strip_prefix('#').is_some_and(is_hash) {
        return term.into();
    }
    format!("#{:0HASH_DIGITS$x}", xxh3_64(term.to_lowercase().as_bytes())).into()
}
