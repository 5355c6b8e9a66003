//! Invented sessions for `seamwatch serve --demo`.

use crate::config::Config;
use crate::model::event::Event;
use crate::model::time::Timestamp;

/// Adds what the demo needs to a config, such as prices.
pub fn configure(_config: &mut Config) {}

pub fn events(_now: Timestamp) -> Vec<Event> {
    Vec::new()
}
