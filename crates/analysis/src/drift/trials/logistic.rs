//! Logistic regression with a ridge penalty and no negative weights.

use itertools::Itertools;
use statrs::function::logistic::logistic;
use statrs::statistics::Statistics;

const NEWTON_STEPS: usize = 25;
const SWEEPS: usize = 200;
/// A step this small ends the search.
const SETTLED: f64 = 1e-5;

pub struct Example<'a> {
    pub features: &'a [f64],
    pub is_fault: bool,
    pub weight: f64,
}

/// The bias, and a weight for each feature. `ridge` is the penalty on the weights of the
/// standardised features.
pub fn fit(examples: &[Example<'_>], ridge: f64) -> (f64, Vec<f64>) {
    let size = examples.first().map_or(0, |first| first.features.len());
    let column = |index: usize| examples.iter().map(move |example| example.features[index]);
    let scales = (0..size).map(|index| (column(index).mean(), column(index).population_std_dev()));
    let scales = scales.map(|(mean, spread)| (mean, spread.max(1e-6))).collect_vec();
    let standardised = |example: &Example<'_>| {
        let values = example.features.iter().zip(&scales);
        values.map(|(value, (mean, spread))| (value - mean) / spread).chain([1.0]).collect_vec()
    };
    let rows = examples.iter().map(standardised).collect_vec();

    // The bias comes last. It is free to be negative, and all but free of the penalty.
    let penalty = |index: usize| if index < size { ridge } else { 1e-6 };
    let mut weights = vec![0.0; size + 1];
    for _ in 0..NEWTON_STEPS {
        let mut slope = (0..=size).map(|index| penalty(index) * weights[index]).collect_vec();
        let mut curve = vec![vec![0.0; size + 1]; size + 1];
        (0..=size).for_each(|index| curve[index][index] = penalty(index));
        for (row, example) in rows.iter().zip(examples) {
            let chance = logistic(dot(row, &weights));
            for (index, value) in row.iter().enumerate() {
                slope[index] += example.weight * (chance - f64::from(example.is_fault)) * value;
                let bend = example.weight * chance * (1.0 - chance) * value;
                curve[index].iter_mut().zip(row).for_each(|(sum, other)| *sum += bend * other);
            }
        }
        // Coordinate descent solves the Newton step within the bounds.
        let mut step = vec![0.0; size + 1];
        for index in (0..=size).cycle().take(SWEEPS * (size + 1)) {
            step[index] -= (slope[index] + dot(&curve[index], &step)) / curve[index][index];
            if index < size {
                step[index] = step[index].max(-weights[index]);
            }
        }
        weights.iter_mut().zip(&step).for_each(|(weight, step)| *weight += step);
        if step.iter().all(|step| step.abs() < SETTLED) {
            break;
        }
    }

    let raw =
        weights.iter().zip(&scales).map(|(weight, (_, spread))| weight / spread).collect_vec();
    let shift: f64 = raw.iter().zip(&scales).map(|(weight, (mean, _))| weight * mean).sum();
    (weights[size] - shift, raw)
}

fn dot(one: &[f64], other: &[f64]) -> f64 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fit_agrees_with_scipy_where_a_bound_binds() {
        let rows = (0..40).map(|number| [number % 7, number % 3].map(f64::from)).collect_vec();
        let example = |number: i32| Example {
            features: &rows[number as usize],
            is_fault: number % 7 + number % 5 - number % 3 > 5,
            weight: 1.0,
        };
        // optimize.minimize(lambda w: log_loss(z @ w[:2] + w[2]) + (w[:2] ** 2).sum(), [0, 0, 0],
        // bounds=[(0, None), (0, None), (None, None)]), with the scaling of z undone
        let (bias, weights) = fit(&(0..40).map(example).collect_vec(), 2.0);
        let expected = [(bias, -2.658_107), (weights[0], 0.594_767), (weights[1], 0.0)];
        assert!(expected.iter().all(|(own, scipy)| (own - scipy).abs() < 1e-4), "{expected:?}");
    }
}
