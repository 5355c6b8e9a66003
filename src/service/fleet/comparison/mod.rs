//! Sets each version of an agent against the one before. Sessions are the independent unit, since
//! the boundaries of one session rise and fall together.

mod readings;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::{
    BoundaryMeasures, CostUnit, Estimate, FEWEST_SESSIONS, Interval, Measure, Measurement, Trend,
    Version, VersionSpan, Versions,
};
use statrs::statistics::Statistics;
use strum::VariantArray;

use self::readings::{Readings, level};
use super::statistics::{mean_interval, means_p_value, rate_interval, rates_p_value};

/// The chance of ever calling one measure of an unchanged version different.
const FALSE_ALARM_RATE: f64 = 0.01;

/// One version's boundaries, and the latest of them, by session, on which it is measured.
pub struct Sample {
    pub span: VersionSpan,
    pub boundaries: Vec<BoundaryMeasures>,
}

impl Sample {
    pub fn is_enough(&self) -> bool {
        self.sessions() >= FEWEST_SESSIONS
    }

    fn sessions(&self) -> u64 {
        self.boundaries.chunk_by(|a, b| a.session == b.session).count() as u64
    }

    /// Its drift if every pending boundary turns out stable.
    fn least_drift(&self) -> Readings {
        let settled = |boundary: &BoundaryMeasures| match boundary.verdict {
            Verdict::Pending => BoundaryMeasures { verdict: Verdict::Stable, ..*boundary },
            _ => *boundary,
        };
        let boundaries = self.boundaries.iter().map(settled).collect_vec();
        Readings::of(&boundaries, Measure::DriftRate, CostUnit::Tokens)
    }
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
            sessions: sample.sessions(),
            baseline: baseline.map(|baseline| baseline.span.version.clone()),
            regressed: measures.iter().any(|it| it.trend == Trend::Worse),
            measures,
        }
    };
    let versions = samples.iter().enumerate().map(version).collect();
    Versions { agent: agent.to_owned(), cost_unit, versions }
}

fn cost_unit(samples: &[Sample]) -> CostUnit {
    let boundaries = samples.iter().flat_map(|sample| &sample.boundaries);
    let mut costed = boundaries.filter(|boundary| boundary.cost_tokens.is_some()).peekable();
    if costed.peek().is_some() && costed.all(|boundary| boundary.cost.is_some()) {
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
    let mut new = Readings::of(&sample.boundaries, measure, unit);
    let alone = |new: &Readings| Measurement {
        measure,
        estimate: estimate(measure, &new.by_session()),
        baseline: None,
        trend: Trend::InsufficientData,
        difference: None,
        p_value: None,
    };
    let Some(baseline) = baseline else { return alone(&new) };
    let mut old = Readings::of(&baseline.boundaries, measure, unit);

    let ages = new.ages_shared_with(&old);
    let alike = |readings: Readings| if ages.is_empty() { readings } else { readings.at(&ages) };
    // Sessions that live through a deploy may share no age with their former selves. Their drift
    // and cost still compare, where their summaries do not.
    if ages.is_empty() && matches!(measure, Measure::DetailKept | Measure::SummaryLength) {
        return alone(&new);
    }
    (new, old) = (alike(new), alike(old));
    // The test of rates takes no value below 0 or above 1.
    if ages.len() > 1 && measure != Measure::DriftRate {
        level(&mut new, &mut old, &ages);
    }
    let (after, before) = (new.by_session(), old.by_session());
    if (after.len().min(before.len()) as u64) < FEWEST_SESSIONS {
        return alone(&new);
    }

    let difference = mean(&after) - mean(&before);
    let p_value = match measure {
        Measure::DriftRate if difference > 0.0 => {
            more_drift_p_value(&alike(sample.least_drift()), &before)
        }
        Measure::DriftRate => more_drift_p_value(&alike(baseline.least_drift()), &after),
        _ => means_p_value(&before, &after),
    };
    let is_clear =
        p_value <= FALSE_ALARM_RATE && difference.abs() >= least_change(measure, mean(&before));
    let trend = match (measure, difference > 0.0) {
        _ if !is_clear => Trend::Unclear,
        (Measure::SummaryLength, _) => Trend::Changed,
        (Measure::DriftRate | Measure::CostPerTurn, true) | (Measure::DetailKept, false) => {
            Trend::Worse
        }
        _ => Trend::Better,
    };
    Measurement {
        measure,
        estimate: estimate(measure, &after),
        baseline: estimate(measure, &before),
        trend,
        difference: Some(difference),
        p_value: Some(p_value),
    }
}

/// Drift can be called early and stability cannot, so the first verdicts after a deploy lean to
/// drift. The side that drifts more is therefore given the benefit of its pending boundaries.
fn more_drift_p_value(higher: &Readings, lower: &[f64]) -> f64 {
    let higher = higher.by_session();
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
    Some(Estimate {
        sessions: values.len() as u64,
        mean: mean(values).clamp(0.0, ceiling),
        interval,
    })
}

fn mean(values: &[f64]) -> f64 {
    values.mean()
}
