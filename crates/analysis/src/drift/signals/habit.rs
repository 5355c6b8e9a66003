//! What is usual for a session.

use seamwatch_model::calibration::Habit;
use seamwatch_model::drift::WINDOW_TURNS;

use crate::drift::sample::Sample;

/// Calls added to a window's count, so that a share of two or three calls stays modest.
const CAUTION: f64 = 2.0;

/// How many of a sample's calls are of some sort, and out of how many.
pub type Tally = (f64, f64);

pub fn sum(samples: &[&Sample], tally: impl Fn(&Sample) -> Tally) -> Tally {
    let tallies = samples.iter().map(|sample| tally(sample));
    tallies.fold((0.0, 0.0), |sum, (hits, calls)| (sum.0 + hits, sum.1 + calls))
}

pub fn cautious_share((hits, calls): Tally) -> f64 {
    hits / (calls + CAUTION)
}

/// The share in the third of the window where it is lowest: a passing episode leaves it near 0.
/// Fingerprints cannot show this, and give 0.
pub fn lasting_share(window: &[&Sample], tally: impl Fn(&Sample) -> Tally) -> f64 {
    let thirds = window.chunks(window.len().div_ceil(3).max(3));
    let shares = thirds.map(|third| cautious_share(sum(third, &tally)));
    shares.reduce(f64::min).filter(|_| window.len() > 5).unwrap_or(0.0)
}

/// The share over all of `samples`, kept off 0 and 1, and its peak in any window of them.
pub fn habit(samples: &[&Sample], tally: impl Fn(&Sample) -> Tally) -> Habit {
    let tallies = Vec::from_iter(samples.iter().map(|sample| tally(sample)));
    let (mut oldest, mut window, mut peak) = (0, (0.0, 0.0), 0.0_f64);
    let (mut hits, mut calls) = (0.0, 0.0);
    for (sample, new) in samples.iter().zip(&tallies) {
        (hits, calls) = (hits + new.0, calls + new.1);
        window = (window.0 + new.0, window.1 + new.1);
        while sample.end().saturating_sub(samples[oldest].end()) >= WINDOW_TURNS {
            window = (window.0 - tallies[oldest].0, window.1 - tallies[oldest].1);
            oldest += 1;
        }
        peak = peak.max(cautious_share(window));
    }
    Habit { usual: (hits + 0.5) / (calls + 2.0), peak }
}
