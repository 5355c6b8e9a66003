//! The values of one event in a flat list, held to the limits while it is read.
//!
//! What a field must be depends on its event's `type`, which may come last, so something has to
//! hold the values. This scans the text once, borrows from it, and allocates nothing for an object.

use std::borrow::Cow;
use std::cell::Cell;
use std::{fmt, iter};

use seamwatch_model::limits::{EVENT_VALUES, NESTING};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::dialect::NOT_FINITE;
use super::scalar::Scalar;

/// Each object or array is followed by what it holds.
#[derive(Default)]
pub struct Tape<'a>(Vec<TapeValue<'a>>);

pub struct TapeValue<'a> {
    /// Empty outside an object.
    pub key: Cow<'a, str>,
    pub value: Scalar<'a>,
    /// Whether a struct has read it as one of its fields.
    pub is_taken: Cell<bool>,
    /// How many values it spans, itself included.
    span: u32,
}

/// A value and all that it holds.
#[derive(Clone, Copy)]
pub struct Node<'a>(&'a [TapeValue<'a>]);

impl Tape<'_> {
    pub fn root(&self) -> Node<'_> {
        Node(&self.0)
    }

    pub fn values(&self) -> usize {
        self.0.len()
    }
}

impl<'a> Node<'a> {
    pub fn head(self) -> &'a TapeValue<'a> {
        &self.0[0]
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.0[1..];
        iter::from_fn(move || rest.split_off(..rest.first()?.span as usize).map(Self))
    }

    /// The members that are left to read. `null` is the same as absent.
    pub fn untaken(self) -> impl Iterator<Item = Self> {
        let is_left =
            |held: &TapeValue<'_>| !held.is_taken.get() && !matches!(held.value, Scalar::Null);
        self.items().filter(move |member| is_left(member.head()))
    }

    /// Lets everything be read again.
    pub fn rewind(self) {
        self.0.iter().for_each(|held| held.is_taken.set(false));
    }
}

/// Reads a value in place of the one that it holds, so that one list serves a whole body.
impl<'a> DeserializeSeed<'a> for &mut Tape<'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        self.0.clear();
        Appender { values: &mut self.0, key: "".into(), depth: 0 }.deserialize(deserializer)
    }
}

/// Adds one value to a tape.
struct Appender<'a, 't> {
    values: &'t mut Vec<TapeValue<'a>>,
    key: Cow<'a, str>,
    depth: usize,
}

impl<'a, 't> Appender<'a, 't> {
    #[inline]
    fn push<E: Error>(self, value: Scalar<'a>) -> Result<(), E> {
        self.open(value).map(drop)
    }

    #[inline]
    fn open<E: Error>(self, value: Scalar<'a>) -> Result<&'t mut Vec<TapeValue<'a>>, E> {
        if self.values.len() == EVENT_VALUES {
            return Err(E::custom(format_args!("holds more than {EVENT_VALUES} JSON values")));
        }
        if self.depth == NESTING && matches!(value, Scalar::Array | Scalar::Object) {
            return Err(E::custom(format_args!("is nested more than {NESTING} levels deep")));
        }
        self.values.push(TapeValue { key: self.key, value, is_taken: Cell::new(false), span: 1 });
        Ok(self.values)
    }
}

impl<'a> DeserializeSeed<'a> for Appender<'a, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// A `Cow` borrows only as a field.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Visitor<'a> for Appender<'a, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.push(Scalar::Null)
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<(), E> {
        self.push(Scalar::Bool(flag))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.push(Scalar::Integer(number.into()))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.push(Scalar::Integer(number.into()))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.push(Scalar::Float(number))
    }

    fn visit_borrowed_str<E: Error>(self, text: &'a str) -> Result<(), E> {
        self.push(if text == NOT_FINITE { Scalar::NotFinite } else { Scalar::Text(text.into()) })
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        self.push(Scalar::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<(), A::Error> {
        let start = self.values.len();
        let depth = self.depth + 1;
        let values = self.open(Scalar::Array)?;
        while items.next_element_seed(Appender { values, key: "".into(), depth })?.is_some() {}
        values[start].span = (values.len() - start) as u32;
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<(), A::Error> {
        let start = self.values.len();
        let depth = self.depth + 1;
        let values = self.open(Scalar::Object)?;
        while let Some(Key(key)) = members.next_key()? {
            members.next_value_seed(Appender { values, key, depth })?;
        }
        values[start].span = (values.len() - start) as u32;
        Ok(())
    }
}
