//! What every signal is made of.

use seamwatch_model::finding::FindingKind;
use serde_json::Value;

use crate::drift::sides::Sides;

/// Values by name. The names are the keys of stored calibrations.
pub type Features = Vec<(&'static str, f64)>;

/// A finding's message and evidence.
pub type Explanation = (String, Value);

pub enum Measure {
    /// Features for a calibration to weigh.
    Fitted(fn(&Sides<'_>) -> Option<Features>),
    /// Log-odds by a rule, for a fault that cannot be injected faithfully.
    Ruled(fn(&Sides<'_>) -> Option<f64>),
}

pub struct Signal {
    pub kind: FindingKind,
    pub measure: Measure,
    pub explain: fn(&Sides<'_>) -> Option<Explanation>,
}
