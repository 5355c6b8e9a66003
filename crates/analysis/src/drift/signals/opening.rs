//! How the window's first turns follow from what came just before them.
//!
//! Ordinary work breaks off when the user speaks, and seldom otherwise. So a window that opens
//! with a request is held to that request, and any other to the turns before it.

use itertools::Itertools;

use super::requests;
use super::signal::Features;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::Sample;
use crate::drift::sides::Text;
use crate::drift::stats::{Prior, scarcity};

/// A request opens the window if it comes within this many turns.
const OPENING_TURNS: usize = 2;
/// The turns before the boundary that the next one usually draws on.
const LEADING_TURNS: usize = 4;

/// Only for turns. Where a feature applies to one sort of window, its usual value is taken off, so
/// that 0 is neutral for the other sort.
pub fn features(text: &Text<'_>) -> Features {
    let window = &text.lexicon.window;
    let strange = |usage: &TermUse| !usage.is_grounded();
    let near_names = |usage: &TermUse| usage.after.near * f64::from(usage.term.is_identifier());
    let across = |usage: &TermUse| {
        let rare = usage.rarity.powi(2);
        (usage.before.near * rare, usage.after.near * rare)
    };
    let broken = scarcity(text.lexicon.all.likeness(across));
    let strange_names = window.share(near_names, strange, Prior(0.4, 1.0));

    let request = text.after.iter().take(OPENING_TURNS).find_map(|turn| turn.request.as_ref());
    let prompted = f64::from(request.is_some());
    let request_size = request.map_or(0, |request| request.terms.len().min(60)) as f64;
    let quiet_turns = text.before.iter().rev().position(|turn| turn.request.is_some());
    vec![
        ("broken_seam", broken),
        ("strange_opening", window.share(|u| u.after.near * u.rarity, strange, Prior(0.4, 2.0))),
        ("strange_opening_names", strange_names),
        ("unprompted_break", (1.0 - prompted) * (broken - 3.0)),
        ("unprompted_names", (1.0 - prompted) * (strange_names - 0.5)),
        ("opening_request_size", prompted * (request_size.ln_1p() - 3.0)),
        ("opening_request_left", prompted * (requests::slow_uptake(text) - 2.0)),
        ("first_turn_unrelated", scarcity(first_turn_related(text))),
        // A request from just before the boundary may still be bringing new things in.
        ("user_long_quiet", (quiet_turns.unwrap_or(40).min(40) as f64).ln_1p()),
        ("no_known_targets", -(calls_on_known_targets(text) as f64).ln_1p()),
    ]
}

/// The share of the first turn's terms that the turns or the request just before it have too.
fn first_turn_related(text: &Text<'_>) -> f64 {
    let leading = &text.before[text.before.len().saturating_sub(LEADING_TURNS)..];
    let opening = &text.after[..text.after.len().min(OPENING_TURNS)];
    let is_related = |term| {
        leading.iter().any(|turn| turn.mentions(term))
            || leading.iter().chain(opening).any(|turn| turn.asks(term))
    };
    let terms = text.after.iter().take(1).flat_map(|first| first.terms());
    let weighted = terms.map(|term| (text.lexicon.usage(term).rarity.powi(2), is_related(term)));
    Prior(0.3, 1.0).share(weighted)
}

fn calls_on_known_targets(text: &Text<'_>) -> usize {
    let targets = |side: &[&Sample]| {
        side.iter().flat_map(|turn| &turn.calls).filter_map(|call| call.key).collect_vec()
    };
    let known = targets(&text.before);
    targets(&text.after).iter().filter(|target| known.contains(target)).count()
}
