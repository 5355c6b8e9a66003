//! The nouns of the product. Nothing here does I/O or reads a clock.

#![cfg_attr(not(test), deny(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod access;
pub mod alert;
pub mod boundary;
pub mod calibration;
pub mod check;
pub mod concern;
pub mod drift;
pub mod event;
pub mod finding;
pub mod fleet;
pub mod forgetting;
pub mod harm;
pub mod judgement;
pub mod limits;
pub mod log;
pub mod query;
pub mod recommendation;
pub mod rent;
pub mod restored;
pub mod retry_after;
pub mod session;
pub mod settings;
pub mod survival;
pub mod text;
pub mod time;
pub mod tombstone;
pub mod validation;
