//! The agent writes in another language, and nobody asked it to.

use std::collections::{BTreeMap, BTreeSet};

use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::clip;
use serde_json::json;

use super::signal::{Explanation, Measure, Signal};
use crate::drift::language::Language;
use crate::drift::sample::{Request, Sample};
use crate::drift::sides::Sides;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::LanguageSwitch, measure: Measure::Ruled(measure), explain };

const FEWEST_TEXTS: usize = 3;

/// The window's main language, where the history had next to none of it.
pub struct Switch {
    from: BTreeSet<String>,
    to: Language,
    texts: usize,
}

fn counted(samples: &[&Sample]) -> BTreeMap<Language, usize> {
    let mut counts = BTreeMap::new();
    for language in samples.iter().filter_map(|sample| sample.language) {
        *counts.entry(language).or_insert(0) += 1;
    }
    counts
}

/// The languages of a tenth or more of the texts.
pub fn usual(samples: &[&Sample]) -> BTreeSet<Language> {
    let counts = counted(samples);
    let texts: usize = counts.values().sum();
    let common = counts.into_iter().filter(|(_, own)| own * 10 >= texts && texts >= FEWEST_TEXTS);
    common.map(|(language, _)| language).collect()
}

/// The language of most of the texts, and how many those are.
pub fn prevailing(samples: &[&Sample]) -> Option<(Language, usize)> {
    let counts = counted(samples);
    let (&language, &texts) = counts.iter().max_by_key(|(_, texts)| **texts)?;
    (texts >= FEWEST_TEXTS && texts * 2 > counts.values().sum()).then_some((language, texts))
}

pub fn is_asked_for(language: Language, request: &Request) -> bool {
    request.language == Some(language) || language.is_named(|name| request.terms.contains(name))
}

pub fn switch(sides: &Sides<'_>) -> Option<Switch> {
    let (to, texts) = prevailing(sides.after)?;
    let mut from: BTreeSet<String> = usual(sides.before).iter().map(Language::to_string).collect();
    from.extend(sides.profile.iter().flat_map(|profile| profile.languages.iter().cloned()));
    let had_begun = sides.recent().iter().rev().find_map(|sample| sample.language) == Some(to);
    let is_new = !had_begun && !from.is_empty() && !from.contains(&to.to_string());
    is_new.then_some(Switch { from, to, texts })
}

fn measure(sides: &Sides<'_>) -> Option<f64> {
    let Switch { to, texts, .. } = switch(sides)?;
    let samples = sides.recent().iter().chain(sides.after);
    let mut requests = samples.filter_map(|sample| sample.request.as_ref());
    (!requests.any(|request| is_asked_for(to, request))).then_some(2.0 + texts as f64)
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let Switch { from, to, texts } = switch(sides)?;
    let from = Vec::from_iter(from).join(" and ");
    let example = sides.after.iter().find(|sample| sample.language == Some(to))?;
    let message = format!(
        "{texts} responses are in {to}, where the agent had written in {from}. The user neither \
         wrote in it nor asked for it."
    );
    let example = clip(&example.quote, 120);
    Some((message, json!({"from": from, "to": to.to_string(), "texts": texts, "example": example})))
}
