//! What is taken out of an event before it is stored or analysed.
//!
//! Scrubbing an event twice changes nothing more, since exported events are imported again.

mod credentials;
#[cfg(test)]
mod tests;
mod wordless;

use std::borrow::Cow;

use seamwatch_model::event::{Event, Fingerprint, Payload, Topic, Weights};
use seamwatch_model::limits::{COUNT, compile_forbid};
use seamwatch_model::restored;
use seamwatch_model::settings::Prose;

pub use self::credentials::mask;
use self::credentials::mask_in_pattern;

/// Masks credentials in `event` and, if no prose is kept, hashes its text.
pub fn scrub(event: &mut Event, prose: Prose) {
    mask_credentials(&mut event.payload);
    mask_each(event.project.iter_mut().chain(&mut event.title));
    if prose == Prose::Hash {
        event.title = None;
        wordless::remove_words(&mut event.payload);
    }
}

/// A repair's block is masked apart, or a secret that ends the summary could take its opening along.
pub fn mask_summary(summary: &str) -> String {
    let (written, blocks) = restored::split(summary);
    [mask(written), mask(blocks)].concat()
}

/// Ids, refs and receipts stay as they are: they look like secrets, and others quote them.
fn mask_credentials(payload: &mut Payload) {
    match payload {
        Payload::User(message) => mask_each([&mut message.text]),
        Payload::Turn(turn) => {
            mask_each([&mut turn.text]);
            mask_each(&mut turn.error);
            mask_each(turn.tools.iter_mut().map(|call| &mut call.target));
        }
        Payload::ToolCall(call) => mask_each([&mut call.target]),
        Payload::Fingerprint(window) => rename_terms(window, mask),
        Payload::Compaction(compaction) => {
            compaction.summary_text = compaction.summary_text.as_deref().map(mask_summary);
            mask_each(&mut compaction.retained_text);
            mask_each(&mut compaction.reloaded_text);
            mask_each(&mut compaction.trigger);
        }
        Payload::Forget(forget) => mask_each(&mut forget.reason),
        Payload::Pin(pin) => {
            mask_each(&mut pin.text);
            mask_each(&mut pin.rationale);
            if let Some(Cow::Owned(masked)) = pin.forbid.as_deref().map(mask_in_pattern) {
                pin.forbid = Some(masked).filter(|masked| compile_forbid(masked).is_ok());
            }
        }
        Payload::Context(added) => mask_each([&mut added.text]),
        Payload::Instructions(loaded) => mask_each(&mut loaded.files),
        Payload::Checkpoint(checkpoint) => mask_each(&mut checkpoint.command),
        Payload::Memory(_) | Payload::Gap(_) | Payload::FalseAlarm(_) | Payload::SessionEnd => {}
    }
}

fn mask_each<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    for text in texts {
        if let Cow::Owned(masked) = mask(text) {
            *text = masked;
        }
    }
}

/// Renames a fingerprint's terms and labels, adding up those that come to share a name.
fn rename_terms(window: &mut Fingerprint, rename: fn(&str) -> Cow<'_, str>) {
    let labels = match &mut window.topic {
        Some(Topic::Labels(labels)) => Some(labels),
        _ => None,
    };
    for weights in [&mut window.vocabulary, &mut window.user_vocabulary].into_iter().chain(labels) {
        if weights.keys().all(|term| matches!(rename(term), Cow::Borrowed(_))) {
            continue;
        }
        let mut renamed = Weights::new();
        for (term, weight) in &*weights {
            let sum = renamed.entry(rename(term).into_owned()).or_default();
            *sum = (*sum + weight).min(COUNT as f64);
        }
        *weights = renamed;
    }
}
