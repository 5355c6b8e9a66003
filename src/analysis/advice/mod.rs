//! Turns the findings that stand into advice that an agent can act on.

use serde::{Deserialize, Serialize};

use super::step::Step;
use super::survival::Follower;
use super::timeline::Timeline;
use crate::model::log::Entry;
use crate::model::recommendation::{Briefing, Recommendation};
use crate::model::settings::Settings;

/// What advice is drawn from.
pub struct Context<'a> {
    pub settings: &'a Settings,
    pub turns: u64,
    pub timeline: &'a Timeline,
    pub survival: &'a Follower,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Adviser {}

impl Adviser {
    pub fn observe(&mut self, _step: &Step<'_>, _timeline: &mut Timeline) {}

    /// The position of the checkpoint that `entry` restores, if it restores a known one.
    pub fn restored_position(&self, _entry: &Entry) -> Option<u64> {
        None
    }

    pub fn recommend(&self, _context: &Context<'_>) -> Recommendation {
        Recommendation::default()
    }

    pub fn brief(&self, _context: &Context<'_>) -> Briefing {
        Briefing::default()
    }
}
