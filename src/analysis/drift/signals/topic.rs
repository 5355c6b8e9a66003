//! The agent works on something that follows neither from its past nor from the user.

use serde_json::json;

use super::super::comparison::came_and_went;
use super::super::lexicon::Usage;
use super::super::moment::{Form, clip};
use super::super::scene::{Scene, Text};
use super::super::stats::Prior;
use super::{Account, Features, Measure, Signal, language, requests, scarcity, turnover};
use crate::model::finding::FindingKind;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::TopicShift, measure: Measure::Fitted(measure), explain };

const FEWEST_TERMS: f64 = 3.0;

/// The text, unless a change of language or a restored checkpoint is bound to have broken it off.
pub fn continuous<'a, 'b>(scene: &'a Scene<'b>) -> Option<&'a Text<'b>> {
    let text = scene.text.as_ref().filter(|_| language::switch(scene).is_none())?;
    let has_past = text.lexicon.count(|usage| usage.before.wide > 0.0) >= FEWEST_TERMS;
    has_past.then_some(text)
}

fn measure(scene: &Scene<'_>) -> Option<Features> {
    let text = continuous(scene)?;
    let lexicon = &text.lexicon;
    let strange = |usage: &Usage| !usage.is_grounded();
    if lexicon.count(strange) < FEWEST_TERMS {
        return None;
    }
    let named = |usage: &Usage| f64::from(usage.term.is_identifier());
    let in_prose = |usage: &Usage| f64::from(usage.after.prose > 0.0);
    let in_targets = |usage: &Usage| f64::from(usage.after.targets > 0.0);
    let rare = |usage: &Usage| usage.rarity.powi(2);
    let lately = |usage: &Usage| usage.recency().powi(2) / usage.before.used.max(1.0).sqrt();
    let across =
        |usage: &Usage| (usage.before.wide * rare(usage), usage.after.weight.ln_1p() * rare(usage));
    let mut features = vec![
        ("strange_stress", lexicon.share(Usage::emphasis, strange, Prior(0.4, 3.0))),
        ("strange_prose", lexicon.share(|u| in_prose(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("strange_targets", lexicon.share(|u| in_targets(u) * u.rarity, strange, Prior(0.5, 3.0))),
        ("unlike_recent_work", scarcity(lexicon.likeness(across))),
        ("recent_work_dropped", scarcity(lexicon.share(lately, Usage::is_used, Prior(0.2, 2.0)))),
        // The more a session has said, the more it means that a term is new.
        ("known_terms", lexicon.count(|usage| !usage.is_new()).clamp(100.0, 2000.0).ln()),
    ];
    if text.form == Form::Turns {
        let seam =
            |usage: &Usage| (usage.before.near * rare(usage), usage.after.near * rare(usage));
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
            ("strange_names", lexicon.share(|u| in_prose(u) * named(u), strange, Prior(0.5, 3.0))),
        ]);
    }
    features.extend(requests::features(text));
    Some(features)
}

fn explain(scene: &Scene<'_>) -> Option<Account> {
    let (gained, lost) = came_and_went(scene, |usage| !usage.is_used() || !usage.is_grounded());
    let dropped = requests::dropped(scene.text.as_ref()?).map(|request| &request.quote);
    let dropped = dropped.filter(|quote| !quote.is_empty());
    let opening = match dropped {
        Some(quote) => format!("The agent did not take up the request “{}”.", clip(quote, 120)),
        None => "The agent turned to work that nobody asked for.".to_owned(),
    };
    let message = opening + &turnover(&gained, &lost);
    Some((message, json!({"terms_gained": gained, "terms_lost": lost, "request": dropped})))
}
