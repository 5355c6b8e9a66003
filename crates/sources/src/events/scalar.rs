//! Readers of single values. Each message is worded to follow a field's name.

use std::borrow::Cow;

use seamwatch_model::event::{EventType, ToolKind, Turn};
use seamwatch_model::limits::{self, COUNT};
use strum::VariantArray;

use super::json::Json;

/// From here on a float no longer holds every whole number.
const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// What is wrong with a value.
#[derive(Debug, PartialEq)]
pub enum Fault {
    Invalid(String),
    TooLarge(String),
}

impl Fault {
    pub fn expected(what: &str, found: &Json<'_>) -> Self {
        Self::Invalid(format!("must be {what}, not {found}"))
    }
}

pub fn at_most(limit: usize, size: usize, unit: &str) -> Result<(), Fault> {
    if size > limit {
        return Err(Fault::TooLarge(format!("has {size} {unit}; the limit is {limit}")));
    }
    Ok(())
}

pub fn string(json: Json<'_>, limit: usize) -> Result<String, Fault> {
    let Json::String(text) = json else { return Err(Fault::expected("a string", &json)) };
    at_most(limit, text.len(), "bytes")?;
    Ok(text.into_owned())
}

pub fn text(json: Json<'_>) -> Result<String, Fault> {
    string(json, limits::TEXT_BYTES)
}

pub fn note(json: Json<'_>) -> Result<String, Fault> {
    string(json, limits::NOTE_BYTES)
}

pub fn term(json: Json<'_>) -> Result<String, Fault> {
    string(json, limits::REFERENCE_BYTES)
}

pub fn name(json: Json<'_>) -> Result<String, Fault> {
    string(json, limits::NAME_BYTES).and_then(identifier)
}

/// A name that may be sent as a number.
pub fn id(json: Json<'_>) -> Result<String, Fault> {
    name(spelled_out(json)?)
}

/// An id that may be as long as a path or a URL.
pub fn reference(json: Json<'_>) -> Result<String, Fault> {
    term(spelled_out(json)?).and_then(identifier)
}

fn identifier(text: String) -> Result<String, Fault> {
    if text.trim_start().is_empty() {
        Err(Fault::Invalid("must not be blank".to_owned()))
    } else if text.contains('\0') {
        // PostgreSQL cannot store one.
        Err(Fault::Invalid("must not hold a NUL character".to_owned()))
    } else {
        Ok(text)
    }
}

fn spelled_out(json: Json<'_>) -> Result<Json<'_>, Fault> {
    let digits = match json {
        Json::Integer(number) => number.to_string(),
        Json::Float(number) if number.abs() < EXACT_FLOATS => number.to_string(),
        Json::Float(_) => {
            let cause = "is a number too large to keep every digit; send it as a string";
            return Err(Fault::Invalid(cause.to_owned()));
        }
        other => return Ok(other),
    };
    Ok(Json::String(Cow::Owned(digits)))
}

/// A finite number of either sign, no larger than any count.
pub fn number(json: &Json<'_>) -> Result<f64, Fault> {
    let number = match json {
        Json::Integer(number) => Some(*number as f64),
        Json::Float(number) => Some(*number),
        Json::String(text) => text.trim().parse().ok().filter(|number: &f64| number.is_finite()),
        _ => None,
    };
    match number {
        Some(number) if number.abs() <= COUNT as f64 => Ok(number),
        Some(_) => Err(Fault::expected(&format!("at most {COUNT} in size"), json)),
        None if matches!(json, Json::String(text) if text.contains(',')) => Err(Fault::expected(
            "a number without commas, which could mark thousands or decimals",
            json,
        )),
        None => Err(Fault::expected("a number", json)),
    }
}

pub fn weight(json: Json<'_>) -> Result<f64, Fault> {
    match number(&json)? {
        weight if weight < 0.0 => Err(Fault::expected("0 or more", &json)),
        weight => Ok(weight),
    }
}

pub fn count(json: Json<'_>) -> Result<u64, Fault> {
    let count = number(&json)?;
    if let Json::String(text) = &json
        && let Some((whole, fraction)) = text.trim().split_once('.')
        && (whole.len() <= 3 && fraction.len() == 3)
    {
        let what = "a number without a point, which could mark thousands or decimals";
        return Err(Fault::expected(what, &json));
    }
    if count < 0.0 || count.fract() != 0.0 {
        return Err(Fault::expected("a whole number, 0 or more", &json));
    }
    Ok(count as u64)
}

pub fn flag(json: Json<'_>) -> Result<bool, Fault> {
    let is_any = |text: &str, words: [&str; 3]| {
        words.iter().any(|word| text.trim().eq_ignore_ascii_case(word))
    };
    match &json {
        Json::Bool(flag) => Ok(*flag),
        Json::Integer(number @ (0 | 1)) => Ok(*number == 1),
        Json::String(text) if is_any(text, ["true", "yes", "1"]) => Ok(true),
        Json::String(text) if is_any(text, ["false", "no", "0"]) => Ok(false),
        _ => Err(Fault::expected("true or false", &json)),
    }
}

/// A provider's message, or a flag in its place.
pub fn failure(json: Json<'_>) -> Result<Option<String>, Fault> {
    match json {
        Json::String(_) => note(json).map(Some),
        _ => Ok(flag(json)?.then(|| Turn::UNEXPLAINED_ERROR.to_owned())),
    }
}

pub fn tool_kind(json: Json<'_>) -> Result<ToolKind, Fault> {
    match &json {
        Json::String(text) if let Ok(kind) = text.trim().parse() => Ok(kind),
        _ => Err(Fault::expected("read, write, run or other", &json)),
    }
}

pub fn event_type(json: Json<'_>) -> Result<EventType, Fault> {
    let letters = |text: &str| {
        let mut letters = text.trim().to_ascii_lowercase();
        letters.retain(|c| !matches!(c, '_' | '-' | ' '));
        letters
    };
    let known = match &json {
        Json::String(text) => text.parse().ok().or_else(|| {
            let wanted = letters(text);
            EventType::VARIANTS.iter().copied().find(|&known| letters(known.into()) == wanted)
        }),
        _ => None,
    };
    known.ok_or_else(|| {
        let names: Vec<&str> = EventType::VARIANTS.iter().map(Into::into).collect();
        Fault::expected(&format!("one of {}", names.join(", ")), &json)
    })
}
