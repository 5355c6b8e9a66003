//! Follows pins, requests and details through each summary.

mod sentences;
mod suggest;

use serde::{Deserialize, Serialize};

pub use self::suggest::rules_in;
use super::step::Step;
use super::timeline::Timeline;
use crate::model::survival::StandingPin;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Follower {}

impl Follower {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}

    /// The pins in force, suggested ones last.
    pub fn pins(&self) -> Vec<StandingPin> {
        Vec::new()
    }

    /// What the user last asked for, passing over bare replies such as "yes".
    pub fn latest_request(&self) -> Option<&str> {
        None
    }
}
