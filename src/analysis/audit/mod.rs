//! Reconciles record counts with the forgets that were committed.

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::timeline::Timeline;
use crate::model::log::Entry;
use crate::model::settings::Settings;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Auditor {}

impl Auditor {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}

    /// Whether `entry` shows that a boundary was crossed which nobody announced.
    pub fn reveals_boundary(&self, _entry: &Entry, _settings: &Settings) -> bool {
        false
    }
}
