//! The statistics that the signals are built from.

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

/// A share to expect, and how much evidence that expectation is worth. It keeps a share of very
/// few things from reading as extreme.
#[derive(Debug, Clone, Copy)]
pub struct Prior(pub f64, pub f64);

impl Prior {
    /// The share of the items' weight that lies with those marked true.
    pub fn share(self, items: impl Iterator<Item = (f64, bool)>) -> f64 {
        let (part, whole) = items.fold((self.0 * self.1, self.1), |(part, whole), (weight, is)| {
            (part + weight * f64::from(is), whole + weight)
        });
        part / whole
    }
}

/// Rises as a share falls, most steeply near 0, where the differences that matter lie.
pub fn scarcity(share: f64) -> f64 {
    -(share + 0.02).ln()
}

/// The Jensen-Shannon divergence in bits between two weightings of the same items: 0 for equal
/// proportions, 1 for nothing in common. An empty side gives `None`, since 0 would read as calm.
pub fn jensen_shannon(weights: impl Iterator<Item = (f64, f64)> + Clone) -> Option<f64> {
    let (left, right) = weights.clone().fold((0.0, 0.0), |sum, (a, b)| (sum.0 + a, sum.1 + b));
    if left <= 0.0 || right <= 0.0 {
        return None;
    }
    let nats = weights.map(|(a, b)| {
        let (a, b) = (a / left, b / right);
        relative_entropy(a, a.midpoint(b)).midpoint(relative_entropy(b, a.midpoint(b)))
    });
    Some((nats.sum::<f64>() / std::f64::consts::LN_2).clamp(0.0, 1.0))
}

/// The cosine of the angle between two vectors, unless one has no length.
pub fn cosine(coordinates: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let (dot, left, right) = coordinates
        .fold((0.0, 0.0, 0.0), |sum, (a, b)| (sum.0 + a * b, sum.1 + a * a, sum.2 + b * b));
    (left > 0.0 && right > 0.0).then(|| (dot / (left.sqrt() * right.sqrt())).clamp(-1.0, 1.0))
}

/// The log of how much likelier `hits` in `trials` are at their own rate than at the `usual` one,
/// which lies strictly between 0 and 1. It is 0 unless they are more frequent than usual.
pub fn binomial_excess(hits: f64, trials: f64, usual: f64) -> f64 {
    if hits <= usual * trials {
        return 0.0;
    }
    relative_entropy(hits, usual * trials) + relative_entropy(trials - hits, (1.0 - usual) * trials)
}

/// The chance that one more draw from the normal population behind `sample` is `value` or more.
/// A sample whose deviation is under `least_spread` is taken to have that much.
pub fn prediction_p_value(sample: &[f64], value: f64, least_spread: f64) -> Option<f64> {
    let size = sample.len() as f64;
    let spread = sample.std_dev().max(least_spread) * (1.0 + 1.0 / size).sqrt();
    Some(StudentsT::new(sample.mean(), spread, size - 1.0).ok()?.sf(value))
}

/// The exact (Clopper-Pearson) 95% interval of a share.
pub fn share_interval(hits: usize, trials: usize) -> (f64, f64) {
    let (hits, misses) = (hits as f64, trials.saturating_sub(hits) as f64);
    let low = Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(0.025));
    let high = Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(0.975));
    (low, high)
}

fn relative_entropy(observed: f64, expected: f64) -> f64 {
    if observed > 0.0 { observed * (observed / expected).ln() } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn close(value: f64, reference: f64) {
        assert!((value - reference).abs() < 1e-6, "{value} is not {reference}");
    }

    #[test]
    fn divergences_agree_with_scipy() {
        // distance.jensenshannon([14, 9, 4, 0], [2, 9, 0, 8], base=2) ** 2
        let counts = [(14.0, 2.0), (9.0, 9.0), (4.0, 0.0), (0.0, 8.0)];
        close(jensen_shannon(counts.into_iter()).unwrap(), 0.401_102_028);
        // 1 - distance.cosine([0.9, 0.1, 0.3], [-0.1, 0.2, 0.9])
        close(cosine([(0.9, -0.1), (0.1, 0.2), (0.3, 0.9)].into_iter()).unwrap(), 0.226_078_922);
    }

    #[test]
    fn an_empty_side_has_no_divergence() {
        assert_eq!(jensen_shannon([(3.0, 0.0)].into_iter()), None);
        assert_eq!(cosine([(3.0, 0.0)].into_iter()), None);
    }

    #[test]
    fn tests_and_intervals_agree_with_scipy() {
        // binom.logpmf(11, 24, 11 / 24) - binom.logpmf(11, 24, 0.07)
        close(binomial_excess(11.0, 24.0, 0.07), 13.643_177_133);
        // t.sf(2.5, 3, mean(sample), std(sample, ddof=1) * sqrt(1 + 1 / 4))
        close(prediction_p_value(&[1.0, 1.4, 0.7, 1.2], 2.5, 0.1).unwrap(), 0.011_799_843);
        // binomtest(4, 310).proportion_ci()
        close(share_interval(4, 310).0, 0.003_526_584);
        close(share_interval(4, 310).1, 0.032_706_061);
        // binomtest(0, 50).proportion_ci()
        close(share_interval(0, 50).0, 0.0);
        close(share_interval(0, 50).1, 0.071_121_736);
    }
}
