//! Reads the value that starts at a token: a date, a time, a version or an amount with its unit.

use super::calendar::{clock, date, ordinal};
use super::lexicon::{self, Grammar};
use super::numbers::{is_and_a_half, number, text_at};
use super::tokens::{Kind, Token, parts};
use super::units::{self, Dimension, Unit};
use super::value::{Quantity, Value};

/// A value, how many tokens it takes, and those of them that name what it counts.
pub struct Reading {
    pub value: Value,
    pub length: usize,
    pub counted: std::ops::Range<usize>,
}

/// The value at `at`. What comes before it can supply a unit, as in `timeout_ms = 500`.
pub fn value_at(all: &[Token], at: usize) -> Option<Reading> {
    let tokens = &all[at..];
    let plain = |value, length| Reading { value, length, counted: 0..0 };
    if let Some((date, length)) = date(tokens) {
        return Some(plain(Value::Date(date), length));
    }
    if let Some((minutes, length)) = clock(tokens) {
        return Some(plain(Value::Clock(minutes), length));
    }
    if let Some(unit) = units::frequency(text_at(tokens, 0)) {
        return Some(plain(Value::Quantity(Quantity::new(1.0, Some(unit))), 1));
    }
    if text_at(tokens, 1) == "of"
        && let Some((day, length)) = ordinal(tokens)
    {
        return Some(plain(Value::Quantity(Quantity::new(day.into(), None)), length));
    }
    let Some((mut quantity, length)) = amount(tokens) else {
        return label(tokens.first()?).map(|label| plain(label, 1));
    };
    if quantity.unit.is_none() {
        if length == 1 && is_tenth_release(text_at(tokens, 0)) {
            return label(&tokens[0]).map(|label| plain(label, 1));
        }
        quantity.unit = unit_of_range(&tokens[length..]).or_else(|| unit_in_name(&all[..at]));
    }
    let (per, counted, rate_length) = rate(&tokens[length..])
        .map_or((None, 0, 0), |(per, counted, length)| (Some(per), counted, length));
    quantity.per = per;
    Some(Reading {
        value: Value::Quantity(quantity),
        length: length + rate_length,
        counted: length..length + counted,
    })
}

/// 3.10 is a later version than 3.9, and not the same as 3.1.
fn is_tenth_release(digits: &str) -> bool {
    digits.split_once('.').is_some_and(|(major, minor)| {
        major != "0" && matches!(minor.as_bytes(), [b'1'..=b'9', b'0'])
    })
}

fn label(token: &Token) -> Option<Value> {
    if token.kind != Kind::Digits {
        return None;
    }
    let digits = token.text.trim_start_matches('v');
    let label = if digits.contains('.') {
        digits.trim_end_matches(".0").to_owned()
    } else {
        digits.replace('-', "")
    };
    Some(Value::Label(label))
}

fn amount(tokens: &[Token]) -> Option<(Quantity, usize)> {
    let first = tokens.first()?;
    let is_money = |unit: &Unit| matches!(unit.dimension, Dimension::Money(_));
    let currency =
        units::unit(&first.text).filter(is_money).filter(|_| first.text.chars().count() <= 3);
    let start = usize::from(currency.is_some());
    let (mut number, length) = number(&tokens[start..])?;
    let mut end = start + length;
    if currency.is_some() && text_at(tokens, end) == "m" {
        (number, end) = (number * 1e6, end + 1);
    }
    let Some((unit, length)) =
        unit_at(&tokens[end..]).filter(|(unit, _)| currency.is_none() || is_money(unit))
    else {
        let has_suffix = ["st", "nd", "rd", "th", "x"].contains(&text_at(tokens, end));
        return Some((Quantity::new(number, currency), end + usize::from(has_suffix)));
    };
    end += length;
    if is_and_a_half(&tokens[end..]) {
        (number, end) = (number + 0.5, end + 3);
    } else if unit.dimension == Dimension::Time
        && let Some((smaller, length)) = smaller_part(&tokens[end..], unit)
    {
        (number, end) = (number + smaller / unit.factor, end + length);
    }
    Some((Quantity::new(number, Some(unit)), end))
}

/// The seconds in the "30 minutes" of "1 hour and 30 minutes".
fn smaller_part(tokens: &[Token], larger: Unit) -> Option<(f64, usize)> {
    let start = usize::from(text_at(tokens, 0) == "and");
    let (number, length) = number(&tokens[start..])?;
    let factor = units::period(text_at(tokens, start + length))?;
    let is_part = number * factor < larger.factor && factor * units::MINUTE >= larger.factor;
    is_part.then_some((number * factor, start + length + 1))
}

fn unit_at(tokens: &[Token]) -> Option<(Unit, usize)> {
    let (word, next) = (text_at(tokens, 0), text_at(tokens, 1));
    match (word, next) {
        ("per", "cent") | ("por", "ciento") | ("pour", "cent") => Some((units::unit("%")?, 2)),
        ("basis", "points") => Some((units::unit("bp")?, 2)),
        (
            "°" | "degrees" | "us" | "full" | "whole" | "calendar" | "business" | "working" | "个",
            _,
        ) => Some((units::unit(next)?, 2)),
        _ => Some((units::unit(word)?, 1)),
    }
}

/// In "from 7 to 30 days" the first number has the unit of the second.
fn unit_of_range(tokens: &[Token]) -> Option<Unit> {
    ["to", "and", "or", "-", "–", "→", "->"].contains(&text_at(tokens, 0)).then_some(())?;
    amount(&tokens[1..])?.0.unit
}

fn unit_in_name(before: &[Token]) -> Option<Unit> {
    let is_link = |token: &&Token| lexicon::grammar(&token.text).is_some();
    let name = before.iter().rev().take(4).find(|token| !is_link(token))?;
    (name.kind == Kind::Name && !name.text.contains(['.', '/'])).then_some(())?;
    units::unit(parts(&name.text).last().filter(|part| part.len() > 1 && *part != "min")?)
}

/// "Requests per minute": the period in seconds, the words before "per", and the whole length.
fn rate(tokens: &[Token]) -> Option<(f64, usize, usize)> {
    match text_at(tokens, 0) {
        "rps" | "qps" => return Some((1.0, 0, 1)),
        "rpm" => return Some((units::MINUTE, 0, 1)),
        _ => {}
    }
    for (counted, token) in tokens.iter().enumerate().take(4) {
        let grammar = lexicon::grammar(&token.text);
        if grammar == Some(Grammar::Per)
            || ["a", "an", "each", "every", "pro"].contains(&&*token.text)
        {
            // "100 requests per user per minute" has its period further on.
            if let Some(period) = units::period(text_at(tokens, counted + 1)) {
                return Some((period, counted, counted + 2));
            }
        } else if let Some(unit) = units::frequency(&token.text).filter(|_| counted == 0) {
            return Some((unit.factor, 0, 1));
        } else if grammar.is_some() || token.kind != Kind::Word {
            break;
        }
    }
    None
}
