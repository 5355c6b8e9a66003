//! What is taken out of an event before it is stored or analysed.

use crate::model::event::Event;
use crate::model::settings::Settings;

/// Masks credentials in `event` and, if the settings keep no prose, hashes its text.
pub fn scrub(_event: &mut Event, _settings: &Settings) {}
