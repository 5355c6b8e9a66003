//! What analysis hands to alerting.

use std::fmt;

use super::boundary::Reach;
use super::finding::{Finding, FindingKind};

/// All that should have an alert, of the session itself and of the boundaries within reach.
#[derive(Debug, Clone, PartialEq)]
pub struct Concerns {
    pub list: Vec<Concern>,
    pub reach: Reach,
}

/// The findings of `warning` or above that share one alert.
#[derive(Debug, Clone, PartialEq)]
pub struct Concern {
    pub subject: Subject,
    /// Ended findings are listed too. Never empty.
    pub findings: Vec<Finding>,
    /// The agent's version when it arose.
    pub version: Option<String>,
    /// False if only old or imported events raised its findings.
    pub notify: bool,
}

/// What a concern is about. A session has at most one concern for each subject.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Boundary { id: String, generation: u64 },
    Session(FindingKind),
}

/// A key that is stable across replays.
impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Boundary { id, .. } => f.write_str(id),
            Self::Session(kind) => kind.fmt(f),
        }
    }
}
