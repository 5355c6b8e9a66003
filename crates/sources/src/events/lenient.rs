//! A serde `Deserializer` that feeds the model's derived types from any documented spelling.

use std::cell::{Cell, RefCell};
use std::fmt;

use seamwatch_model::event::Turn;
use seamwatch_model::limits::{EVENT_VALUES, NESTING, PROBLEMS_LISTED};
use seamwatch_model::text::excerpt;
use seamwatch_model::validation::Invalid;
use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Expected, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::raw::{Members, Raw};

/// What reading has noticed so far.
#[derive(Default)]
pub struct ReadState {
    /// The JSON values in the current event.
    pub values: Cell<usize>,
    pub warnings: RefCell<Vec<String>>,
}

impl ReadState {
    pub fn count(&self, values: usize) -> Result<(), Invalid> {
        self.values.update(|before| before + values);
        if self.values.get() > EVENT_VALUES {
            let cause = format!("holds more than {EVENT_VALUES} JSON values");
            return Err(Invalid::too_large(cause));
        }
        Ok(())
    }

    /// Adds `warning`, unless it has been given or the list is full.
    pub fn warn(&self, warning: impl fmt::Display) {
        let mut warnings = self.warnings.borrow_mut();
        if warnings.len() < PROBLEMS_LISTED {
            let warning = warning.to_string();
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
    }
}

/// An object, from which each struct that is asked for takes its own fields.
#[derive(Clone, Copy)]
pub struct Object<'a, 't> {
    pub members: &'t Members<'a>,
    pub state: &'t ReadState,
}

impl Object<'_, '_> {
    /// Warns of each field that no struct has taken. `owner` names what they were found in.
    pub fn ignore_the_rest(self, owner: impl fmt::Display) -> Result<(), Invalid> {
        let unknown = self.members.0.iter().filter(|member| !member.is_known.get());
        for member in unknown.filter(|member| !member.value.is_null()) {
            let extent = member.value.measure();
            if extent.levels >= NESTING {
                let cause = format!("is nested more than {NESTING} levels deep");
                return Err(Invalid::too_large(cause));
            }
            self.state.count(extent.values)?;
            let key = fmt::from_fn(|f| f.write_str(&excerpt(&member.key)));
            self.state.warn(format_args!("`{key}` is not a field of {owner} and was ignored"));
        }
        Ok(())
    }
}

impl<'de> Deserializer<'de> for Object<'_, '_> {
    type Error = Invalid;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        let present = fields.iter().filter_map(|&field| {
            let raw = self.members.field(field)?;
            Some((field, Lenient { raw, field, state: self.state }))
        });
        visitor.visit_map(MapDeserializer::new(present))
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        Err(Invalid::new(format_args!("must be {}, not an object", &visitor as &dyn Expected)))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

/// The value of a field, or an item of one.
#[derive(Clone, Copy)]
struct Lenient<'a, 't> {
    raw: Raw<'a>,
    field: &'static str,
    state: &'t ReadState,
}

impl<'a> Lenient<'a, '_> {
    /// Whether a number may stand for a string.
    fn is_id(self) -> bool {
        matches!(self.field, "session" | "parent_session" | "id" | "version" | "key" | "ref")
            || matches!(self.field, "record" | "compaction" | "receipt" | "dropped_ids")
    }

    /// Whether a blank string says something. Elsewhere it is a way to write "none".
    fn keeps_blank(self) -> bool {
        matches!(self.field, "summary_text" | "compaction_summary" | "retained_text")
    }

    fn members(self, bracket: char, expected: &str) -> Result<Members<'a>, Invalid> {
        if !self.raw.json().starts_with(bracket) {
            return Err(self.raw.scalar().is_not(expected));
        }
        // The syntax has been checked, so only their number can be at fault.
        let members = serde_json::from_str::<Members<'a>>(self.raw.json()).ok();
        self.state.count(members.as_ref().map_or(EVENT_VALUES + 1, |members| members.0.len()))?;
        Ok(members.unwrap_or(Members(Vec::new())))
    }
}

impl<'de> Deserializer<'de> for Lenient<'_, '_> {
    type Error = Invalid;

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let scalar = self.raw.scalar();
        visitor.visit_bool(scalar.flag().ok_or_else(|| scalar.is_not("true or false"))?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        visitor.visit_u64(self.raw.scalar().count()?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        visitor.visit_f64(self.raw.scalar().number()?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let scalar = self.raw.scalar();
        visitor.visit_string(if self.is_id() { scalar.id()? } else { scalar.text()? })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        // A turn's `error` is a message, or a flag in its place.
        let flag = if self.field == "error" { self.raw.scalar().flag() } else { None };
        match flag {
            Some(true) => visitor.visit_some(Turn::UNEXPLAINED_ERROR.into_deserializer()),
            Some(false) => visitor.visit_none(),
            None if self.raw.is_blank() && !self.keeps_blank() => visitor.visit_none(),
            None => visitor.visit_some(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        visitor.visit_enum(self.raw.scalar().one_of(variants)?.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let items = self.members('[', "an array")?.0.into_iter();
        visitor.visit_seq(SeqDeserializer::new(items.map(|item| Self { raw: item.value, ..self })))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let members = self.members('{', "an object of names and numbers")?.0.into_iter();
        let present = members.filter(|member| !member.value.is_null());
        let entries = present.map(|member| (member.key, Self { raw: member.value, ..self }));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        let object = Object { members: &self.members('{', "an object")?, state: self.state };
        let value = object.deserialize_struct(name, fields, visitor)?;
        match self.field {
            "tools" => object.ignore_the_rest("a tool call")?,
            field => object.ignore_the_rest(format_args!("`{field}`"))?,
        }
        Ok(value)
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        match self.raw.json().as_bytes() {
            [b'[', ..] => self.deserialize_seq(visitor),
            [b'{', ..] => self.deserialize_map(visitor),
            _ => Err(self.raw.scalar().is_not(&visitor as &dyn Expected)),
        }
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 f32 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Invalid> for Lenient<'_, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
