//! Sets each version of an agent against the one before. Sessions are the independent unit, since
//! the boundaries of one session rise and fall together.

#[cfg(test)]
mod tests;

use itertools::Itertools;
use seamwatch_model::fleet::{
    CostUnit, Estimate, FEWEST_SESSIONS, Interval, Measure, Measurement, SessionMeasures, Trend,
    Version, VersionSpan, Versions,
};
use statrs::statistics::Statistics;
use strum::VariantArray;

use super::statistics::{mean_interval, means_p_value, rate_interval, rates_p_value};

/// The chance of ever calling one measure of an unchanged version different.
const FALSE_ALARM_RATE: f64 = 0.01;

/// One version's boundaries, and the sessions that it is measured on.
pub struct Sample {
    pub span: VersionSpan,
    pub sessions: Vec<SessionMeasures>,
}

impl Sample {
    fn is_enough(&self) -> bool {
        self.sessions.len() as u64 >= FEWEST_SESSIONS
    }

    /// One for each session that has one.
    fn values(&self, measure: Measure, unit: CostUnit) -> Vec<f64> {
        let value = |session: &SessionMeasures| match (measure, unit) {
            (Measure::DriftRate, _) => share(session.drifted, session.stable),
            (Measure::DetailKept, _) => session.detail_kept,
            (Measure::SummaryLength, _) => session.summary_length,
            (Measure::CostPerTurn, CostUnit::Tokens) => session.tokens_per_turn,
            (Measure::CostPerTurn, CostUnit::Money) => session.money_per_turn,
        };
        self.sessions.iter().filter_map(value).collect()
    }

    /// The drift rates if every pending boundary turns out stable.
    fn least_drift(&self) -> Vec<f64> {
        self.sessions.iter().filter_map(|it| share(it.drifted, it.stable + it.pending)).collect()
    }
}

fn share(hits: u64, misses: u64) -> Option<f64> {
    (hits + misses > 0).then(|| hits as f64 / (hits + misses) as f64)
}

/// `samples` are newest first.
pub fn compare(agent: &str, samples: &[Sample]) -> Versions {
    let cost_unit = cost_unit(samples);
    let version = |(place, sample): (usize, &Sample)| {
        let earlier = &samples[place + 1..];
        let baseline = earlier.iter().find(|it| it.is_enough()).filter(|_| sample.is_enough());
        let measured = |&measure: &Measure| measurement(measure, cost_unit, sample, baseline);
        let measures = Measure::VARIANTS.iter().map(measured).collect_vec();
        Version {
            version: sample.span.version.clone(),
            first_boundary_at: sample.span.first,
            last_boundary_at: sample.span.last,
            boundaries: sample.span.boundaries,
            sessions: sample.sessions.len() as u64,
            baseline: baseline.map(|baseline| baseline.span.version.clone()),
            regressed: measures.iter().any(|it| it.trend == Trend::Worse),
            measures,
        }
    };
    let versions = samples.iter().enumerate().map(version).collect();
    Versions { agent: agent.to_owned(), cost_unit, versions }
}

fn cost_unit(samples: &[Sample]) -> CostUnit {
    let sessions = samples.iter().flat_map(|sample| &sample.sessions);
    let mut costed = sessions.filter(|session| session.tokens_per_turn.is_some()).peekable();
    if costed.peek().is_some() && costed.all(|session| session.money_per_turn.is_some()) {
        CostUnit::Money
    } else {
        CostUnit::Tokens
    }
}

fn measurement(
    measure: Measure,
    unit: CostUnit,
    sample: &Sample,
    baseline: Option<&Sample>,
) -> Measurement {
    let new = sample.values(measure, unit);
    let alone = Measurement {
        measure,
        estimate: estimate(measure, &new),
        trend: Trend::InsufficientData,
        difference: None,
        p_value: None,
    };
    let Some(baseline) = baseline else { return alone };
    let old = baseline.values(measure, unit);
    if (old.len().min(new.len()) as u64) < FEWEST_SESSIONS {
        return alone;
    }

    let difference = mean(&new) - mean(&old);
    let p_value = match measure {
        Measure::DriftRate if difference > 0.0 => more_drift_p_value(sample, &old),
        Measure::DriftRate => more_drift_p_value(baseline, &new),
        _ => means_p_value(&old, &new),
    };
    let is_clear =
        p_value <= FALSE_ALARM_RATE && difference.abs() >= least_change(measure, mean(&old));
    let trend = match (measure, difference > 0.0) {
        _ if !is_clear => Trend::Unclear,
        (Measure::SummaryLength, _) => Trend::Changed,
        (Measure::DriftRate | Measure::CostPerTurn, true) | (Measure::DetailKept, false) => {
            Trend::Worse
        }
        _ => Trend::Better,
    };
    Measurement { trend, difference: Some(difference), p_value: Some(p_value), ..alone }
}

/// Drift can be called early and stability cannot, so the first verdicts after a deploy lean to
/// drift. The side that drifts more is therefore given the benefit of its pending boundaries.
fn more_drift_p_value(higher: &Sample, lower: &[f64]) -> f64 {
    let higher = higher.least_drift();
    if mean(&higher) > mean(lower) { rates_p_value(lower, &higher) } else { 1.0 }
}

/// With enough sessions any difference is certain. One below this is not worth telling.
fn least_change(measure: Measure, baseline: f64) -> f64 {
    match measure {
        Measure::DriftRate => 0.05,
        Measure::DetailKept => (0.2 * baseline).max(0.02),
        Measure::SummaryLength | Measure::CostPerTurn => 0.2 * baseline,
    }
}

fn estimate(measure: Measure, values: &[f64]) -> Option<Estimate> {
    if values.is_empty() {
        return None;
    }
    let ceiling = if measure == Measure::DetailKept { 1.0 } else { f64::MAX };
    let possible = |it: Interval| Interval { low: it.low.max(0.0), high: it.high.min(ceiling) };
    let interval = match measure {
        Measure::DriftRate => Some(rate_interval(values)),
        _ => mean_interval(values).map(possible),
    };
    Some(Estimate { sessions: values.len() as u64, mean: mean(values), interval })
}

fn mean(values: &[f64]) -> f64 {
    values.mean()
}
