//! The two sides of a boundary as a person would compare them.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use seamwatch_model::calibration::FalseAlarmRate;
use seamwatch_model::drift::{Comparison, Scores, ToolShare};

use super::bag::Bag;
use super::lexicon::TermUse;
use super::sample::{Form, Sample};
use super::sides::{Sides, Text};
use super::stats::{cosine, jensen_shannon};
use super::terms::{Term, each_term};

const LISTED: usize = 8;

pub fn compare(sides: &Sides<'_>, rate: FalseAlarmRate) -> (Scores, Comparison) {
    let mut tools = tool_shares(sides);
    let tool_score = jensen_shannon(tools.iter().map(|tool| (tool.before, tool.after)));
    tools.sort_by(|a, b| (b.before + b.after).total_cmp(&(a.before + a.after)));
    tools.truncate(LISTED);

    let divergence = |bag: fn(&Sample) -> &Bag| {
        let text = sides.text.as_ref()?;
        let sum = |side: &[&Sample]| {
            Bag::sum(
                side.iter().filter(|sample| sample.form == text.form).map(|sample| bag(sample)),
            )
        };
        jensen_shannon(sum(sides.recent()).aligned(&sum(sides.after)))
    };
    let embedded = sides.text.as_ref().and_then(|text| {
        embedding_distance(text.before.last()?, text.after.first()?).map(|gap| gap.min(1.0))
    });
    let scores = Scores {
        tools: tool_score,
        vocabulary: divergence(|sample| &sample.prose),
        topic: embedded.or_else(|| divergence(|sample| &sample.targets)),
    };
    let (terms_gained, terms_lost) = came_and_went(sides, |_| true);
    (scores, Comparison { tools, terms_gained, terms_lost, false_alarm_rate: rate.get() })
}

/// One less the cosine, from 0 to 2, if both have embeddings of one size.
pub fn embedding_distance(one: &Sample, other: &Sample) -> Option<f64> {
    let pairs = one.embedding.iter().zip(&other.embedding);
    let likeness = cosine(pairs.map(|(a, b)| (f64::from(*a), f64::from(*b))))?;
    (one.embedding.len() == other.embedding.len()).then_some(1.0 - likeness)
}

/// Each tool's share of the calls in the turns just before the boundary, and in the window.
pub fn tool_shares(sides: &Sides<'_>) -> Vec<ToolShare> {
    let before = match sides.profile {
        Some(profile) => {
            profile.tools.iter().map(|(tool, habit)| (tool.as_str(), habit.usual)).collect()
        }
        None => shares(sides.recent()),
    };
    let after = shares(sides.after);
    let names = before.keys().merge(after.keys()).dedup();
    let of = |side: &BTreeMap<&str, f64>, name: &str| side.get(name).copied().unwrap_or(0.0);
    names
        .map(|&name| ToolShare {
            name: name.to_owned(),
            before: of(&before, name),
            after: of(&after, name),
        })
        .collect()
}

/// Each tool's share of the calls of `samples`.
pub fn shares<'a>(samples: &[&'a Sample]) -> BTreeMap<&'a str, f64> {
    let total: f64 = samples.iter().map(|sample| sample.call_count()).sum();
    let mut shares = BTreeMap::new();
    for call in samples.iter().flat_map(|sample| &sample.calls) {
        *shares.entry(call.tool.as_str()).or_insert(0.0) += f64::from(call.count) / total;
    }
    shares.values_mut().for_each(|share: &mut f64| *share = share.min(1.0));
    shares
}

/// Of the terms that `count`, those that mark the window and were rare before it, and those that
/// marked the work before it and are gone.
pub fn came_and_went(
    sides: &Sides<'_>,
    counts: impl Fn(&TermUse) -> bool,
) -> (Vec<String>, Vec<String>) {
    let Some(text) = &sides.text else { return Default::default() };
    let gained = marking(text, sides.after, |usage| {
        f64::from(counts(usage) && usage.before.used == 0.0) * usage.after.weight
    });
    let lost = marking(text, sides.recent(), |usage| {
        let strength = usage.recency() * usage.before.weight;
        f64::from(counts(usage) && !usage.is_used()) * strength
    });
    (gained, lost)
}

/// The strongest terms, spelled as in `quoted`. An identifier stands for the words in it.
pub fn marking(
    text: &Text<'_>,
    quoted: &[&Sample],
    strength: impl Fn(&TermUse) -> f64,
) -> Vec<String> {
    let spellings = spellings(quoted);
    let candidates = text.lexicon.all.iter().filter_map(|usage| {
        let strength = strength(usage) * if usage.term.is_identifier() { 1.5 } else { 1.0 };
        (strength > 0.0).then(|| Some((strength, *spellings.get(&usage.term)?)))?
    });
    let mut listed: Vec<String> = Vec::new();
    for (_, spelling) in candidates.sorted_by(|a, b| b.0.total_cmp(&a.0)) {
        if listed.len() == LISTED {
            break;
        }
        let lower = spelling.to_lowercase();
        if !listed.iter().any(|longer| longer.to_lowercase().contains(&lower)) {
            listed.push(spelling.to_owned());
        }
    }
    listed
}

fn spellings<'a>(samples: &[&'a Sample]) -> FxHashMap<Term, &'a str> {
    let mut spellings = FxHashMap::default();
    spellings.reserve(samples.len() * 16);
    let mut note = |term, spelling| {
        spellings.entry(term).or_insert(spelling);
    };
    for sample in samples {
        if sample.form == Form::Fingerprints {
            sample.quote.lines().for_each(|key| note(Term::label(key), key));
            continue;
        }
        each_term(&sample.quote, &mut note);
        sample.calls.iter().for_each(|call| each_term(&call.target, &mut note));
    }
    spellings
}
