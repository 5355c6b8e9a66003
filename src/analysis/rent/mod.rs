//! Adds up what the uncached tail of the prompt costs.

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::timeline::Timeline;
use crate::model::rent::Rent;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Meter {}

impl Meter {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}

    pub fn total(&self) -> Rent {
        Rent::default()
    }

    pub fn current_generation(&self) -> Rent {
        Rent::default()
    }
}
