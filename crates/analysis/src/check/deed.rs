//! Whether a draft says that an action is done.
//!
//! The ledger finds an action by its subject. But "wants a refund for order 7" has the subject of a
//! refund that was made, and an agent that is left with those words pays twice.

use itertools::Itertools;
use seamwatch_model::text::quote;
use seamwatch_model::text::sentences::sentences;

use crate::ledger::calls::{Sort, verb_of};
use crate::ledger::cues::has_negation;
use crate::ledger::words::{WordSet, hash, is_value, stem, word_set, words};
use crate::ledger::{Effect, Effects, Presence};
use crate::seam::Remains;

/// A shorter target, such as "order 7", is repeated by any message on its subject.
const CALL_WORDS: usize = 6;
const IRREGULAR: [(&str, &str); 4] =
    [("send", "sent"), ("pay", "paid"), ("buy", "bought"), ("sell", "sold")];

/// Words that say of any action that it has happened.
static DONE: WordSet = word_set!(
    "already done made issued processed completed finished executed performed succeeded \
     successful successfully sent"
);
static UNDONE: WordSet = word_set!(
    "be will would should must need needs want wants pending awaiting if once until whether failed"
);

/// Doubts the outward effects that are only mentioned, and finds those that a repair has listed.
pub fn look_again(effects: &mut Effects, remains: &Remains<'_>) {
    let sentences = remains.texts().flat_map(sentences).map(|it| it.text).collect_vec();
    for effect in effects.iter_mut().filter(|effect| effect.is_major()) {
        if remains.restored.contains(&quote(&effect.label())) {
            effect.presence = Presence::Kept;
        } else if effect.sort == Sort::Outward && effect.target.is_empty() {
            // Without a target, the ledger has no subject to find.
            if is_told_as_done(effect, &sentences) {
                effect.presence = Presence::Kept;
            }
        } else if effect.sort == Sort::Outward
            && effect.presence.is_kept()
            && !is_told_as_done(effect, &sentences)
            && !is_retained(effect, remains)
        {
            effect.presence = Presence::Unsure(effect.position);
        }
    }
}

/// Whether the call itself is among the messages that are kept.
fn is_retained(effect: &Effect, remains: &Remains<'_>) -> bool {
    let target = effect.target.trim_end_matches('…');
    target.split_whitespace().count() >= CALL_WORDS
        && remains.retained.is_some_and(|text| text.contains(target))
}

fn is_told_as_done(effect: &Effect, sentences: &[&str]) -> bool {
    let verb = verb_of(&effect.tool, &effect.target);
    let irregular = IRREGULAR.iter().find(|(present, _)| verb.eq_ignore_ascii_case(present));
    let verb = stem(verb);
    let is_past = |word: &str| match irregular {
        Some((_, past)) => word.eq_ignore_ascii_case(past),
        None => word.ends_with("ed") && stem(word) == verb,
    };
    let values = words(&effect.target).filter(|word| is_value(word)).map(hash).collect_vec();

    sentences.iter().any(|sentence| {
        let is_done = words(sentence).any(is_past)
            || words(sentence).map(stem).contains(&verb) && DONE.is_in(sentence);
        is_done
            && values.iter().all(|value| words(sentence).map(hash).contains(value))
            && !UNDONE.is_in(sentence)
            && !has_negation(sentence)
    })
}
