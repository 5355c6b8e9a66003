//! Reads dates and times of day.

use itertools::Itertools;

use super::numbers::{number, text_at};
use super::tokens::{Kind, Token};
use super::value::Date;

const MONTHS: [&str; 12] = [
    "january jan januar enero janvier janeiro января",
    "february feb februar febrero février fevereiro февраля",
    "march mar märz marzo mars março марта",
    "april apr abril avril апреля",
    "may mai mayo maio мая",
    "june jun juni junio juin junho июня",
    "july jul juli julio juillet julho июля",
    "august aug agosto août августа",
    "september sep sept septiembre septembre setembro сентября",
    "october oct oktober octubre octobre outubro октября",
    "november nov noviembre novembre novembro ноября",
    "december dec dezember diciembre décembre dezembro декабря",
];

#[rustfmt::skip]
const ORDINALS: [&str; 20] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
];

/// The date that opens `tokens`, and how many of them it takes.
pub fn date(tokens: &[Token]) -> Option<(Date, usize)> {
    // Every form has digits in its first two tokens, or an ordinal.
    if !tokens.iter().take(3).any(|token| token.kind == Kind::Digits) && text_at(tokens, 1) != "of"
    {
        return None;
    }
    let (date, length) = in_digits(text_at(tokens, 0))
        .or_else(|| east_asian(tokens))
        .or_else(|| in_words(tokens))?;
    let is_real =
        (1..=12).contains(&date.month) && date.day.is_none_or(|day| (1..=31).contains(&day));
    is_real.then_some((date, length))
}

fn in_digits(text: &str) -> Option<(Date, usize)> {
    let (a, b, c) = text.split(['-', '/', '.']).collect_tuple()?;
    let (first, second, third) = (a.parse().ok()?, b.parse().ok()?, c.parse().ok()?);
    let (year, month, day) = match (a.len(), c.len()) {
        (4, 1..=2) => (first, second, third),
        (1..=2, 4) if text.contains('/') && first <= 12 => (third, first, second),
        (1..=2, 4) => (third, second, first),
        _ => return None,
    };
    let ambiguous = c.len() == 4 && text.contains('/');
    Some((Date { year: Some(year), month, day: Some(day), ambiguous }, 1))
}

fn east_asian(tokens: &[Token]) -> Option<(Date, usize)> {
    let mut at = 0;
    let mut field = |marks: &[&str]| {
        let number = text_at(tokens, at)
            .parse()
            .ok()
            .filter(|_| marks.contains(&text_at(tokens, at + 1)))?;
        at += 2;
        Some(number)
    };
    let (year, month, day) =
        (field(&["年", "년"]), field(&["月", "월"])?, field(&["日", "号", "일"]));
    Some((Date { year, month, day, ambiguous: false }, at))
}

/// "15 March", "the 15th of March 2026", "March 15, 2026" or "March 2026".
fn in_words(tokens: &[Token]) -> Option<(Date, usize)> {
    let skip = |at: usize, words: &[&str]| at + usize::from(words.contains(&text_at(tokens, at)));
    let (day, month, end) = match ordinal(tokens) {
        Some((day, length)) => {
            let at = skip(length, &["of", "de", "."]);
            (Some(day), month(text_at(tokens, at))?, at + 1)
        }
        None => {
            let month = month(text_at(tokens, 0))?;
            let at = skip(1, &[".", "the"]);
            match ordinal(tokens.get(at..)?) {
                Some((day, length)) => (Some(day), month, at + length),
                None => (None, month, at),
            }
        }
    };
    let at = skip(end, &[",", "de"]);
    let year = text_at(tokens, at).parse().ok().filter(|year| (1900..2200).contains(year));
    day.or(year)?;
    Some((Date { year, month, day, ambiguous: false }, if year.is_some() { at + 1 } else { end }))
}

fn month(word: &str) -> Option<u32> {
    let mut months = (1..).zip(MONTHS);
    months.find(|(_, names)| names.split(' ').any(|name| name == word)).map(|(month, _)| month)
}

/// A day of the month: "15", "15th" or "fifteenth".
pub fn ordinal(tokens: &[Token]) -> Option<(u32, usize)> {
    let word = text_at(tokens, 0);
    let spelled = || (1..).zip(ORDINALS).find(|(_, name)| *name == word).map(|(day, _)| day);
    let day = word.parse().ok().filter(|day| *day <= 31).or_else(spelled)?;
    let has_suffix = ["st", "nd", "rd", "th", "er"].contains(&text_at(tokens, 1));
    Some((day, 1 + usize::from(has_suffix)))
}

/// The time of day that opens `tokens`, in minutes after midnight.
pub fn clock(tokens: &[Token]) -> Option<(u32, usize)> {
    let first = text_at(tokens, 0);
    match first {
        "noon" | "midday" => return Some((720, 1)),
        "midnight" => return Some((0, 1)),
        _ => {}
    }
    let next = text_at(tokens, 1);
    let suffix = next.strip_suffix(".m").or_else(|| next.strip_suffix(".M")).unwrap_or(next);
    let is_marked =
        ["am", "pm", "uhr", "点", "時", "시"].contains(&suffix) || suffix.len() < next.len();
    let (hour, minute): (u32, u32) = match first.split_once(':') {
        Some((hour, rest)) => (hour.parse().ok()?, rest.get(..2)?.parse().ok()?),
        None if is_marked => {
            (number(&tokens[..1]).filter(|(hour, _)| hour.fract() == 0.0)?.0 as u32, 0)
        }
        None => return None,
    };
    let hour = match suffix {
        _ if hour > 24 || minute > 59 => return None,
        "am" | "a" | "A" if is_marked => hour % 12,
        "pm" | "p" | "P" if is_marked => hour % 12 + 12,
        _ => hour % 24,
    };
    Some((hour * 60 + minute, 1 + usize::from(is_marked)))
}
