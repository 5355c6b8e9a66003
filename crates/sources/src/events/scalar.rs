//! The spellings of a single value, whether JSON or OTLP carried it.

use std::borrow::Cow;
use std::fmt;

use seamwatch_model::event::Turn;
use seamwatch_model::text::escaped_start;
use seamwatch_model::validation::Invalid;

/// From here on a float no longer holds every whole number.
const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// A value, without what it holds if it is an array or an object.
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    NotFinite,
    Array,
    Object,
}

impl fmt::Display for Scalar<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Text(text) => write!(f, "\"{}\"", escaped_start(text)),
            Self::Null => f.write_str("null"),
            Self::NotFinite => f.write_str("NaN or Infinity"),
            Self::Array => f.write_str("an array"),
            Self::Object => f.write_str("an object"),
        }
    }
}

impl Scalar<'_> {
    /// Refuses the value for not being what was `expected`.
    pub fn is_not(&self, expected: impl fmt::Display) -> Invalid {
        Invalid::new(format_args!("must be {expected}, not {self}"))
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Text(text) if text.trim_start().is_empty())
    }

    pub fn text(&self) -> Result<String, Invalid> {
        match self {
            Self::Text(text) => Ok(text.as_ref().to_owned()),
            other => Err(other.is_not("a string")),
        }
    }

    /// A string, or a number that stands for its digits.
    pub fn id(&self) -> Result<String, Invalid> {
        match self {
            Self::Integer(number) => Ok(number.to_string()),
            Self::Float(number) if number.abs() < EXACT_FLOATS => Ok(number.to_string()),
            Self::Float(_) => {
                Err(Invalid::new("is a number too large to keep every digit; send it as a string"))
            }
            other => other.text(),
        }
    }

    pub fn number(&self) -> Result<f64, Invalid> {
        let number = match self {
            Self::Integer(number) => Some(*number as f64),
            Self::Float(number) => Some(*number),
            Self::Text(text) if text.contains(',') => {
                let what = "a number without commas, which could mark thousands or decimals";
                return Err(self.is_not(what));
            }
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        number.filter(|number| number.is_finite()).ok_or_else(|| self.is_not("a number"))
    }

    pub fn count(&self) -> Result<u64, Invalid> {
        if let Self::Integer(number) = self
            && let Ok(count) = u64::try_from(*number)
        {
            return Ok(count);
        }
        let count = self.number()?;
        if let Self::Text(text) = self
            && let Some((whole, fraction)) = text.trim().split_once('.')
            && (whole.len() <= 3 && fraction.len() == 3)
        {
            let what = "a number without a point, which could mark thousands or decimals";
            return Err(self.is_not(what));
        }
        if count < 0.0 || count.fract() != 0.0 {
            return Err(self.is_not("a whole number, 0 or more"));
        }
        Ok(count as u64)
    }

    pub fn flag(&self) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            Self::Integer(number @ (0 | 1)) => Some(*number == 1),
            Self::Text(text) => flag_in(text),
            _ => None,
        }
    }

    /// The one of `names` that the value spells, in any letter case and with any word separator.
    pub fn one_of(&self, names: &[&'static str]) -> Result<&'static str, Invalid> {
        let found = match self {
            Self::Text(text) if let Some(name) = names.iter().find(|&name| name == text) => {
                Some(name)
            }
            Self::Text(text) => names.iter().find(|name| letters(name).eq(letters(text))),
            _ => None,
        };
        found.copied().ok_or_else(|| self.is_not(format_args!("one of {}", names.join(", "))))
    }
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    let letters = name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' '));
    letters.map(|letter| letter.to_ascii_lowercase())
}

fn flag_in(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// The `error` of a failed response. A server would read a message such as "0" as a flag.
pub fn error_of_failure(message: Option<&str>) -> &str {
    let is_message = |text: &&str| !text.is_empty() && flag_in(text).is_none();
    message.map(str::trim).filter(is_message).unwrap_or(Turn::UNEXPLAINED_ERROR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_keeps_only_a_message_that_cannot_be_taken_for_a_flag() {
        let errors = [Some(" Overloaded "), Some("0"), Some(""), None].map(error_of_failure);
        assert_eq!(errors, ["Overloaded", "failed", "failed", "failed"]);
    }
}
