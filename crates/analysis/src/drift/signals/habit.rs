//! What is usual for a session, or for an agent over all its sessions.

use std::collections::BTreeSet;

use itertools::Itertools;
use seamwatch_model::calibration::{Habit, Profile};
use seamwatch_model::drift::WINDOW_TURNS;

use super::{errors, language, looping, tools};
use crate::drift::moment::Moment;

/// Calls added to a window's count, so that a share of two or three calls stays modest.
const CAUTION: f64 = 2.0;
/// The share of an agent's sessions that stay below its profile's peaks.
const PEAK_RANK: f64 = 0.9;

/// How many of a moment's calls are of some sort, and out of how many.
pub type Tally = (f64, f64);

pub fn sum(moments: &[&Moment], tally: impl Fn(&Moment) -> Tally) -> Tally {
    let tallies = moments.iter().map(|moment| tally(moment));
    tallies.fold((0.0, 0.0), |sum, (hits, calls)| (sum.0 + hits, sum.1 + calls))
}

pub fn cautious_share((hits, calls): Tally) -> f64 {
    hits / (calls + CAUTION)
}

/// The share over all of `moments`, kept off 0 and 1, and its peak in any window of them.
pub fn habit(moments: &[&Moment], tally: impl Fn(&Moment) -> Tally) -> Habit {
    let (hits, calls) = sum(moments, &tally);
    let (mut oldest, mut window, mut peak) = (0, (0.0, 0.0), 0.0_f64);
    for moment in moments {
        let (hits, calls) = tally(moment);
        window = (window.0 + hits, window.1 + calls);
        while moment.end().saturating_sub(moments[oldest].end()) >= WINDOW_TURNS {
            let (hits, calls) = tally(moments[oldest]);
            window = (window.0 - hits, window.1 - calls);
            oldest += 1;
        }
        peak = peak.max(cautious_share(window));
    }
    Habit { usual: (hits + 0.5) / (calls + 2.0), peak }
}

/// The habits that an agent shows over `sessions`.
pub fn profile_of(sessions: &[Vec<&Moment>]) -> Profile {
    let all = sessions.concat();
    let across = |tally: &dyn Fn(&Moment) -> Tally| {
        let (hits, calls) = sum(&all, tally);
        let peaks = sessions.iter().map(|session| habit(session, tally).peak);
        Habit { usual: (hits + 0.5) / (calls + 2.0), peak: high(peaks) }
    };
    let names: BTreeSet<&str> =
        all.iter().flat_map(|moment| &moment.calls).map(|call| call.tool.as_str()).collect();
    let tools = names.into_iter().map(|name| (name.to_owned(), across(&tools::calls_to(name))));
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
