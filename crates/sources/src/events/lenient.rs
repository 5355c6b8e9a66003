//! A serde `Deserializer` that feeds the model's derived types from any documented spelling.

use std::cell::RefCell;
use std::fmt;

use seamwatch_model::event::Turn;
use seamwatch_model::limits::PROBLEMS_LISTED;
use seamwatch_model::text::escaped_start;
use seamwatch_model::validation::Invalid;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Expected, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::scalar::Scalar;
use super::tape::Node;

#[derive(Default)]
pub struct Warnings(pub RefCell<Vec<String>>);

impl Warnings {
    /// Adds `warning`, unless it has been given or the list is full.
    pub fn add(&self, warning: impl fmt::Display) {
        let mut warnings = self.0.borrow_mut();
        if warnings.len() < PROBLEMS_LISTED {
            let warning = warning.to_string();
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    }
}

/// An event, the value of a field, or an item of one. Several structs may be read from one event,
/// and each takes its own fields.
#[derive(Clone, Copy)]
pub struct Lenient<'a> {
    pub node: Node<'a>,
    /// As the schema spells it; empty for the event itself.
    field: &'static str,
    pub warnings: &'a Warnings,
}

impl<'a> Lenient<'a> {
    pub fn event(node: Node<'a>, warnings: &'a Warnings) -> Self {
        Self { node, field: "", warnings }
    }

    pub fn value(self) -> &'a Scalar<'a> {
        &self.node.head().value
    }

    /// Takes the members that are among `fields`, in any letter case.
    pub fn take(self, fields: &[&'static str]) -> impl Iterator<Item = Self> {
        self.node.untaken().filter_map(move |node| {
            let key = node.head().key.as_ref();
            let field = fields.iter().find(|field| field.eq_ignore_ascii_case(key))?;
            node.head().is_taken.set(true);
            Some(Self { node, field, ..self })
        })
    }

    /// Warns of each member that no struct has taken. `owner` names what they were found in.
    pub fn ignore_the_rest(self, owner: impl fmt::Display) {
        for held in self.node.untaken().map(Node::head) {
            let key = fmt::from_fn(|f| f.write_str(&escaped_start(&held.key)));
            self.warnings.add(format_args!("`{key}` is not a field of {owner} and was ignored"));
        }
    }

    /// Whether a number may stand for a string.
    fn is_id(self) -> bool {
        matches!(self.field, "session" | "parent_session" | "id" | "version" | "key" | "ref")
            || matches!(self.field, "record" | "compaction" | "receipt" | "dropped_ids" | "project")
            || self.field == "inherited_from"
    }

    /// Whether a blank string says something. Elsewhere it is a way to write "none".
    fn keeps_blank(self) -> bool {
        matches!(self.field, "summary_text" | "compaction_summary" | "retained_text")
    }
}

impl<'a, 'de> Deserializer<'de> for Lenient<'a> {
    type Error = Invalid;

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let scalar = self.value();
        visitor.visit_bool(scalar.flag().ok_or_else(|| scalar.is_not("true or false"))?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        visitor.visit_u64(self.value().count()?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        visitor.visit_f64(self.value().number()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let scalar = self.value();
        visitor.visit_string(if self.is_id() { scalar.id()? } else { scalar.text()? })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        // A turn's `error` is a message, or a flag in its place.
        let flag = if self.field == "error" { self.value().flag() } else { None };
        match flag {
            Some(true) => visitor.visit_some(Turn::UNEXPLAINED_ERROR.into_deserializer()),
            Some(false) => visitor.visit_none(),
            None if self.value().is_blank() && !self.keeps_blank() => visitor.visit_none(),
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        visitor.visit_enum(self.value().one_of(variants)?.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let Scalar::Array = self.value() else { return Err(self.value().is_not("an array")) };
        visitor.visit_seq(SeqDeserializer::new(self.node.items().map(|node| Self { node, ..self })))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let Scalar::Object = self.value() else { return Err(self.value().is_not("an object")) };
        let entry = |node: Node<'a>| (node.head().key.as_ref(), Self { node, ..self });
        visitor.visit_map(MapDeserializer::new(self.node.untaken().map(entry)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        let Scalar::Object = self.value() else { return Err(self.value().is_not("an object")) };
        let members = self.take(fields).map(|member| (member.field, member));
        let value = visitor.visit_map(MapDeserializer::new(members))?;
        match self.field {
            "" => {}
            "tools" => self.ignore_the_rest("a tool call"),
            field => self.ignore_the_rest(format_args!("`{field}`")),
        }
        Ok(value)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        match self.value() {
            Scalar::Array => self.deserialize_seq(visitor),
            Scalar::Object => self.deserialize_map(visitor),
            other => Err(other.is_not(&visitor as &dyn Expected)),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Invalid> for Lenient<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
