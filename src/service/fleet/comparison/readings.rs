//! A measure's values at each boundary, and how two versions' are made comparable.
//!
//! A summary of a summary keeps less than a first one. So a version whose sessions are still young
//! would look better than one whose sessions have run their course.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::{BoundaryMeasures, CostUnit, FEWEST_SESSIONS, Measure};

#[derive(Clone, Copy)]
struct Reading {
    session: i64,
    age: u64,
    value: f64,
    weight: f64,
}

/// Those of one session are together.
#[derive(Clone)]
pub struct Readings(Vec<Reading>);

/// Late generations differ little from their neighbours and have few sessions, so they are grouped.
fn age(generation: u64) -> u64 {
    if generation <= 4 { generation } else { generation.min(64).next_power_of_two() }
}

impl Readings {
    pub fn of(boundaries: &[BoundaryMeasures], measure: Measure, unit: CostUnit) -> Self {
        let read = |at: &BoundaryMeasures| {
            let turns = at.turns.filter(|turns| *turns > 0.0);
            let (value, weight) = match (measure, unit) {
                (Measure::DriftRate, _) => (drift(at.verdict)?, 1.0),
                (Measure::DetailKept, _) => (at.detail_kept?, 1.0),
                (Measure::SummaryLength, _) => (at.summary_length?, 1.0),
                (Measure::CostPerTurn, CostUnit::Tokens) => (at.cost_tokens? / turns?, turns?),
                (Measure::CostPerTurn, CostUnit::Money) => (at.cost? / turns?, turns?),
            };
            Some(Reading { session: at.session, age: age(at.generation), value, weight })
        };
        Self(boundaries.iter().filter_map(read).collect())
    }

    /// The mean of each session.
    pub fn by_session(&self) -> Vec<f64> {
        self.0.chunk_by(|a, b| a.session == b.session).map(mean).collect()
    }

    /// The ages that enough sessions have reached in both.
    pub fn ages_shared_with(&self, other: &Self) -> Vec<u64> {
        let theirs = other.common_ages();
        self.common_ages().into_iter().filter(|age| theirs.contains(age)).collect()
    }

    fn common_ages(&self) -> Vec<u64> {
        let mut sessions = BTreeMap::<u64, u64>::new();
        for (_, age) in self.0.iter().map(|reading| (reading.session, reading.age)).dedup() {
            *sessions.entry(age).or_default() += 1;
        }
        sessions.retain(|_, count| *count >= FEWEST_SESSIONS);
        sessions.into_keys().collect()
    }

    pub fn at(&self, ages: &[u64]) -> Self {
        Self(self.0.iter().filter(|reading| ages.contains(&reading.age)).copied().collect())
    }
}

/// Takes out of both versions' readings what is down to their age, as if all had the mix of ages
/// that `new` has. Each version must have readings at all of `ages`, and at no other.
pub fn level(new: &mut Readings, old: &mut Readings, ages: &[u64]) {
    let usual_at = |age| f64::midpoint(mean(&new.at(&[age]).0), mean(&old.at(&[age]).0));
    let usual: BTreeMap<u64, f64> = ages.iter().map(|&age| (age, usual_at(age))).collect();
    let typical = new.0.iter().map(|reading| Reading { value: usual[&reading.age], ..*reading });
    let typical = mean(&typical.collect_vec());
    for reading in new.0.iter_mut().chain(&mut old.0) {
        reading.value += typical - usual[&reading.age];
    }
}

fn drift(verdict: Verdict) -> Option<f64> {
    match verdict {
        Verdict::Pending | Verdict::InsufficientData => None,
        judged => Some(f64::from(judged == Verdict::Drifted)),
    }
}

fn mean(readings: &[Reading]) -> f64 {
    let total: f64 = readings.iter().map(|reading| reading.value * reading.weight).sum();
    total / readings.iter().map(|reading| reading.weight).sum::<f64>()
}
