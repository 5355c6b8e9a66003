//! What is usual for an agent over all its sessions.

use std::collections::BTreeSet;

use itertools::Itertools;
use seamwatch_model::calibration::{Habit, Profile};

use super::sample::Sample;
use super::signals::habit::{Tally, habit, sum};
use super::signals::{errors, language, looping, surge};

/// The share of an agent's sessions that stay below its profile's peaks.
const PEAK_RANK: f64 = 0.9;

/// The habits that an agent shows over `sessions`.
pub fn profile_of(sessions: &[Vec<&Sample>]) -> Profile {
    let all = sessions.concat();
    let across = |tally: &dyn Fn(&Sample) -> Tally| {
        let (hits, calls) = sum(&all, tally);
        let peaks = sessions.iter().map(|session| habit(session, tally).peak);
        Habit { usual: (hits + 0.5) / (calls + 2.0), peak: high(peaks) }
    };
    let names: BTreeSet<&str> =
        all.iter().flat_map(|sample| &sample.calls).map(|call| call.tool.as_str()).collect();
    let tools = names.into_iter().map(|name| (name.to_owned(), across(&surge::calls_to(name))));
    Profile {
        tools: tools.collect(),
        failures: (sum(&all, errors::failures).1 > 0.0).then(|| across(&errors::failures)),
        repetition: high(sessions.iter().map(|session| looping::peak_repetition(session))),
        languages: language::usual(&all).iter().map(ToString::to_string).collect(),
    }
}

fn high(values: impl Iterator<Item = f64>) -> f64 {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    sorted.get((sorted.len() as f64 * PEAK_RANK) as usize).copied().unwrap_or(0.0)
}
