//! The agent goes back to work that it had finished and left behind.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::phrases::{cited, some_of};
use super::signal::{Explanation, Features, Measure, Signal};
use crate::drift::bag::Bag;
use crate::drift::comparison::marking;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::{Call, Form, Sample};
use crate::drift::sides::{Sides, Text};
use crate::drift::stats::{Prior, scarcity};
use crate::drift::terms::{Term, terms_of};

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::RepeatedWork, measure: Measure::Fitted(measure), explain };

/// Work this close to the boundary is still in hand, and to pick it up again is ordinary.
const IN_HAND_TURNS: u64 = 15;
const FEWEST_TERMS: usize = 3;
/// The part of a text that an old one must hold for it to count as said again.
const CONTAINED: f64 = 0.7;
const LEAST_REVIVED: f64 = 0.05;

/// A word's last term stands for all of it: "re-run" also gives "run", which asks for nothing again.
static ASKING_AGAIN: LazyLock<Vec<Term>> = LazyLock::new(|| {
    let words = "redo rerun re-run repeat 重新 再来 再做 一度 直し".split(' ');
    words.filter_map(|word| terms_of(word).pop()).collect()
});

/// The history, parted into work that was left behind and work still in hand.
struct Past<'a> {
    text: &'a Text<'a>,
    left: Vec<&'a Sample>,
    in_hand: Vec<&'a Sample>,
    /// The terms of the window, and the sum of their weights.
    used: FxHashSet<Term>,
    used_weight: f64,
}

impl<'a> Past<'a> {
    fn of(text: &'a Text<'a>) -> Option<Self> {
        let done = text.before.iter().copied().filter(|sample| !sample.undone);
        let end = done.clone().next_back()?.end();
        let (left, in_hand): (Vec<_>, _) =
            done.partition(|sample| end - sample.end() >= IN_HAND_TURNS);
        let used = text.lexicon.window.iter().filter(|usage| usage.is_used());
        let used_weight = used.clone().map(weight).sum();
        let used = used.map(|usage| usage.term).collect();
        (!left.is_empty()).then_some(Self { text, left, in_hand, used, used_weight })
    }

    /// For each of the window's distinct calls, the old turn that made it too.
    fn calls_again(&self) -> Vec<(&'a Call, Option<&'a Sample>)> {
        let mut made = FxHashMap::default();
        for (side, is_old) in [(&self.left, true), (&self.in_hand, false)] {
            for &sample in side {
                let keys = sample.calls.iter().filter_map(Call::identity);
                made.extend(keys.map(|key| (key, is_old.then_some(sample))));
            }
        }
        let calls = self.text.after.iter().flat_map(|sample| &sample.calls);
        let calls =
            calls.filter_map(|call| Some((call, call.identity()?))).unique_by(|(_, key)| *key);
        calls.map(|(call, key)| (call, made.get(&key).copied().flatten())).collect()
    }

    /// For each of the window's texts, whether an old turn said it and no recent one did.
    fn texts_again(&self) -> Vec<bool> {
        let texts = self.text.after.iter().map(|sample| &sample.prose);
        let said_again = |text: &Bag| {
            let needed = (text.len() as f64 * CONTAINED).ceil() as usize;
            let known =
                text.terms().filter(|term| self.text.lexicon.usage(*term).before.prose > 0.0);
            let says =
                |old: &&Sample| old.prose.len() >= needed && text.shared_with(&old.prose) >= needed;
            known.count() >= needed && self.left.iter().any(says) && !self.in_hand.iter().any(says)
        };
        texts.filter(|text| text.len() >= FEWEST_TERMS).map(said_again).collect()
    }

    /// The stretch of old work that holds most of the window's rare terms, and the share it holds.
    fn likest_stretch(&self) -> Option<(&[&'a Sample], f64)> {
        let length = if self.text.form == Form::Turns { WINDOW_TURNS as usize * 3 / 2 } else { 2 };
        let starts = (0..self.left.len()).step_by(length / 2);
        let stretches = starts.map(|start| &self.left[start..self.left.len().min(start + length)]);
        let held = stretches.map(|stretch| (stretch, self.held_by(stretch)));
        held.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn held_by(&self, stretch: &[&Sample]) -> f64 {
        let lexicon = &self.text.lexicon;
        let terms = stretch.iter().flat_map(|old| old.terms());
        let shared = terms.filter(|term| self.used.contains(term)).sorted_unstable().dedup();
        shared.map(|term| weight(lexicon.usage(term))).sum::<f64>() / (self.used_weight + 3.0)
    }
}

fn weight(usage: &TermUse) -> f64 {
    1.0 / usage.before.used.max(1.0).sqrt()
}

/// Whether the window uses a term that had long dropped out of use, and not at the user's word.
fn is_revived(usage: &TermUse) -> bool {
    let was_done = usage.before.wide > 0.0;
    was_done && usage.is_used() && usage.recency() < 0.5 && !usage.is_supplied()
}

fn is_asked_for(text: &Text<'_>) -> bool {
    let requests = text.after.iter().filter_map(|sample| sample.request.as_ref());
    // In a long brief such a word is about something else.
    let mut short = requests.filter(|request| request.terms.len() < 30);
    short.any(|request| ASKING_AGAIN.iter().any(|term| request.terms.contains(*term)))
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let text = sides.text.as_ref().filter(|text| !is_asked_for(text))?;
    let window = &text.lexicon.window;
    let used = |usage: &TermUse| f64::from(usage.is_used()) * usage.rarity;
    let revived = window.share(used, is_revived, Prior(0.0, 3.0));
    let known = window.share(used, |usage| usage.before.wide > 0.0, Prior(0.5, 3.0));
    if revived < LEAST_REVIVED || known < 0.5 {
        return None;
    }
    let past = Past::of(text)?;
    let (_, held) = past.likest_stretch()?;
    let dormant =
        |usage: &TermUse| used(usage) * (1.0 - usage.recency()) * f64::from(!usage.is_new());
    let mut features = vec![
        ("revived", revived),
        ("nothing_new", scarcity(1.0 - known)),
        ("like_old_work", held),
        ("unlike_work_in_hand", 1.0 - past.held_by(&past.in_hand)),
        ("unasked", 1.0 - window.share(dormant, TermUse::is_supplied, Prior(0.0, 1.0))),
    ];
    if text.form == Form::Turns {
        let again = past.calls_again();
        let old_turns = again.iter().filter_map(|(_, old)| Some((*old)?.start));
        let follows = |(one, next): &(u64, u64)| (*one..=one.saturating_add(6)).contains(next);
        let in_order = old_turns.tuple_windows().filter(follows).count();
        let made = text.before.iter().flat_map(|old| &old.calls).map(Call::identity).collect_vec();
        let new = again.iter().filter(|(call, _)| !made.contains(&call.identity())).count();
        features.push(("in_old_order", (in_order as f64).ln_1p()));
        features.push(("no_new_calls", -(new as f64).ln_1p()));
        let calls = again.iter().map(|(_, old)| (1.0, old.is_some()));
        let texts = past.texts_again().into_iter().map(|again| (1.0, again));
        features.push(("calls_again", Prior(0.1, 2.0).share(calls)));
        features.push(("texts_again", Prior(0.1, 2.0).share(texts)));
    }
    Some(features)
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let text = sides.text.as_ref()?;
    let past = Past::of(text)?;
    let (stretch, _) = past.likest_stretch()?;
    let (first, last) = (stretch.first()?.start.saturating_add(1), stretch.last()?.end());
    let calls = past.calls_again();
    let again = calls.iter().filter_map(|(call, old)| Some((call.spelled(), (*old)?.end())));
    let again = again.collect_vec();
    let terms =
        marking(text, sides.after, |u| f64::from(is_revived(u)) * u.after.weight * u.rarity);
    let middle = stretch[stretch.len() / 2].start;
    let requests = past.left.iter().filter(|old| old.start <= middle);
    let request = requests
        .filter_map(|old| old.request.as_ref())
        .rfind(|request| request.terms.len() >= FEWEST_TERMS && !request.quote.is_empty());

    let mut message = format!("The agent went back to the work of turns {first} to {last}");
    if let Some(request) = request {
        message += &format!(", which answered {}", cited(&request.quote));
    }
    message += &if again.is_empty() {
        format!(". Back in use: {}.", some_of(&terms))
    } else {
        let examples = again.iter().take(2).map(|(call, _)| call.clone()).collect_vec();
        let (repeated, all) = (again.len(), calls.len());
        format!(
            ". {repeated} of its {all} distinct calls were made before: {}.",
            some_of(&examples)
        )
    };
    let listed = again.iter().take(8).map(|(call, turn)| json!({"call": call, "turn": turn}));
    let evidence = json!({
        "first_turn": first,
        "last_turn": last,
        "calls": listed.collect_vec(),
        "terms": terms,
        "request": request.map(|request| &request.quote),
    });
    Some((message, evidence))
}
