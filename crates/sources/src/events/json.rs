//! A JSON value that borrows from its text and stops at the limits while it is being built.
//!
//! `serde_json::Value` allocates for every key, and takes whatever size it is given.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;

use seamwatch_model::limits::{EVENT_VALUES, NESTING};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::repair::NOT_FINITE;

/// Room for the fields of a usual event, so that their list never has to grow.
const USUAL_FIELDS: usize = 12;
/// How much of a value a message quotes.
const QUOTED_CHARS: usize = 40;

pub type Members<'a> = Vec<(Cow<'a, str>, Json<'a>)>;

#[derive(Debug, Default)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    NotFinite,
    String(Cow<'a, str>),
    Array(Vec<Self>),
    Object(Members<'a>),
}

impl Json<'_> {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn is_blank(&self) -> bool {
        matches!(self, Self::String(text) if text.trim_start().is_empty())
    }
}

/// Describes the value in a message.
impl fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::NotFinite => f.write_str("NaN or Infinity"),
            Self::String(text) => write!(f, "\"{}\"", excerpt(text)),
            Self::Array(_) => f.write_str("an array"),
            Self::Object(_) => f.write_str("an object"),
        }
    }
}

/// The start of a sender's `text`, with control characters escaped, for a message.
pub fn excerpt(text: &str) -> String {
    let end = text.char_indices().nth(QUOTED_CHARS).map_or(text.len(), |(end, _)| end);
    format!("{}{}", text[..end].escape_debug(), if end < text.len() { "…" } else { "" })
}

/// What should be one event.
pub struct Document<'a> {
    pub json: Json<'a>,
    /// How many values it holds, itself included.
    pub values: usize,
}

impl<'de> Deserialize<'de> for Document<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = Cell::new(0);
        let json = Builder { depth: 0, values: &values }.deserialize(deserializer)?;
        Ok(Self { json, values: values.get() })
    }
}

#[derive(Clone, Copy)]
struct Builder<'b> {
    depth: usize,
    values: &'b Cell<usize>,
}

impl Builder<'_> {
    fn inside<E: Error>(self) -> Result<Self, E> {
        if self.depth == NESTING {
            return Err(E::custom(format_args!("is nested more than {NESTING} levels deep")));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Json<'de>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Json<'de>, D::Error> {
        if self.values.replace(self.values.get() + 1) == EVENT_VALUES {
            return Err(Error::custom(format_args!("holds more than {EVENT_VALUES} JSON values")));
        }
        deserializer.deserialize_any(self)
    }
}

/// A `Cow` borrows only as a field.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json<'de>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Json<'de>, E> {
        Ok(Json::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'de>, E> {
        Ok(Json::Integer(number.into()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'de>, E> {
        Ok(Json::Integer(number.into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'de>, E> {
        Ok(Json::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Json<'de>, E> {
        Ok(if text == NOT_FINITE { Json::NotFinite } else { Json::String(text.into()) })
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'de>, E> {
        Ok(Json::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Json<'de>, A::Error> {
        let inside = self.inside()?;
        let mut items = Vec::new();
        while let Some(item) = source.next_element_seed(inside)? {
            items.push(item);
        }
        Ok(Json::Array(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Json<'de>, A::Error> {
        let inside = self.inside()?;
        let mut members = Vec::with_capacity(if self.depth == 0 { USUAL_FIELDS } else { 0 });
        while let Some(Key(key)) = source.next_key()? {
            members.push((key, source.next_value_seed(inside)?));
        }
        Ok(Json::Object(members))
    }
}
