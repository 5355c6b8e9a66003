//! Watches long-running AI agents at the seams where their context is compacted.
//!
//! The public surface is the HTTP API, the command line and the Python client. This crate exports
//! only the program's entry point; `docs/architecture.md` maps the rest.

mod cli;
mod client;
mod config;
mod http;
mod metrics;
mod notify;
mod service;
mod store;

pub use cli::run;
