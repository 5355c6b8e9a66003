//! Whether behaviour changed across a boundary.

mod bag;
mod history;
mod language;
mod lexicon;
mod moment;
mod script;
mod stats;
mod terms;

use serde::{Deserialize, Serialize};
pub use terms::hashed_terms;

use super::step::Step;
use super::timeline::Timeline;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detector {}

impl Detector {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}
}
