//! Reads a time in any common spelling that can mean only one instant.

use std::sync::LazyLock;

use chrono::{DateTime, Month, NaiveDate, NaiveTime, Weekday};
use regex::{Captures, Regex};
use seamwatch_model::time::Timestamp;

use super::json::Json;
use super::scalar::Fault;

/// No spelling of a time is longer.
const LONGEST: usize = 100;

/// Splits a spelling into its time of day, its zone and what stands around them, which is the date.
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi) ^
        (?<before>.*?) (?: T | : | \s+ )
        (?: (?<hour>[0-9]{1,2}) : (?<minute>[0-9]{2}) (?: : (?<second>[0-9]{2}) )?
          | (?<packed>[0-9]{6}) )
        (?: [.,] (?<fraction>[0-9]+) )?
        \s* (?: (?<half>[ap]) \.?m\.? )?
        \s* (?: Z | UTC | GMT )?
        (?: (?<sign>[+-]) (?<hours>[0-9]{1,2}) (?: :? (?<minutes>[0-5][0-9]) )?
            (?: \s [a-z]{3,5} | \s* \( [^)]* \) | \[ [^\]]* \] )? )?
        (?: \s+ (?<after>[0-9]{4}) )? $";
    Regex::new(pattern).expect("a literal pattern")
});

#[derive(Debug, PartialEq)]
enum Unreadable {
    Unknown,
    DayOrMonth,
    OutOfRange,
}

pub fn read(json: Json<'_>) -> Result<Timestamp, Fault> {
    let time = match &json {
        Json::Integer(number) => from_unix(*number, 0.0),
        Json::Float(number) => from_unix(number.trunc() as i128, number.fract()),
        Json::String(text) => text.parse().or_else(|_| from_text(text.trim())),
        _ => Err(Unreadable::Unknown),
    };
    time.map_err(|cause| match cause {
        Unreadable::Unknown => Fault::expected(
            "RFC 3339 (such as 2026-03-27T09:15:02Z) or Unix seconds or milliseconds",
            &json,
        ),
        Unreadable::DayOrMonth => Fault::Invalid(format!(
            "is ambiguous: {json} could have the day or the month first; write it as YYYY-MM-DD"
        )),
        Unreadable::OutOfRange => Fault::expected("a Unix time in the years 1970 to 5000", &json),
    })
}

/// The size of a number gives its unit away: 10^11 seconds is the year 5138, and as many
/// milliseconds are 1973.
fn from_unix(whole: i128, fraction: f64) -> Result<Timestamp, Unreadable> {
    let nanos_a_unit: i128 = match whole {
        0..100_000_000_000 => 1_000_000_000,
        100_000_000_000..100_000_000_000_000 => 1_000_000,
        100_000_000_000_000..100_000_000_000_000_000 => 1_000,
        100_000_000_000_000_000..100_000_000_000_000_000_000 => 1,
        _ => return Err(Unreadable::OutOfRange),
    };
    let part = (fraction * nanos_a_unit as f64 / 1e3).round() as i64;
    Ok(Timestamp::from_micros((whole * nanos_a_unit / 1_000) as i64 + part))
}

fn from_text(text: &str) -> Result<Timestamp, Unreadable> {
    if text.len() > LONGEST {
        return Err(Unreadable::Unknown);
    }
    // What Python's `isoformat` and `str` give for a time with no zone, kept off the slow path.
    if let Ok(time) = format!("{text}Z").parse() {
        return Ok(time);
    }
    if let Some(time) = from_digits(text) {
        return time;
    }
    if let Ok(time) = DateTime::parse_from_rfc2822(text) {
        return Ok(Timestamp::from_micros(time.timestamp_micros()));
    }
    let Some(parts) = CLOCK.captures(text) else {
        return Ok(instant(date(text)?, NaiveTime::MIN, 0));
    };
    let year = parts.name("after").map_or("", |year| year.as_str());
    let date = date(&format!("{} {year}", &parts["before"]))?;
    let (time, offset) = time_of_day(&parts).zip(offset(&parts)).ok_or(Unreadable::Unknown)?;
    Ok(instant(date, time, offset))
}

fn instant(date: NaiveDate, time: NaiveTime, offset_minutes: i64) -> Timestamp {
    let micros = date.and_time(time).and_utc().timestamp_micros();
    Timestamp::from_micros(micros - offset_minutes * 60_000_000)
}

/// A number in a string, a date without separators, or `/Date(1774602902118)/` from PowerShell.
fn from_digits(text: &str) -> Option<Result<Timestamp, Unreadable>> {
    if let Some(inner) = text.strip_prefix("/Date(").and_then(|rest| rest.strip_suffix(")/")) {
        // The number is in UTC whatever offset follows it.
        let millis: i64 = inner.split(['+', '-']).next()?.parse().ok()?;
        return Some(Ok(Timestamp::from_micros(millis.checked_mul(1_000)?)));
    }
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let Ok(whole) = text.parse() else {
        return Some(from_unix(number.trunc() as i128, number.fract()));
    };
    // As Unix times these would fall in 1970 or six centuries from now.
    let packed = match text.len() {
        8 => date(text).ok().map(|date| instant(date, NaiveTime::MIN, 0)),
        14 => from_text(&format!("{}T{}", &text[..8], &text[8..])).ok(),
        _ => None,
    };
    Some(packed.map_or_else(|| from_unix(whole, 0.0), Ok))
}

fn time_of_day(parts: &Captures<'_>) -> Option<NaiveTime> {
    let number = |name| parts.name(name).and_then(|digits| digits.as_str().parse::<u32>().ok());
    let (hour, minute, second) = match number("packed") {
        Some(packed) => (packed / 10_000, packed / 100 % 100, packed % 100),
        None => (number("hour")?, number("minute")?, number("second").unwrap_or(0)),
    };
    let hour = match parts.name("half").map(|half| half.as_str()) {
        None => hour,
        Some(_) if !(1..=12).contains(&hour) => return None,
        Some("a" | "A") => hour % 12,
        Some(_) => hour % 12 + 12,
    };
    let fraction = parts.name("fraction").map_or("", |digits| digits.as_str());
    NaiveTime::from_hms_micro_opt(hour, minute, second, format!("{fraction:0<6.6}").parse().ok()?)
}

/// Minutes east of UTC.
fn offset(parts: &Captures<'_>) -> Option<i64> {
    let number = |name| parts.name(name).map_or(Ok(0), |digits| digits.as_str().parse::<i64>());
    let minutes =
        number("hours").ok().filter(|hours| *hours < 24)? * 60 + number("minutes").ok()?;
    Some(if parts.name("sign").is_some_and(|sign| sign.as_str() == "-") {
        -minutes
    } else {
        minutes
    })
}

/// A date with a four-digit year. The month is a name, follows the year, or is the only number
/// that can be a month.
fn date(text: &str) -> Result<NaiveDate, Unreadable> {
    let mut named_month = None;
    let mut numbers = Vec::new();
    for word in text.split(|c: char| c.is_whitespace() || "-/.,".contains(c)) {
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        let digits = digits.unwrap_or(word);
        if matches!(word, "" | "at") || word.parse::<Weekday>().is_ok() {
            continue;
        } else if let (Ok(month), None) = (word.parse::<Month>(), named_month) {
            named_month = Some(month.number_from_month());
        } else {
            numbers.push(digits.parse::<u32>().map_err(|_| Unreadable::Unknown)?);
        }
    }
    let (year, month, day) = match (named_month, numbers.as_slice()) {
        (Some(month), &([year @ 1000..=9999, day] | [day, year])) => (year, month, day),
        (None, &[packed @ 19_700_101..21_000_000]) => {
            (packed / 10_000, packed / 100 % 100, packed % 100)
        }
        (None, &[year @ 1000..=9999, month, day]) => (year, month, day),
        (None, &[first @ 1..=12, second @ 1..=12, _]) if first != second => {
            return Err(Unreadable::DayOrMonth);
        }
        (None, &[first, second, year]) => (year, first.min(second), first.max(second)),
        _ => return Err(Unreadable::Unknown),
    };
    let year = i32::try_from(year).ok().filter(|year| (1000..=9999).contains(year));
    year.and_then(|year| NaiveDate::from_ymd_opt(year, month, day)).ok_or(Unreadable::Unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(text: &str) -> Result<String, Fault> {
        read(Json::String(text.into())).map(String::from)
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
            Json::Float(1_774_646_102.118),
            Json::Integer(1_774_646_102_118),
            Json::Float(1_774_646_102_118.0),
            Json::Integer(1_774_646_102_118_000),
            Json::Integer(1_774_646_102_118_000_000),
        ];
        for number in numbers {
            assert_eq!(read(number).unwrap().to_string(), "2026-03-27T21:15:02.118Z");
        }
    }

    #[test]
    fn a_date_that_could_be_two_is_refused() {
        for text in ["01/02/2026", "1.2.2026 09:15", "03-04-2026 9:15 AM"] {
            assert_eq!(from_text(text), Err(Unreadable::DayOrMonth), "{text}");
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
