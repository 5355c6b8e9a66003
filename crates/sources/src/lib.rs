//! Readers that turn what agents and their harnesses write into events.

pub mod events;
pub mod files;
pub mod otlp;
