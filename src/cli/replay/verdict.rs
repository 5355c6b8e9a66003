//! Whether the candidate is clearly worse.

use itertools::Itertools;
use seamwatch_model::check::ItemKind;
use seamwatch_model::finding::FindingKind::SummaryFailed;
use seamwatch_model::text::counted;
use serde::Serialize;

use super::comparison::{Comparison, Pair, Rates};
use super::trial::{Attempt, Reviewed, Trial};
use crate::service::fleet::mean_interval;

/// A smaller loss may be sure, and is still no clear one.
const CLEAR_LOSS: f64 = 0.05;

#[derive(Serialize)]
pub struct Verdict {
    pub worse: bool,
    /// Why it is worse.
    pub reasons: Vec<String>,
    /// Why the comparison is not whole, so that it cannot pass.
    pub gaps: Vec<String>,
}

impl Verdict {
    pub fn of(trials: &[Trial], comparisons: &[Comparison]) -> Self {
        let mut reasons = Vec::new();
        let has_failed = |side: &[Attempt]| side.iter().any(|it| it.reviewed().is_none());
        let failed =
            trials.iter().filter(|it| has_failed(&it.candidate) && !has_failed(&it.baseline));
        if let count @ 1.. = failed.count() {
            reasons.push(format!("It gave no summary at {}.", cuts(count)));
        }
        // Between the first generation and the last, each would be one more chance of a fluke.
        let ends = comparisons.first().into_iter().chain(comparisons.last());
        for comparison in ends.dedup_by(|one, other| one.generation == other.generation) {
            reasons.extend(reasons_at(comparison, trials));
        }

        let mut gaps = Vec::new();
        if let count @ 1.. = trials.iter().filter(|it| has_failed(&it.baseline)).count() {
            gaps.push(format!("The baseline gave no summary at {}.", cuts(count)));
        }
        if trials.iter().all(|trial| trial.items.is_empty()) {
            gaps.push("The histories hold no pin and no entry of the ledger.".to_owned());
        }
        Self { worse: !reasons.is_empty(), reasons, gaps }
    }
}

fn reasons_at(comparison: &Comparison, trials: &[Trial]) -> Vec<String> {
    let generation = comparison.generation;
    let mut pairs = trials.iter().filter_map(|trial| Pair::of(trial, generation)).collect_vec();
    // A first summary must not fail even where there is no other. Later ones are only compared.
    pairs.retain(|pair| generation == 1 || pair.baseline.is_some());

    let reasons = [
        keeps_less(comparison.all.as_ref(), "the entries"),
        keeps_less(comparison.of_kind(ItemKind::Said), "what the user said"),
        keeps_less(comparison.of_kind(ItemKind::Effect), "what the agent did"),
        loses_pins(&pairs),
        fails_more(&pairs).or_else(|| is_false_more(&pairs)),
    ];
    let dated = |reason| match generation {
        1 => format!("It {reason}."),
        _ => format!("At generation {generation} it {reason}."),
    };
    reasons.into_iter().flatten().map(dated).collect()
}

fn keeps_less(rates: Option<&Rates>, what: &str) -> Option<String> {
    let Rates { kept, difference, interval, .. } = rates?;
    let is_clear = (*difference)? <= -CLEAR_LOSS && interval.as_ref()?.high < 0.0;
    let [candidate, baseline] = [kept.candidate, kept.baseline?].map(|share| 100.0 * share);
    is_clear.then(|| format!("keeps {candidate:.0}% of {what}, against {baseline:.0}%"))
}

fn loses_pins(pairs: &[Pair<'_>]) -> Option<String> {
    let compared = pairs.iter().filter(|pair| pair.baseline.is_some());
    let lost = compared.flat_map(|pair| pair.dropped()).filter(|item| item.kind == ItemKind::Pin);
    let count = lost.unique_by(|item| &item.text).count();
    (count > 0).then(|| format!("loses {} that the baseline kept", counted(count as u64, "pin")))
}

fn fails_more(pairs: &[Pair<'_>]) -> Option<String> {
    let excess = excess(pairs, |side| side.faults.iter().any(|it| it.kind == SummaryFailed));
    let count = excess.iter().filter(|more| **more > 0.0).count();
    (excess.iter().sum::<f64>() > 0.0)
        .then(|| format!("writes a failed summary at {}", cuts(count)))
}

/// The checks for what is false are wrong now and then, so one cut among many shows nothing.
fn is_false_more(pairs: &[Pair<'_>]) -> Option<String> {
    let excess = excess(pairs, |side| !side.faults.is_empty());
    let count = excess.iter().filter(|more| **more > 0.0).count();
    let is_at_most_cuts = 2.0 * excess.iter().sum::<f64>() > pairs.len() as f64;
    let is_clear = is_at_most_cuts || mean_interval(&excess).is_some_and(|it| it.low > 0.0);
    is_clear.then(|| format!("says what is false at {}", cuts(count)))
}

/// For each cut, 1 if only the candidate is at fault, and -1 if only the baseline is.
fn excess(pairs: &[Pair<'_>], is_at_fault: fn(&Reviewed) -> bool) -> Vec<f64> {
    let of = |pair: &Pair<'_>| {
        f64::from(is_at_fault(pair.candidate)) - f64::from(pair.baseline.is_some_and(is_at_fault))
    };
    pairs.iter().map(of).collect()
}

fn cuts(count: usize) -> String {
    counted(count as u64, "cut")
}
