//! One event, as each subject of the analysis sees it.

use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use serde_json::Value;

pub struct Step<'a> {
    pub entry: &'a Entry,
    pub settings: &'a Settings,
    pub judgements: &'a Judgements,
    /// The event's place in the session's order, from 1.
    pub position: u64,
    /// How many turns came before the event.
    pub turns_before: u64,
    /// The generation of the boundary that the event opens. An inferred boundary lies just before
    /// the turn or the reading that revealed it.
    pub opens: Option<u64>,
    /// The position of the checkpoint that the event restores, if it restores a known one.
    pub restores: Option<u64>,
}

impl Step<'_> {
    /// The number of the turn that the event is, or that comes next.
    pub fn turn(&self) -> u64 {
        self.turns_before.saturating_add(1)
    }

    /// A finding raised by this event, at the severity that the settings give its kind.
    pub fn finding(
        &self,
        kind: FindingKind,
        message: impl Into<String>,
        evidence: Value,
    ) -> Finding {
        Finding {
            kind,
            severity: self.settings.severity_of(kind),
            repaired: false,
            superseded: false,
            false_alarm: false,
            repeats: 0,
            message: message.into(),
            evidence,
            pin: None,
            timestamp: self.entry.timestamp,
            position: self.position,
        }
    }
}
