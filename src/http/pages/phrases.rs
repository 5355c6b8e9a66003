//! How amounts, times and names are put into words.

use std::fmt::Display;
use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::text::{counted, grouped};
use seamwatch_model::time::Timestamp;

/// A share from 0 to 1. Only none reads as 0%, and only all as 100%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        small if small > 0.0 && small < 0.5 => "<1%".to_owned(),
        large if (99.5..100.0).contains(&large) => ">99%".to_owned(),
        other => format!("{other:.0}%"),
    }
}

/// A chance, as `40%` if it is large and as `1 in 250` if it is small.
pub fn chance(probability: f64) -> String {
    match probability {
        0.1.. => percent(probability),
        1e-4.. => format!("1 in {}", grouped(probability.recip().round() as u64)),
        // No calibration has enough placebos to tell smaller chances apart.
        _ => "under 1 in 10,000".to_owned(),
    }
}

/// `3 minutes ago` or `in 2 hours`.
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    match (span(now.since(time)), span(time.since(now))) {
        (Some(past), _) => format!("{past} ago"),
        (_, Some(future)) => format!("in {future}"),
        _ if time > now => "in under a minute".to_owned(),
        _ => "just now".to_owned(),
    }
}

/// `None` under a minute.
fn span(length: Duration) -> Option<String> {
    let (unit, seconds) = match length.as_secs() {
        0..60 => return None,
        60..3_570 => ("minute", 60),
        3_570..172_800 => ("hour", 3_600),
        _ => ("day", 86_400),
    };
    Some(counted((length.as_secs() + seconds / 2) / seconds, unit))
}

/// `2026-03-27 09:15:02 UTC`.
pub fn clock_time(time: Timestamp) -> String {
    time.whole_seconds().to_utc().to_string()
}

/// A name from the API, such as `insufficient_data`, as words.
pub fn spaced(name: impl Display) -> String {
    name.to_string().replace('_', " ")
}

/// `a`, `a and b`, or `a, b and c`.
pub fn listed(items: impl IntoIterator<Item: Display>) -> String {
    let items = items.into_iter().collect_vec();
    match items.split_last() {
        Some((last, others @ [_, ..])) => format!("{} and {last}", others.iter().join(", ")),
        _ => items.iter().join(""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_some_into_none_or_all() {
        assert_eq!(
            [0.0, 0.001, 0.42, 0.999, 1.0].map(percent),
            ["0%", "<1%", "42%", ">99%", "100%"]
        );
        assert_eq!([0.4, 0.004, 0.0].map(chance), ["40%", "1 in 250", "under 1 in 10,000"]);
    }

    #[test]
    fn times_are_told_from_now() {
        let now: Timestamp = "2026-03-27T09:15:02.118Z".parse().unwrap();
        let seconds = Duration::from_secs;
        assert_eq!(relative(now - seconds(59), now), "just now");
        assert_eq!(relative(now - seconds(3_590), now), "1 hour ago");
        assert_eq!(relative(now + seconds(7_199), now), "in 2 hours");
        assert_eq!(clock_time(now), "2026-03-27 09:15:02 UTC");
    }
}
