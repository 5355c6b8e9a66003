//! Intervals and tests for comparing two samples that keep growing.
//!
//! An ordinary test that is repeated as sessions arrive will sooner or later reject by chance. The
//! tests here give a likelihood ratio instead, which passes `1 / a` with a chance of at most `a`
//! however often it is looked at (Ville's inequality). Its inverse serves as the p-value.

use std::f64::consts::PI;

use seamwatch_model::fleet::Interval;
use statrs::distribution::{Beta, Continuous, ContinuousCDF, StudentsT};
use statrs::function::beta::ln_beta;
use statrs::statistics::Statistics;

/// What a 95% interval leaves out on each side.
const TAIL: f64 = 0.025;
/// The variance of the effects looked for, which are measured in standard deviations.
const EFFECT_VARIANCE: f64 = 4.0;
/// Sessions that agree exactly are taken to vary by this share of the larger mean.
const LEAST_SPREAD: f64 = 0.01;

/// Student's interval for the mean. `None` for fewer than two values.
pub fn mean_interval(values: &[f64]) -> Option<Interval> {
    let size = values.len() as f64;
    let quantile = StudentsT::new(0.0, 1.0, size - 1.0).ok()?.inverse_cdf(1.0 - TAIL);
    let (mean, margin) = (values.mean(), quantile * values.std_dev() / size.sqrt());
    Some(Interval { low: mean - margin, high: mean + margin })
}

/// The Clopper-Pearson interval for the mean of rates from 0 to 1. Unlike Student's, it stays wide
/// when a rare thing has not been seen yet.
pub fn rate_interval(rates: &[f64]) -> Interval {
    let (hits, misses) = hits_and_misses(rates);
    Interval {
        low: Beta::new(hits, misses + 1.0).map_or(0.0, |beta| beta.inverse_cdf(TAIL)),
        high: Beta::new(hits + 1.0, misses).map_or(1.0, |beta| beta.inverse_cdf(1.0 - TAIL)),
    }
}

/// Tests two means: how much likelier Welch's t is under a normal spread of effects than under
/// none. Welch's degrees of freedom are an approximation, and so is the guarantee.
pub fn means_p_value(left: &[f64], right: &[f64]) -> f64 {
    let least_variance = (LEAST_SPREAD * left.mean().max(right.mean())).powi(2);
    let sizes = [left, right].map(|values| values.len() as f64);
    let errors =
        [left, right].map(|values| values.variance().max(least_variance) / values.len() as f64);
    let error = errors[0] + errors[1];
    let freedom = error.powi(2)
        / (errors[0].powi(2) / (sizes[0] - 1.0) + errors[1].powi(2) / (sizes[1] - 1.0));
    let t = (right.mean() - left.mean()) / error.sqrt();

    let widening = (1.0 + EFFECT_VARIANCE / (sizes[0].recip() + sizes[1].recip())).sqrt();
    match [1.0, widening].map(|scale| StudentsT::new(0.0, scale, freedom)) {
        [Ok(chance), Ok(effect)] => (chance.ln_pdf(t) - effect.ln_pdf(t)).exp().min(1.0),
        // Every value is zero.
        _ => 1.0,
    }
}

/// Tests two means of rates from 0 to 1: how much likelier they are with a rate each, under
/// Jeffreys' prior, than with the one rate that fits both best.
pub fn rates_p_value(left: &[f64], right: &[f64]) -> f64 {
    let [left, right] = [left, right].map(hits_and_misses);
    let apart = |(hits, misses): (f64, f64)| ln_beta(hits + 0.5, misses + 0.5) - PI.ln();
    let (hits, misses) = (left.0 + right.0, left.1 + right.1);
    let fit = |count: f64| if count > 0.0 { count * (count / (hits + misses)).ln() } else { 0.0 };
    (fit(hits) + fit(misses) - apart(left) - apart(right)).exp().min(1.0)
}

fn hits_and_misses(rates: &[f64]) -> (f64, f64) {
    (rates.iter().sum(), rates.iter().map(|rate| 1.0 - rate).sum())
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: [f64; 6] = [0.82, 0.75, 0.91, 0.68, 0.79, 0.85];
    const B: [f64; 5] = [0.41, 0.55, 0.32, 0.60, 0.38];

    #[track_caller]
    fn assert_close(got: f64, expected: f64) {
        assert!((got - expected).abs() <= 1e-6 * expected, "{got} is not {expected}");
    }

    fn rates(hits: usize, trials: usize) -> Vec<f64> {
        (0..trials).map(|trial| f64::from(trial < hits)).collect()
    }

    #[test]
    fn the_interval_of_a_mean_is_scipys() {
        // stats.ttest_1samp(A, 0).confidence_interval()
        let Interval { low, high } = mean_interval(&A).unwrap();
        assert_close(low, 0.716045149);
        assert_close(high, 0.883954851);
        assert_eq!(mean_interval(&[1.0]), None);
    }

    #[test]
    fn the_interval_of_a_rate_is_scipys() {
        // stats.binomtest(4, 12).proportion_ci()
        let Interval { low, high } = rate_interval(&rates(4, 12));
        assert_close(low, 0.0992460911);
        assert_close(high, 0.651124494);
        // stats.binomtest(0, 12).proportion_ci()
        let Interval { low, high } = rate_interval(&rates(0, 12));
        assert_close(low, 0.0);
        assert_close(high, 0.264648469);
    }

    #[test]
    fn the_test_of_means_is_scipys() {
        // r = stats.ttest_ind(B, A, equal_var=False)
        // stats.t.pdf(r.statistic, r.df) / stats.t.pdf(r.statistic, r.df, scale=sqrt(1 + 4*30/11))
        assert_close(means_p_value(&A, &B), 0.0145859246);
    }

    #[test]
    fn the_test_of_rates_is_scipys() {
        // stats.binom.pmf([1, 14], [30, 25], 15/55).prod()
        //     / stats.betabinom.pmf([1, 14], [30, 25], 0.5, 0.5).prod()
        assert_close(rates_p_value(&rates(1, 30), &rates(14, 25)), 0.00102901045);
    }

    #[test]
    fn samples_with_no_spread_are_still_compared() {
        assert_eq!(means_p_value(&[0.0; 5], &[0.0; 5]), 1.0);
        assert_eq!(means_p_value(&[3.0; 5], &[3.0; 5]), 1.0);
        assert!(means_p_value(&[0.0; 5], &[3.0; 5]) < 0.001);
        assert_eq!(rates_p_value(&[1.0; 5], &[1.0; 5]), 1.0);
    }
}
