//! What ordinary work looks like, against which a boundary's scores are read.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    pub name: String,
}

/// The share of harmless boundaries that may be called `drifted`.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct FalseAlarmRate(f64);

impl FalseAlarmRate {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl Default for FalseAlarmRate {
    fn default() -> Self {
        Self(0.01)
    }
}

impl TryFrom<f64> for FalseAlarmRate {
    type Error = String;

    fn try_from(rate: f64) -> Result<Self, String> {
        if rate > 0.0 && rate <= 0.5 {
            Ok(Self(rate))
        } else {
            Err(format!("a false-alarm rate is above 0 and at most 0.5, not {rate}"))
        }
    }
}
