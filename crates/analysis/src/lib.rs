//! From a session's ordered events to its boundaries, findings and advice.
//!
//! Everything here is a pure function of the events, the settings and the stored judgements: no
//! database, no network, no async and no clock. The server and `seamwatch analyze` run the same [`Analyzer`].

#![cfg_attr(not(test), deny(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod advice;
mod analyzer;
pub mod audit;
mod byte_set;
mod change;
pub mod check;
mod concerns;
mod conduct;
pub mod drift;
mod false_alarms;
mod footprint;
pub mod ledger;
mod loose_calls;
mod names;
mod pattern;
mod reaction;
pub mod rent;
pub mod scrub;
mod seam;
mod step;
#[cfg(test)]
mod story;
pub mod survival;
mod timeline;

pub use analyzer::{Analyzer, boundary_id};
pub use change::{Change, Update};
pub use survival::pattern_bytes;
