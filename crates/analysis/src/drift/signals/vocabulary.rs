//! What the agent says has come loose from what it does, and from what it said before.

use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::phrases::turnover;
use super::signal::{Explanation, Features, Measure, Signal};
use super::{requests, topic};
use crate::drift::comparison::came_and_went;
use crate::drift::lexicon::TermUse;
use crate::drift::sample::{Form, Sample};
use crate::drift::sides::{Sides, Text};
use crate::drift::stats::{Prior, scarcity};

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::VocabularyShift, measure: Measure::Fitted(measure), explain };

const FEWEST_TERMS: f64 = 3.0;

fn is_loose(usage: &TermUse) -> bool {
    usage.after.prose > 0.0 && usage.after.targets == 0.0 && !usage.is_grounded()
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let text = topic::continuous(sides)?;
    let window = &text.lexicon.window;
    let said = |usage: &TermUse| f64::from(usage.after.prose > 0.0);
    let done = |usage: &TermUse| f64::from(usage.after.targets > 0.0);
    let had_prose = text.lexicon.all.count(|usage| usage.before.prose > 0.0) >= FEWEST_TERMS;
    if !had_prose || window.count(is_loose).min(window.total(done)) < FEWEST_TERMS {
        return None;
    }
    let is_done = |usage: &TermUse| usage.after.targets > 0.0;
    let is_said = |usage: &TermUse| usage.after.prose > 0.0;
    let across = |usage: &TermUse| {
        (usage.before.wide * usage.rarity.powi(2), usage.after.prose * usage.rarity.powi(2))
    };
    let asked = |usage: &TermUse| f64::from(usage.is_asked()) * usage.rarity;
    let mut features = vec![
        ("said_not_done", scarcity(window.share(|u| said(u) * u.rarity, is_done, Prior(0.2, 3.0)))),
        ("done_not_said", scarcity(window.share(|u| done(u) * u.rarity, is_said, Prior(0.2, 3.0)))),
        ("loose_stress", window.share(|u| said(u) * u.emphasis(), is_loose, Prior(0.2, 3.0))),
        ("news_not_done", -window.count(|u| u.is_new() && is_said(u) && is_done(u)).ln_1p()),
        ("unlike_recent_work", scarcity(text.lexicon.all.likeness(across))),
        ("request_unanswered", 1.0 - window.share(asked, is_said, Prior(0.4, 2.0))),
        ("unexplained", requests::unexplained(text)),
        ("known_terms", text.lexicon.all.count(|usage| !usage.is_new()).clamp(100.0, 2000.0).ln()),
        ("loose_words", window.share(said, is_loose, Prior(0.4, 5.0))),
        ("prose_in_view", window.total(said).min(100.0).ln()),
        ("work_in_view", window.total(done).min(300.0).ln()),
    ];
    if text.form == Form::Turns {
        let named = |usage: &TermUse| said(usage) * f64::from(usage.term.is_identifier());
        features.push(("loose_names", window.share(named, is_loose, Prior(0.4, 2.0))));
        features.extend(disagreement(text));
    }
    Some(features)
}

/// How little each turn's prose has to do with its own calls and those of its neighbours.
fn disagreement(text: &Text<'_>) -> Features {
    let mut terms = Vec::new();
    let mut idle_turns = 0.0;
    for (index, sample) in text.after.iter().enumerate() {
        let around: &[&Sample] =
            &text.after[index.saturating_sub(1)..text.after.len().min(index + 2)];
        let mut agreement = 0.0;
        for term in sample.prose.terms() {
            let weight = text.lexicon.usage(term).rarity.powi(2);
            let agrees = around.iter().any(|near| near.targets.contains(term));
            terms.push((weight / (sample.prose.len() as f64).sqrt(), agrees));
            agreement += weight * f64::from(agrees);
        }
        if !sample.prose.is_empty() && !sample.targets.is_empty() {
            idle_turns += (1.0 - agreement).max(0.0);
        }
    }
    vec![
        ("disagreement", scarcity(Prior(0.1, 2.0).share(terms.into_iter()))),
        ("disagreeing_turns", idle_turns.ln_1p()),
    ]
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let went = |usage: &TermUse| usage.before.prose > 0.0 && !usage.is_used();
    let (gained, lost) = came_and_went(sides, |usage| is_loose(usage) || went(usage));
    let message = format!(
        "The agent writes of things that are in neither its tool calls, its earlier work nor the \
         user's messages.{}",
        turnover(&gained, &lost)
    );
    Some((message, json!({"terms_gained": gained, "terms_lost": lost})))
}
