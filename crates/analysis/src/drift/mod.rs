//! Whether behaviour changed across a boundary.
//!
//! Each turn or fingerprint becomes a `Sample` in a bounded `History`. Ten and twenty turns after
//! a boundary, the `signals` measure the two sides of it, `odds` weighs what they find, and
//! the `null` says how often placebo boundaries score as high. `trials` makes those placebos.
//! The `symptom` of a drift is kept, so that it is still seen once it has become the history.

mod bag;
mod comparison;
mod detector;
mod history;
mod language;
mod lexicon;
mod null;
mod odds;
mod pending;
mod profile;
mod sample;
mod script;
mod sides;
mod signals;
mod stats;
mod symptom;
mod terms;
#[cfg(test)]
mod tests;
pub mod trials;

pub use detector::Detector;
pub(crate) use detector::is_confounded;
pub(crate) use language::{Language, Votes};
pub use terms::hashed_terms;
pub(crate) use terms::{Term, each_term};
