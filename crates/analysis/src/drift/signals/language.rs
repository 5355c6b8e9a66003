//! The agent writes in another language, and nobody asked it to.

use std::collections::{BTreeMap, BTreeSet};

use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::{Account, Measure, Signal};
use crate::drift::language::Language;
use crate::drift::moment::{Moment, clip};
use crate::drift::scene::Scene;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::LanguageSwitch, measure: Measure::Ruled(measure), explain };

const FEWEST_TEXTS: usize = 3;

/// The window's main language, where the history had next to none of it.
pub struct Switch {
    from: BTreeSet<String>,
    to: Language,
    texts: usize,
}

fn counted(moments: &[&Moment]) -> BTreeMap<Language, usize> {
    let mut counts = BTreeMap::new();
    for language in moments.iter().filter_map(|moment| moment.language) {
        *counts.entry(language).or_insert(0) += 1;
    }
    counts
}

/// The languages of a tenth or more of the texts.
pub fn usual(moments: &[&Moment]) -> BTreeSet<Language> {
    let counts = counted(moments);
    let texts: usize = counts.values().sum();
    let common = counts.into_iter().filter(|(_, own)| own * 10 >= texts && texts >= FEWEST_TEXTS);
    common.map(|(language, _)| language).collect()
}

pub fn switch(scene: &Scene<'_>) -> Option<Switch> {
    let counts = counted(scene.after);
    let (&to, &texts) = counts.iter().max_by_key(|(_, texts)| **texts)?;
    let mut from: BTreeSet<String> = usual(scene.before).iter().map(Language::to_string).collect();
    from.extend(scene.profile.iter().flat_map(|profile| profile.languages.iter().cloned()));
    let had_begun = scene.recent().iter().rev().find_map(|moment| moment.language) == Some(to);
    let prevails = texts >= FEWEST_TEXTS && texts * 2 > counts.values().sum();
    let is_new = !had_begun && !from.is_empty() && !from.contains(&to.to_string());
    (prevails && is_new).then_some(Switch { from, to, texts })
}

fn measure(scene: &Scene<'_>) -> Option<f64> {
    let Switch { to, texts, .. } = switch(scene)?;
    let moments = scene.recent().iter().chain(scene.after);
    let is_asked_for = moments.filter_map(|moment| moment.request.as_ref()).any(|request| {
        request.language == Some(to) || to.is_named(|name| request.terms.contains(name))
    });
    (!is_asked_for).then_some(2.0 + texts as f64)
}

fn explain(scene: &Scene<'_>) -> Option<Account> {
    let Switch { from, to, texts } = switch(scene)?;
    let from = Vec::from_iter(from).join(" and ");
    let example = scene.after.iter().find(|moment| moment.language == Some(to))?;
    let message = format!(
        "{texts} responses are in {to}, where the agent had written in {from}. The user neither \
         wrote in it nor asked for it."
    );
    let example = clip(&example.quote, 120);
    Some((message, json!({"from": from, "to": to.to_string(), "texts": texts, "example": example})))
}
