//! Structured logs on standard error.

use std::io::{self, IsTerminal};

use tracing_subscriber::EnvFilter;

use crate::config::LogFormat;

/// `SEAMWATCH_LOG` sets the levels, as in `debug` or `warn,seamwatch=info`.
pub fn start(format: LogFormat) {
    let filter =
        EnvFilter::try_from_env("SEAMWATCH_LOG").unwrap_or_else(|_| "warn,seamwatch=info".into());
    // A log on a full disk must not take the service down with it.
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(io::stderr)
        .log_internal_errors(false);
    match format {
        LogFormat::Text => logs.with_target(false).with_ansi(io::stderr().is_terminal()).init(),
        LogFormat::Json => logs.json().flatten_event(true).init(),
    }
}
