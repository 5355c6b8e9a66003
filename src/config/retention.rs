//! How long sessions are kept.

use std::time::Duration;

use serde::Deserialize;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RetentionConfig {
    /// A session is removed once no event has arrived for this long. Unset, all are kept.
    #[serde(with = "humantime_serde")]
    pub idle: Option<Duration>,
}

pub(super) fn validate(retention: &RetentionConfig) -> Result<(), String> {
    // Zero often means "never" elsewhere, and here it would remove everything.
    if retention.idle.is_some_and(|idle| idle < Duration::from_secs(1)) {
        return Err(
            "`retention.idle` is at least 1s; leave it out to keep every session".to_owned()
        );
    }
    Ok(())
}
