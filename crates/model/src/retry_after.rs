//! The `Retry-After` header, as receivers, endpoints and this service send it.

use std::time::Duration;

use chrono::{DateTime, Utc};

/// A server that asks for a longer pause is tried again after this one.
const LONGEST_PAUSE: Duration = Duration::from_hours(1);

/// How long the server asked to be left alone. It may give a number of seconds, or a date.
pub fn pause(value: &[u8], now: DateTime<Utc>) -> Option<Duration> {
    let value = str::from_utf8(value).ok()?.trim();
    let until_date = || {
        let date = DateTime::parse_from_rfc2822(value).ok()?;
        Some(date.signed_duration_since(now).to_std().unwrap_or_default())
    };
    let pause = value.parse().ok().map(Duration::from_secs).or_else(until_date)?;
    Some(pause.min(LONGEST_PAUSE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_seconds_or_a_date_and_has_a_ceiling() {
        let now = DateTime::parse_from_rfc3339("2026-03-27T09:00:00Z").unwrap().into();
        let seconds = |value: &str| pause(value.as_bytes(), now).map(|pause| pause.as_secs());
        assert_eq!(seconds(" 30"), Some(30));
        assert_eq!(seconds("Fri, 27 Mar 2026 09:02:00 GMT"), Some(120));
        assert_eq!(seconds("Fri, 27 Mar 2026 08:00:00 GMT"), Some(0));
        assert_eq!(seconds("18446744073709551615"), Some(3600));
        assert_eq!(seconds("soon"), None);
    }
}
