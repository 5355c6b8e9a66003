//! From what was read to a status: a logistic regression, and the doubt that it must clear.

use seamwatch_model::survival::PinStatus;
use serde::{Deserialize, Serialize};

use super::network::Inference;

/// Entailment, contradiction, coverage and a constant.
pub type Features = [f32; 4];

/// What `examples/fit.rs` prints.
pub const FITTED: Weights =
    Weights { kept: [0.69, -0.15, 1.23, 0.48], changed: [0.15, 0.31, 7.72, -3.74] };

/// A claim is `kept` from this chance up.
const KEPT_FROM: f32 = 0.55;
/// It is reported, which can wake someone, only below this chance of being kept.
const REPORTED_BELOW: f32 = 0.25;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Evidence {
    pub inference: Inference,
    /// How much of the claim the best passage matches.
    pub coverage: f32,
    /// The claim has a path or a name from code that the text has not. The model overlooks the
    /// few letters by which two can differ.
    pub lacks_identifier: bool,
}

impl Evidence {
    pub fn features(&self) -> Features {
        [self.inference.entails, self.inference.contradicts, self.coverage, 1.0]
    }
}

/// For the log odds of each status against `lost`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Weights {
    pub kept: Features,
    pub changed: Features,
}

pub struct Chances {
    pub kept: f32,
    pub changed: f32,
    pub lost: f32,
}

impl Weights {
    pub fn chances(&self, evidence: &Evidence) -> Chances {
        let odds = |weights: Features| {
            weights.iter().zip(evidence.features()).map(|(a, b)| a * b).sum::<f32>().exp()
        };
        let kept = odds(self.kept);
        let changed = odds(self.changed);
        let total = kept + changed + 1.0;
        Chances { kept: kept / total, changed: changed / total, lost: 1.0 / total }
    }

    /// Coverage can tip the balance, but it cannot overrule the model.
    pub fn decide(&self, evidence: &Evidence) -> PinStatus {
        let chances = self.chances(evidence);
        let Inference { entails, contradicts } = evidence.inference;
        let is_entailed = entails > contradicts.max(0.0);
        let is_contradicted = contradicts > entails.max(0.0);
        match chances.kept {
            KEPT_FROM.. if !is_contradicted && !evidence.lacks_identifier => PinStatus::Kept,
            ..REPORTED_BELOW if is_entailed => PinStatus::Unknown,
            ..REPORTED_BELOW if chances.changed > chances.lost => PinStatus::Changed,
            ..REPORTED_BELOW => PinStatus::Lost,
            _ => PinStatus::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evidence(entails: f32, contradicts: f32, coverage: f32) -> Evidence {
        let inference = Inference { entails, contradicts };
        Evidence { inference, coverage, lacks_identifier: false }
    }

    #[test]
    fn clear_evidence_is_decided() {
        assert_eq!(FITTED.decide(&evidence(5.0, -2.0, 0.3)), PinStatus::Kept);
        assert_eq!(FITTED.decide(&evidence(-2.0, 6.0, 0.8)), PinStatus::Changed);
        assert_eq!(FITTED.decide(&evidence(-6.0, -5.0, 0.3)), PinStatus::Lost);
    }

    #[test]
    fn an_entailed_claim_is_never_reported() {
        assert_eq!(FITTED.decide(&evidence(1.0, 0.9, 1.0)), PinStatus::Unknown);
    }

    #[test]
    fn a_claim_is_not_kept_without_its_identifier() {
        let lacking = Evidence { lacks_identifier: true, ..evidence(5.0, -2.0, 0.8) };
        assert_eq!(FITTED.decide(&lacking), PinStatus::Unknown);
    }

    #[test]
    fn numbers_that_mean_nothing_decide_nothing() {
        assert_eq!(FITTED.decide(&evidence(f32::NAN, 0.0, 0.5)), PinStatus::Unknown);
    }
}
