//! Reads a time in any common spelling that can mean only one instant.

use std::sync::LazyLock;

use chrono::DateTime;
use chrono::format::{Parsed, StrftimeItems, parse_and_remainder};
use itertools::Itertools;
use regex::Regex;
use seamwatch_model::time::Timestamp;
use seamwatch_model::validation::Invalid;

use super::scalar::Scalar;

/// No spelling of a time is longer.
const LONGEST: usize = 100;

// A spelling is a date, with at most one format of each other list around it. A space in a format
// matches any amount of white space, and a name matches its abbreviation.
const WEEKDAYS: &[&str] = &["%A, ", "%A "];
#[rustfmt::skip]
const DATES: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d",
    "%d-%m-%Y", "%d/%m/%Y", "%d.%m.%Y", "%m-%d-%Y", "%m/%d/%Y", "%m.%d.%Y",
    "%d %B %Y", "%d %B, %Y", "%d-%B-%Y", "%d/%B/%Y", "%Y-%B-%d", "%B %d, %Y", "%B %d %Y", "%B %d",
];
const JOINTS: &[&str] = &["T", "t", ":", ",", " at"];
const TIMES: &[&str] = &["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S%.f"];
const ZONES: &[&str] = &[" UTC%#z", " GMT%#z", " %#z", " UTC", " GMT"];
/// C's `asctime` and Unix's `date` put the year last.
const YEARS: &[&str] = &[" %Y"];

/// What says nothing more: the `th` of a day, the stops of `p.m.`, a zone's name after its offset.
static ORNAMENTS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi) ([0-9]) (?:st|nd|rd|th) | ([ap]) \. (m) \.?
        | ([+-][0-9:]{4,5}) (?: \s [a-z]{3,5} | \s* \(.*\) | \[.*\] ) $";
    Regex::new(pattern).expect("a literal pattern")
});

pub fn read(value: &Scalar<'_>) -> Result<Timestamp, Invalid> {
    let time = match value {
        Scalar::Integer(number) => from_unix(*number, 0.0),
        Scalar::Float(number) => from_unix(number.trunc() as i128, number.fract()),
        Scalar::Text(text) if let Ok(time) = text.parse() => Some(time),
        Scalar::Text(text) if text.len() <= LONGEST => match readings(text.trim())[..] {
            [] => None,
            [time] => Some(time),
            _ => {
                let cause = "could have the day or the month first; write it as YYYY-MM-DD";
                return Err(Invalid::new(format_args!("is ambiguous: {value} {cause}")));
            }
        },
        _ => None,
    };
    time.ok_or_else(|| {
        value.is_not("RFC 3339 (such as 2026-03-27T09:15:02Z) or a Unix time from 1970 to 5000")
    })
}

/// The size of a number gives its unit away: 10^11 seconds is the year 5138, and as many
/// milliseconds are 1973.
fn from_unix(whole: i128, fraction: f64) -> Option<Timestamp> {
    let nanos_a_unit: i128 = match whole {
        0..100_000_000_000 => 1_000_000_000,
        100_000_000_000..100_000_000_000_000 => 1_000_000,
        100_000_000_000_000..100_000_000_000_000_000 => 1_000,
        100_000_000_000_000_000..100_000_000_000_000_000_000 => 1,
        _ => return None,
    };
    let part = (fraction * nanos_a_unit as f64 / 1e3).round() as i64;
    Some(Timestamp::from_micros((whole * nanos_a_unit / 1_000) as i64 + part))
}

/// Every instant that `text` could mean.
fn readings(text: &str) -> Vec<Timestamp> {
    // Python writes RFC 3339 with no zone, often enough to be tried first.
    let zoneless = format!("{text}Z").parse().ok();
    if let Some(time) = zoneless.or_else(|| from_digits(text)).or_else(|| from_email(text)) {
        return vec![time];
    }
    let text = ORNAMENTS.replace_all(text, "$1$2$3$4");
    DATES.iter().filter_map(|date| with_date(&text, date)).unique().collect()
}

/// A number in a string, a date without separators, or `/Date(1774602902118)/` from PowerShell.
fn from_digits(text: &str) -> Option<Timestamp> {
    if let Some(inner) = text.strip_prefix("/Date(").and_then(|rest| rest.strip_suffix(")/")) {
        // The number is in UTC whatever offset follows it.
        let millis: i64 = inner.split(['+', '-']).next()?.parse().ok()?;
        return Some(Timestamp::from_micros(millis.checked_mul(1_000)?));
    }
    match text.parse() {
        // As Unix times these would fall in 1970 or six centuries from now.
        Ok(whole @ (19_700_101..21_000_000 | 19_700_101_000_000..21_000_000_000_000)) => {
            with_date(text, "%Y%m%d").or_else(|| from_unix(whole, 0.0))
        }
        Ok(whole) => from_unix(whole, 0.0),
        Err(_) => {
            let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
            from_unix(number.trunc() as i128, number.fract())
        }
    }
}

/// RFC 2822, which gives some American zone names a meaning.
fn from_email(text: &str) -> Option<Timestamp> {
    let time = DateTime::parse_from_rfc2822(text).ok()?;
    Some(Timestamp::from_micros(time.timestamp_micros()))
}

fn with_date(text: &str, date: &str) -> Option<Timestamp> {
    let mut parsed = Parsed::new();
    let rest = take(&mut parsed, text, WEEKDAYS).unwrap_or(text);
    let rest = take(&mut parsed, rest, &[date])?;
    let rest = match take(&mut parsed, rest, JOINTS).unwrap_or(rest) {
        "" => "00:00".to_owned(),
        // ISO 8601 allows a decimal comma, and chrono does not.
        rest => rest.replace(',', "."),
    };
    let rest = take(&mut parsed, &rest, TIMES)?;
    let rest = take(&mut parsed, rest, ZONES).unwrap_or(rest);
    let rest = take(&mut parsed, rest, YEARS).unwrap_or(rest);
    if !rest.is_empty() || parsed.year()? < 1000 {
        return None;
    }
    parsed.set_offset(parsed.offset().unwrap_or(0).into()).ok()?;
    Some(Timestamp::from_micros(parsed.to_datetime().ok()?.timestamp_micros()))
}

/// Reads the start of `text` by the first of `formats` that fits, and returns the rest.
fn take<'a>(parsed: &mut Parsed, text: &'a str, formats: &[&str]) -> Option<&'a str> {
    formats.iter().find_map(|format| {
        let mut attempt = parsed.clone();
        let rest = parse_and_remainder(&mut attempt, text, StrftimeItems::new(format)).ok()?;
        *parsed = attempt;
        Some(rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> Result<String, Invalid> {
        read(&Scalar::Text(text.into())).map(String::from)
    }

    fn assert_all_read_as(expected: &str, spellings: &[&str]) {
        for text in spellings {
            assert_eq!(spelled(text).as_deref(), Ok(expected), "{text}");
        }
    }

    #[test]
    fn common_spellings_give_the_same_instant() {
        let spellings = [
            "2026-03-27T21:15:02Z",
            " 2026-03-27 21:15:02 ",
            "2026-03-27t21:15:02z",
            "2026-03-27T22:15:02+0100",
            "2026-03-27 22:15:02+01",
            "2026-03-27 15:45:02 -05:30",
            "2026-03-27 21:15:02 UTC",
            "2026-03-27 22:15:02 +0100 CET",
            "2026-03-27T22:15:02+01:00[Europe/Paris]",
            "2026/3/27 21:15:02",
            "20260327T211502Z",
            "20260327211502",
            "27.03.2026 21:15:02",
            "27/03/2026, 21:15:02",
            "3/27/2026 9:15:02 PM",
            "3/27/2026, 9:15:02\u{202f}p.m.",
            "27-Mar-2026 21:15:02",
            "27/Mar/2026:22:15:02 +0100",
            "March 27th, 2026 at 9:15:02 pm",
            "Friday, March 27, 2026 9:15:02 PM",
            "Fri, 27 Mar 2026 21:15:02 GMT",
            "Fri, 27 Mar 2026 16:15:02 EST",
            "Fri Mar 27 21:15:02 2026",
            "Fri Mar 27 21:15:02 UTC 2026",
            "Fri Mar 27 2026 22:15:02 GMT+0100 (Central European Standard Time)",
            "1774646102",
            "1774646102000",
            "1.774646102e9",
            "/Date(1774646102000+0100)/",
        ];
        assert_all_read_as("2026-03-27T21:15:02Z", &spellings);
    }

    #[test]
    fn missing_parts_are_zero() {
        let spellings =
            ["2026-08-08", "20260808", "8/8/2026", "8 August 2026", "8/8/2026 12:00 AM"];
        assert_all_read_as("2026-08-08T00:00:00Z", &spellings);
    }

    #[test]
    fn fractions_are_kept_to_the_microsecond() {
        let spellings =
            ["2026-03-27 21:15:02,118", "2026/03/27 21:15:02.1180004", "1774646102.118"];
        assert_all_read_as("2026-03-27T21:15:02.118Z", &spellings);
    }

    #[test]
    fn a_unix_time_may_be_in_any_unit() {
        let numbers = [
            Scalar::Float(1_774_646_102.118),
            Scalar::Integer(1_774_646_102_118),
            Scalar::Float(1_774_646_102_118.0),
            Scalar::Integer(1_774_646_102_118_000),
            Scalar::Integer(1_774_646_102_118_000_000),
        ];
        for number in numbers {
            assert_eq!(read(&number).unwrap().to_string(), "2026-03-27T21:15:02.118Z");
        }
    }

    #[test]
    fn a_date_that_could_be_two_is_refused() {
        for text in ["01/02/2026", "1.2.2026 09:15", "03-04-2026 9:15 AM"] {
            assert!(spelled(text).unwrap_err().message.starts_with("is ambiguous"), "{text}");
        }
    }

    #[test]
    fn what_names_no_single_instant_is_refused() {
        let texts = [
            "",
            "soon",
            "NaN",
            "-5",
            "1e30",
            "09:15:02",
            "27/03/26",
            "2026-02-30",
            "March 2026",
            "2026-03-27 123",
            "27/03/26 09:15",
            "27 Mar 26 09:15",
            "2026-27-03",
            "2026-03-27 25:00",
            "2026-03-27 13:00 PM",
            "2026-03-27 09:15 IST",
            "2026-03-27 09:15+99",
        ];
        for text in texts {
            assert!(spelled(text).is_err(), "{text}");
        }
    }
}
