//! From what the model read to a status: a logistic regression, and the doubt that it must clear.

use seamwatch_model::survival::PinStatus;

/// Entailment, contradiction, coverage, and a constant.
pub type Features = [f32; 4];

/// For the log odds of `kept` and of `changed`, each against `lost`.
const WEIGHTS: [Features; 2] = [[0.70, -0.17, 2.12, -0.02], [0.18, 0.30, 8.23, -3.95]];

/// A claim is `kept` from this chance up.
const KEPT_FROM: f32 = 0.55;
/// It is reported, which can wake someone, only below this chance of being kept.
const REPORTED_BELOW: f32 = 0.22;

pub fn decide(features: &Features) -> PinStatus {
    let odds =
        |weights: Features| weights.iter().zip(features).map(|(a, b)| a * b).sum::<f32>().exp();
    let [kept, changed] = WEIGHTS.map(odds);
    match kept / (kept + changed + 1.0) {
        KEPT_FROM.. => PinStatus::Kept,
        ..REPORTED_BELOW if changed > 1.0 => PinStatus::Changed,
        ..REPORTED_BELOW => PinStatus::Lost,
        _ => PinStatus::Unknown,
    }
}
