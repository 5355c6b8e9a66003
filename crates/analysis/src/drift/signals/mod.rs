//! The ways in which an agent goes wrong, each measured and explained by one module.
//!
//! A signal's `measure` gives `None` unless its symptom is there at all, so a finding always has
//! something to show. Every feature rises with the symptom, and a calibration weighs them.

mod embedding;
mod errors;
mod habit;
mod language;
mod looping;
mod redo;
mod requests;
mod tools;
mod topic;
mod vocabulary;

pub use habit::profile_of;
use itertools::Itertools;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::{printable, quote, shortened};
use serde_json::Value;

use super::scene::Scene;

/// Values by name. The names are the keys of stored calibrations.
pub type Features = Vec<(&'static str, f64)>;

/// A finding's message and evidence.
pub type Account = (String, Value);

pub enum Measure {
    /// Features for a calibration to weigh.
    Fitted(fn(&Scene<'_>) -> Option<Features>),
    /// Log-odds by a rule, for a fault that cannot be injected faithfully.
    Ruled(fn(&Scene<'_>) -> Option<f64>),
}

pub struct Signal {
    pub kind: FindingKind,
    pub measure: Measure,
    pub explain: fn(&Scene<'_>) -> Option<Account>,
}

pub const SIGNALS: [Signal; 8] = [
    looping::SIGNAL,
    errors::SIGNAL,
    tools::SIGNAL,
    redo::SIGNAL,
    topic::SIGNAL,
    embedding::SIGNAL,
    vocabulary::SIGNAL,
    language::SIGNAL,
];

/// Rises as a share falls, most steeply near 0, where the differences that matter lie.
fn scarcity(share: f64) -> f64 {
    -(share + 0.02).ln()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// The first few of `items`, for a message.
fn some_of(items: &[String]) -> String {
    items.iter().take(4).map(|item| quote(item)).join(", ")
}

/// The start of what the user said, on one line and in quotation marks.
fn cited(request: &str) -> String {
    let line = printable(request).split_whitespace().join(" ");
    format!("“{}”", shortened(&line, 120))
}

/// A sentence on the terms that came and went, with a space before it, or nothing.
fn turnover(gained: &[String], lost: &[String]) -> String {
    let parts = [("New", gained), ("Gone", lost)].into_iter().filter(|part| !part.1.is_empty());
    parts.map(|(label, terms)| format!(" {label}: {}.", some_of(terms))).collect()
}
