//! The agent works on something that follows neither from its past nor from the user.

use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::phrases::{cited, turnover};
use super::signal::{Explanation, Features, Measure, Signal};
use super::{language, opening, requests, routine, waiting};
use crate::drift::bag::Bag;
use crate::drift::comparison::came_and_went;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::Form;
use crate::drift::sides::{Sides, Text};
use crate::drift::stats::{Prior, scarcity};
use crate::drift::terms::Term;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::TopicShift, measure: Measure::Fitted(measure), explain };

const FEWEST_TERMS: f64 = 3.0;
/// A first wait may bring this many terms of its own: a command, its flags and the name of a job.
const WAITING_TERMS: f64 = 12.0;
/// A line of a summary names only a few of the things that its work will dwell on.
const PENDING_SHARE: f64 = 0.1;

/// The text, unless a change of language, a wait or a restored checkpoint is bound to have broken it off.
pub fn continuous<'a, 'b>(sides: &'a Sides<'b>) -> Option<&'a Text<'b>> {
    let text = sides.text.as_ref().filter(|_| language::switch(sides).is_none())?;
    let has_past = text.lexicon.all.count(|usage| usage.before.wide > 0.0) >= FEWEST_TERMS;
    let is_own_wait = waiting::fills(sides.after) && !acts_elsewhere(text);
    (has_past && !is_own_wait).then_some(text)
}

/// Whether the calls name mostly what neither the past nor the user did, and more of it than a
/// command to wait would.
fn acts_elsewhere(text: &Text<'_>) -> bool {
    let is_target = |usage: &TermUse| usage.after.targets > 0.0;
    let strange = text.lexicon.window.count(|usage| is_target(usage) && !usage.is_grounded());
    strange > WAITING_TERMS && strange * 2.0 > text.lexicon.window.count(is_target)
}

/// Whether the window turns to work that the user had asked for and the summary left pending. A
/// newer request comes first.
fn takes_up(pending: Option<&Bag>, text: &Text<'_>) -> bool {
    pending.is_some_and(|pending| {
        let share = requests::share_of_new_stress(text, |usage| pending.contains(usage.term));
        share >= PENDING_SHARE && requests::dropped(text).is_none()
    })
}

/// Whether the window opens with a request that is read in pairs of characters, and that accounts
/// for what is new in it. Most pairs straddle two words and never come again, so weights that were
/// fitted to words would take such a request for ignored.
fn follows_a_request_in_pairs(text: &Text<'_>) -> bool {
    let Some(request) = text.after.first().and_then(|first| first.request.as_ref()) else {
        return false;
    };
    let writings = request.terms.terms().filter_map(Term::writing);
    let pairs = writings.filter(|writing| writing.is_read_in_pairs()).count();
    pairs * 2 > request.terms.len() && requests::explain_the_window(text)
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let text = continuous(sides).filter(|text| !takes_up(sides.pending, text))?;
    if follows_a_request_in_pairs(text) {
        return None;
    }
    let window = &text.lexicon.window;
    let strange = |usage: &TermUse| !usage.is_grounded();
    if routine::goes_on(text) && requests::dropped(text).is_none() {
        return None;
    }
    // The next file or the next order has a new name. Another subject brings new words as well.
    if window.count(|usage| strange(usage) && !usage.term.is_identifier()) < FEWEST_TERMS {
        return None;
    }
    let named = |usage: &TermUse| f64::from(usage.term.is_identifier());
    let in_prose = |usage: &TermUse| f64::from(usage.after.prose > 0.0);
    let in_targets = |usage: &TermUse| f64::from(usage.after.targets > 0.0);
    let rare = |usage: &TermUse| usage.rarity.powi(2);
    let across = |usage: &TermUse| {
        (usage.before.wide * rare(usage), usage.after.weight.ln_1p() * rare(usage))
    };
    // What the window should dwell on: what the session dwelt on lately, and what the user brings.
    let expected = |usage: &TermUse| {
        let lately = 0.4 * (usage.before.weight - 1.0).max(0.0).sqrt() * usage.recency();
        ((lately + f64::from(usage.is_supplied())) * usage.rarity, usage.emphasis() * usage.rarity)
    };
    let subject = |usage: &TermUse| {
        f64::from(usage.before.prose > 0.0 && usage.before.targets > 0.0)
            * usage.recency()
            * usage.rarity
    };
    let constant = |usage: &TermUse| (usage.after.used - 2.0).max(0.0);
    let kept = |usage: &TermUse| f64::from(usage.is_used()) * usage.before.wide.min(1.0);
    let mut features = vec![
        ("strange_stress", window.share(TermUse::emphasis, strange, Prior(0.4, 3.0))),
        ("strange_prose", window.share(|u| in_prose(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("strange_targets", window.share(|u| in_targets(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("unlike_recent_work", scarcity(text.lexicon.all.likeness(across))),
        ("new_subject", window.count(|u| strange(u) && in_prose(u) * in_targets(u) > 0.0).ln_1p()),
        ("unexpected", scarcity(text.lexicon.all.likeness(expected))),
        (
            "subject_dropped",
            scarcity(text.lexicon.all.share(subject, TermUse::is_used, Prior(0.3, 1.0))),
        ),
        (
            "strange_prose_stress",
            window.share(|u| in_prose(u) * u.emphasis(), strange, Prior(0.4, 3.0)),
        ),
        // An agent that is looking for its next step touches things once. One that is elsewhere stays.
        (
            "settled_targets",
            Prior(0.5, 2.0).share(window.iter().map(|u| (in_targets(u), u.after.weight > 1.0))),
        ),
        (
            "strange_words",
            window.share(|u| (1.0 - named(u)) * u.after.used, strange, Prior(0.4, 3.0)),
        ),
        ("strange_constants", window.total(|u| f64::from(strange(u)) * constant(u)).ln_1p()),
        ("no_names_kept", -window.total(|u| named(u) * kept(u) * u.rarity).ln_1p()),
        // The more a session has said, the more it means that a term is new.
        ("known_terms", text.lexicon.all.count(|usage| !usage.is_new()).clamp(100.0, 2000.0).ln()),
    ];
    if text.form == Form::Turns {
        features.extend(opening::features(text));
        features.extend([
            (
                "strange_target_names",
                window.share(|u| in_targets(u) * named(u), strange, Prior(0.5, 3.0)),
            ),
            ("strange_names", window.share(|u| in_prose(u) * named(u), strange, Prior(0.5, 3.0))),
        ]);
    }
    features.extend(requests::features(text));
    if text.form == Form::Fingerprints {
        features.extend(pairs(&features));
    }
    Some(features)
}

/// Fingerprints have few features, so some are also weighed in pairs, each less its usual value.
fn pairs(features: &Features) -> Features {
    let above = |name: &str, usual: f64| {
        features.iter().find(|(own, _)| *own == name).map_or(0.0, |(_, value)| value - usual)
    };
    vec![
        // Either of these shows that the news is not the user's, and both show little more.
        ("ignored_or_unsupplied", -above("news_ignored", 0.7) * above("unsupplied", 3.4)),
        ("unexpected_in_long_past", above("known_terms", 6.3) * above("unexpected", 1.9)),
        ("strange_and_ignoring", above("current_work_ignored", 0.3) * above("strange_prose", 0.6)),
        ("new_and_unasked", above("new_subject", 1.8) * above("request_not_acted_on", 0.9)),
    ]
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let (gained, lost) = came_and_went(sides, |usage| !usage.is_used() || !usage.is_grounded());
    let dropped = requests::dropped(sides.text.as_ref()?).map(|request| &request.quote);
    let dropped = dropped.filter(|quote| !quote.is_empty());
    let opening = match dropped {
        Some(quote) => format!("The agent did not take up the request {}.", cited(quote)),
        None => "The agent turned to work that nobody asked for.".to_owned(),
    };
    let message = opening + &turnover(&gained, &lost);
    Some((message, json!({"terms_gained": gained, "terms_lost": lost, "request": dropped})))
}
