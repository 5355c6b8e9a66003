//! The empirical null: how high scores go at boundaries where nothing was compacted.

use itertools::Itertools;
use seamwatch_model::calibration::Null;

/// Log-odds at or below this are no evidence at all.
pub const NO_EVIDENCE: f64 = -8.0;
const SMALLEST_P_VALUE: f64 = 1e-6;
/// Each point of the table stands for this many times the placebos of the one above it.
const RANK_STEP: f64 = 1.25;

/// From each placebo's score and weight.
pub fn tabulate(placebos: impl IntoIterator<Item = (f64, f64)>) -> Null {
    let falling = placebos.into_iter().sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
    let count = falling.len();
    let mean_weight = falling.iter().map(|(_, weight)| weight).sum::<f64>() / count as f64;
    let ranks = std::iter::successors(Some(1_usize), |rank| {
        Some((*rank as f64 * RANK_STEP).ceil() as usize)
    });
    let scores = ranks.map_while(|rank| Some(falling.get(rank - 1)?.0));
    let points = scores.filter(|score| *score > NO_EVIDENCE).map(|score| {
        let reaching = falling.iter().take_while(|other| other.0 >= score);
        let reaching: f64 = reaching.map(|(_, weight)| weight / mean_weight).sum();
        // The boundary under test counts as one more that reaches the score.
        (rounded(score), rounded((reaching + 1.0) / (count + 1) as f64))
    });
    let mut tail = points.dedup_by(|a, b| a.0 == b.0).collect_vec();
    tail.reverse();
    Null { placebos: count, tail }
}

/// The share of placebos that reach `score`.
pub fn p_value(null: &Null, score: f64) -> f64 {
    let above = null.tail.partition_point(|point| point.0 < score);
    let (low, low_share) =
        above.checked_sub(1).map_or((NO_EVIDENCE, 1.0), |below| null.tail[below]);
    let share = match null.tail.get(above) {
        _ if score <= low => 1.0,
        Some(&(high, share)) => low_share * (share / low_share).powf((score - low) / (high - low)),
        // Past the last placebo: the tail of a log-likelihood ratio falls at least this fast.
        None => low_share * (low - score).exp(),
    };
    share.clamp(SMALLEST_P_VALUE, 1.0)
}

/// To five decimals, so that a calibration is short and the same on every platform.
pub fn rounded(value: f64) -> f64 {
    (value * 1e5).round() / 1e5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_p_value_is_the_share_of_placebos_that_reach_the_score() {
        let null = tabulate((0..999).map(|rank| (f64::from(rank) / 100.0 - 7.0, 1.0)));
        for (score, share) in [(2.98, 0.002), (2.9, 0.01), (2.0, 0.1), (-2.0, 0.5)] {
            assert!((p_value(&null, score) / share - 1.0).abs() < 0.02, "{score}");
        }
        assert_eq!(p_value(&null, NO_EVIDENCE), 1.0);
        assert_eq!(p_value(&null, 1e9), SMALLEST_P_VALUE);
    }

    #[test]
    fn placebos_count_by_their_weight() {
        let null = tabulate([vec![(2.0, 9.0); 100], vec![(-3.0, 1.0); 900]].concat());
        assert!((p_value(&null, 2.0) - 0.5).abs() < 0.001);
    }
}
