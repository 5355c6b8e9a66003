//! Whether behaviour changed across a boundary.

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::timeline::Timeline;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detector {}

impl Detector {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}
}
