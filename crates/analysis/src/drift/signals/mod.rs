//! The ways in which an agent goes wrong, each measured and explained by one module.
//!
//! A signal's `measure` gives `None` unless its symptom is there at all, so a finding always has
//! something to show. Every feature rises with the symptom, and a calibration weighs them.

mod embedding;
pub mod errors;
pub mod habit;
pub mod language;
pub mod looping;
mod opening;
mod phrases;
mod redo;
mod requests;
mod routine;
mod signal;
pub mod surge;
mod tools;
mod topic;
mod vocabulary;
mod waiting;

pub use signal::{Features, Measure, Signal};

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
