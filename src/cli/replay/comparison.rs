//! How much each side keeps at one generation, and how sure the difference is.

use itertools::Itertools;
use seamwatch_analysis::check::Item;
use seamwatch_model::check::ItemKind;
use seamwatch_model::fleet::Interval;
use seamwatch_model::survival::PinStatus;
use serde::Serialize;

use super::trial::{Reviewed, Trial};
use crate::service::fleet::mean_interval;

/// Fewer cuts say next to nothing of how cuts vary.
const CUTS_FOR_AN_INTERVAL: usize = 5;

#[derive(Serialize)]
pub struct Comparison {
    /// From 1.
    pub generation: usize,
    pub cuts: usize,
    pub interval_over: Unit,
    /// Null if the histories hold no entry.
    pub all: Option<Rates>,
    pub kinds: Vec<KindRates>,
    pub median_chars: Sides<usize>,
    /// How many summaries the check of a draft would reject.
    pub rejected: Sides<usize>,
}

/// What an interval takes to be drawn at random.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Cuts,
    Entries,
}

#[derive(Serialize)]
pub struct Sides<T> {
    pub baseline: Option<T>,
    pub candidate: T,
}

impl<T> Sides<T> {
    pub fn map<U>(&self, change: impl Fn(&T) -> U) -> Sides<U> {
        Sides { baseline: self.baseline.as_ref().map(&change), candidate: change(&self.candidate) }
    }
}

#[derive(Serialize)]
pub struct KindRates {
    pub kind: ItemKind,
    #[serde(flatten)]
    pub rates: Rates,
}

#[derive(Serialize)]
pub struct Rates {
    pub entries: usize,
    pub kept: Sides<f64>,
    /// The candidate's share less the baseline's, and its 95% interval.
    pub difference: Option<f64>,
    pub interval: Option<Interval>,
}

/// A cut's two summaries of one generation.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub trial: &'a Trial,
    pub baseline: Option<&'a Reviewed>,
    pub candidate: &'a Reviewed,
}

impl<'a> Pair<'a> {
    pub fn of(trial: &'a Trial, generation: usize) -> Option<Self> {
        let baseline = trial.baseline.get(generation - 1).and_then(|it| it.reviewed());
        Some(Self { trial, baseline, candidate: trial.candidate.get(generation - 1)?.reviewed()? })
    }

    /// Those that have both sides. If none has, the candidate stands alone.
    pub fn all(trials: &[&'a Trial], generation: usize) -> Vec<Self> {
        let pairs = trials.iter().filter_map(|trial| Self::of(trial, generation));
        let (whole, alone): (Vec<_>, Vec<_>) = pairs.partition(|pair| pair.baseline.is_some());
        if whole.is_empty() { alone } else { whole }
    }

    /// What the candidate lacks and the baseline does not.
    pub fn dropped(self) -> Vec<&'a Item> {
        self.lacked_only_by(self.candidate, self.baseline)
    }

    /// What the baseline lacks and the candidate does not.
    pub fn gained(self) -> Vec<&'a Item> {
        let lacked = |baseline| self.lacked_only_by(baseline, Some(self.candidate));
        self.baseline.map(lacked).unwrap_or_default()
    }

    fn lacked_only_by(self, side: &Reviewed, other: Option<&Reviewed>) -> Vec<&'a Item> {
        let lacks = |side: &Reviewed, index: usize| side.statuses[index].is_damage();
        let is_lacked = |index| lacks(side, index) && !other.is_some_and(|it| lacks(it, index));
        let items = self.trial.items.iter().enumerate();
        items.filter(|(index, _)| is_lacked(*index)).map(|(_, item)| item).collect()
    }

    /// A side is never credited with more than the history itself has.
    fn credits(self, kind: Option<ItemKind>) -> Vec<Credit> {
        let items = self.trial.items.iter().enumerate();
        let items = items.filter(|(_, item)| kind.is_none_or(|kind| item.kind == kind));
        let credits = items.map(|(index, item)| {
            let held = credit(item.status);
            let kept = |side: &Reviewed| credit(side.statuses[index]).min(held);
            Credit {
                held,
                baseline: self.baseline.map_or(0.0, kept),
                candidate: kept(self.candidate),
            }
        });
        credits.collect()
    }
}

impl Comparison {
    /// `None` without a pair.
    pub fn of(pairs: &[Pair<'_>], generation: usize) -> Option<Self> {
        let unit = if pairs.len() < CUTS_FOR_AN_INTERVAL { Unit::Entries } else { Unit::Cuts };
        let items = pairs.iter().flat_map(|pair| &pair.trial.items);
        let kinds = items.map(|item| item.kind).sorted().dedup();
        let of_kind = |kind| Some(KindRates { kind, rates: rates(pairs, Some(kind), unit)? });
        Some(Self {
            generation,
            cuts: pairs.len(),
            interval_over: unit,
            all: rates(pairs, None, unit),
            kinds: kinds.filter_map(of_kind).collect(),
            median_chars: sides(pairs, |all| {
                all.iter().map(|it| it.chars).sorted().nth(all.len() / 2).unwrap_or(0)
            })?,
            rejected: sides(pairs, |all| all.iter().filter(|it| !it.faults.is_empty()).count())?,
        })
    }

    pub fn of_kind(&self, kind: ItemKind) -> Option<&Rates> {
        self.kinds.iter().find(|it| it.kind == kind).map(|it| &it.rates)
    }
}

fn sides(pairs: &[Pair<'_>], measure: fn(&[&Reviewed]) -> usize) -> Option<Sides<usize>> {
    let baselines = pairs.iter().filter_map(|pair| pair.baseline).collect_vec();
    let candidates = pairs.iter().map(|pair| pair.candidate).collect_vec();
    let baseline = (!baselines.is_empty()).then(|| measure(&baselines));
    (!pairs.is_empty()).then(|| Sides { baseline, candidate: measure(&candidates) })
}

#[derive(Clone, Copy, Default)]
struct Credit {
    held: f64,
    baseline: f64,
    candidate: f64,
}

impl Credit {
    fn sum(credits: &[Self]) -> Self {
        credits.iter().fold(Self::default(), |sum, it| Self {
            held: sum.held + it.held,
            baseline: sum.baseline + it.baseline,
            candidate: sum.candidate + it.candidate,
        })
    }

    fn gain(self) -> f64 {
        self.candidate - self.baseline
    }
}

/// What may be there in other words counts half.
fn credit(status: PinStatus) -> f64 {
    match status {
        PinStatus::Kept => 1.0,
        PinStatus::Unknown | PinStatus::Pending => 0.5,
        PinStatus::Lost | PinStatus::Changed => 0.0,
    }
}

fn rates(pairs: &[Pair<'_>], kind: Option<ItemKind>, unit: Unit) -> Option<Rates> {
    let by_cut = pairs.iter().map(|pair| pair.credits(kind)).collect_vec();
    let entries = by_cut.concat();
    let total = Some(Credit::sum(&entries)).filter(|_| !entries.is_empty())?;
    let is_paired = pairs.iter().all(|pair| pair.baseline.is_some());
    let interval = match unit {
        Unit::Cuts => interval(&by_cut.iter().map(|cut| Credit::sum(cut)).collect_vec()),
        Unit::Entries => interval(&entries),
    };
    Some(Rates {
        entries: entries.len(),
        kept: Sides {
            baseline: is_paired.then_some(total.baseline / total.held),
            candidate: total.candidate / total.held,
        },
        difference: is_paired.then_some(total.gain() / total.held),
        interval: interval.filter(|_| is_paired),
    })
}

/// Student's interval for the pooled difference, which is a ratio of two sums and so is linearised.
fn interval(units: &[Credit]) -> Option<Interval> {
    let total = Credit::sum(units);
    let difference = total.gain() / total.held;
    let mean_held = total.held / units.len() as f64;
    let linearised =
        |unit: &Credit| difference + (unit.gain() - difference * unit.held) / mean_held;
    let Interval { low, high } = mean_interval(&units.iter().map(linearised).collect_vec())?;
    Some(Interval { low: low.max(-1.0), high: high.min(1.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_that_of_a_ratio_estimator() {
        let cuts = [(10., 8., 5.), (40., 30., 18.), (5., 5., 4.), (25., 15., 16.), (20., 12., 6.)];
        let cuts = cuts.map(|(held, baseline, candidate)| Credit { held, baseline, candidate });
        // r = d.sum() / n.sum(); se = sqrt(((d - r*n)**2).sum() / (5*4)) / n.mean()
        // r ± 2.7764451 * se, which is Student's t for 4 degrees of freedom
        let Interval { low, high } = interval(&cuts).unwrap();
        assert!((low + 0.4424496).abs() < 1e-6 && (high - 0.0224496).abs() < 1e-6, "{low} {high}");
    }
}
