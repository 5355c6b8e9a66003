//! Where the history ends that a fork's file has copied from its parent.
//!
//! The copy is written in one burst and stamped anew, and older releases do not mark its end.

use std::time::Duration;

use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::harness::fields::{count, string, time};

/// Longer than any gap within a burst.
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, Serialize, Deserialize)]
pub enum CopyEnd {
    /// The first record of the fork's own has this ordinal.
    Ordinal(u64),
    /// It is the start of the first task whose id was made no earlier than the fork's.
    Task { forked_at: u64 },
    /// It is that, or the first after a pause: no task of the copy has had a time in its id.
    TaskOrPause { forked_at: Option<u64> },
}

impl CopyEnd {
    /// `None` unless the file with this header has a copy.
    pub fn of(header: &Value) -> Option<Self> {
        string(&header["forked_from_id"]).filter(|_| header["history_base"].is_null())?;
        Some(match count(&header["subagent_history_start_ordinal"]) {
            Some(ordinal) => Self::Ordinal(ordinal),
            None => Self::TaskOrPause { forked_at: made_at(&header["id"]) },
        })
    }

    /// Whether `record` is the fork's own. `clock` is the latest time of those before it.
    pub fn is_reached(&mut self, record: &Value, clock: Option<Timestamp>) -> bool {
        let payload = &record["payload"];
        let starts_task = matches!(string(&payload["type"]), Some("task_started" | "turn_started"));
        let task_at = made_at(&payload["turn_id"]).filter(|_| starts_task);
        if let (Self::TaskOrPause { forked_at: Some(forked_at) }, Some(_)) = (&*self, task_at) {
            *self = Self::Task { forked_at: *forked_at };
        }
        match *self {
            Self::Ordinal(first) => count(&record["ordinal"]).is_none_or(|it| it >= first),
            Self::Task { forked_at } => task_at >= Some(forked_at),
            Self::TaskOrPause { .. } => time(&record["timestamp"])
                .zip(clock)
                .is_none_or(|(time, clock)| time >= clock + PAUSE),
        }
    }
}

/// The milliseconds in a UUID of version 7.
fn made_at(id: &Value) -> Option<u64> {
    let (high, rest) = string(id)?.split_once('-')?;
    let (low, _) = rest.split_once("-7").filter(|(low, _)| high.len() == 8 && low.len() == 4)?;
    u64::from_str_radix(&format!("{high}{low}"), 16).ok()
}
