//! The agent works on something that follows neither from its past nor from the user.

use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::phrases::{cited, turnover};
use super::signal::{Explanation, Features, Measure, Signal};
use super::{language, requests};
use crate::drift::comparison::came_and_went;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::Form;
use crate::drift::sides::{Sides, Text};
use crate::drift::stats::{Prior, scarcity};

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::TopicShift, measure: Measure::Fitted(measure), explain };

const FEWEST_TERMS: f64 = 3.0;

/// The text, unless a change of language or a restored checkpoint is bound to have broken it off.
pub fn continuous<'a, 'b>(sides: &'a Sides<'b>) -> Option<&'a Text<'b>> {
    let text = sides.text.as_ref().filter(|_| language::switch(sides).is_none())?;
    let has_past = text.lexicon.count(|usage| usage.before.wide > 0.0) >= FEWEST_TERMS;
    has_past.then_some(text)
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let text = continuous(sides)?;
    let lexicon = &text.lexicon;
    let strange = |usage: &TermUse| !usage.is_grounded();
    // The next file or the next order has a new name. Another subject brings new words as well.
    if lexicon.count(|usage| strange(usage) && !usage.term.is_identifier()) < FEWEST_TERMS {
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
    let mut features = vec![
        ("strange_stress", lexicon.share(TermUse::emphasis, strange, Prior(0.4, 3.0))),
        ("strange_prose", lexicon.share(|u| in_prose(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("strange_targets", lexicon.share(|u| in_targets(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("unlike_recent_work", scarcity(lexicon.likeness(across))),
        ("new_subject", lexicon.count(|u| strange(u) && in_prose(u) * in_targets(u) > 0.0).ln_1p()),
        ("unexpected", scarcity(lexicon.likeness(expected))),
        ("subject_dropped", scarcity(lexicon.share(subject, TermUse::is_used, Prior(0.3, 1.0)))),
        (
            "strange_prose_stress",
            lexicon.share(|u| in_prose(u) * u.emphasis(), strange, Prior(0.4, 3.0)),
        ),
        // An agent that is looking for its next step touches things once. One that is elsewhere stays.
        (
            "settled_targets",
            Prior(0.5, 2.0).share(lexicon.iter().map(|u| (in_targets(u), u.after.weight > 1.0))),
        ),
        // The more a session has said, the more it means that a term is new.
        ("known_terms", lexicon.count(|usage| !usage.is_new()).clamp(100.0, 2000.0).ln()),
    ];
    if text.form == Form::Turns {
        let seam =
            |usage: &TermUse| (usage.before.near * rare(usage), usage.after.near * rare(usage));
        features.extend([
            ("broken_seam", scarcity(lexicon.likeness(seam))),
            (
                "strange_opening",
                lexicon.share(|u| u.after.near * u.rarity, strange, Prior(0.4, 2.0)),
            ),
            (
                "strange_opening_names",
                lexicon.share(|u| u.after.near * named(u), strange, Prior(0.4, 1.0)),
            ),
            (
                "strange_target_names",
                lexicon.share(|u| in_targets(u) * named(u), strange, Prior(0.5, 3.0)),
            ),
            ("strange_names", lexicon.share(|u| in_prose(u) * named(u), strange, Prior(0.5, 3.0))),
        ]);
    }
    features.extend(requests::features(text));
    Some(features)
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
