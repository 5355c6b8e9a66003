//! The attributes of a record or a resource, read with the spellings of an event's fields.

use std::collections::BTreeMap;
use std::ops::Bound;

use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::common::v1::any_value::Value as Attribute;
use seamwatch_model::validation::Invalid;
use serde_json::Value;

use crate::events::Scalar;

#[derive(Default)]
pub struct Attributes(BTreeMap<String, Option<Attribute>>);

impl Attributes {
    pub fn of(pairs: Vec<KeyValue>) -> Self {
        let entry = |pair: KeyValue| (pair.key, pair.value.and_then(|any| any.value));
        Self(pairs.into_iter().map(entry).collect())
    }

    /// The first of `names` that has a value.
    fn find(&self, names: &[&str]) -> Option<&Attribute> {
        let mut values = names.iter().filter_map(|&name| self.0.get(name)?.as_ref());
        values.find(|value| !matches!(value, Attribute::StringValue(text) if text.is_empty()))
    }

    pub fn get(&self, names: &[&str]) -> Option<Scalar<'_>> {
        Some(match self.find(names)? {
            Attribute::StringValue(text) => Scalar::Text(text.into()),
            Attribute::BoolValue(flag) => Scalar::Bool(*flag),
            Attribute::IntValue(number) => Scalar::Integer((*number).into()),
            Attribute::DoubleValue(number) if number.is_finite() => Scalar::Float(*number),
            Attribute::ArrayValue(_) => Scalar::Array,
            Attribute::KvlistValue(_) => Scalar::Object,
            _ => return None,
        })
    }

    pub fn text(&self, names: &[&str]) -> Option<&str> {
        match self.find(names)? {
            Attribute::StringValue(text) => Some(text),
            _ => None,
        }
    }

    /// The value for an event's `field`, which a fault names.
    pub fn read<'a, T>(
        &'a self,
        field: &str,
        names: &[&str],
        spelling: fn(&Scalar<'a>) -> Result<T, Invalid>,
    ) -> Result<Option<T>, Invalid> {
        // A blank summary is a failed one. Elsewhere, blank is a way to write "none".
        let value = self.get(names).filter(|value| field == "summary_text" || !value.is_blank());
        value.as_ref().map(spelling).transpose().map_err(|fault| fault.within(field))
    }

    /// Messages and arguments, which the conventions define as JSON. An SDK that has no nested
    /// attributes sends it in a string.
    pub fn structured(&self, name: &str) -> Option<Value> {
        Some(match self.find(&[name])? {
            Attribute::StringValue(text) => embedded(text),
            nested => to_json(Some(nested)),
        })
    }

    /// Those whose names start with `prefix` and are text, by the rest of their names.
    pub fn texts_under<'a>(&'a self, prefix: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let following = self.0.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        let under =
            following.map_while(move |(name, value)| Some((name.strip_prefix(prefix)?, value)));
        under.filter_map(|(name, value)| match value {
            Some(Attribute::StringValue(text)) => Some((name, text.as_str())),
            _ => None,
        })
    }

    /// For a sender that writes a boolean either way.
    pub fn is_false(&self, name: &str) -> bool {
        matches!(self.find(&[name]), Some(Attribute::BoolValue(false)))
            || self.text(&[name]) == Some("false")
    }

    /// A count for an event's `field`, or 0.
    pub fn tokens(&self, field: &str, names: &[&str]) -> Result<u64, Invalid> {
        Ok(self.read(field, names, Scalar::count)?.unwrap_or(0))
    }

    /// All of them, spelled the same whenever they are sent again.
    pub fn canonical(&self) -> String {
        let members = self.0.iter().map(|(name, value)| (name, to_json(value.as_ref())));
        Value::from_iter(members).to_string()
    }
}

/// The JSON in `text`, or the text itself if it is not JSON.
pub fn embedded(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|_| text.into())
}

fn to_json(value: Option<&Attribute>) -> Value {
    match value {
        Some(Attribute::StringValue(text)) => text.as_str().into(),
        Some(Attribute::BoolValue(flag)) => (*flag).into(),
        Some(Attribute::IntValue(number)) => (*number).into(),
        Some(Attribute::DoubleValue(number)) => (*number).into(),
        Some(Attribute::ArrayValue(array)) => {
            array.values.iter().map(|item| to_json(item.value.as_ref())).collect()
        }
        Some(Attribute::KvlistValue(list)) => {
            let value =
                |pair: &KeyValue| to_json(pair.value.as_ref().and_then(|it| it.value.as_ref()));
            list.values.iter().map(|pair| (&pair.key, value(pair))).collect()
        }
        _ => Value::Null,
    }
}
