//! JSON that `serde_json` has checked but not yet decoded. What a field must be depends on its
//! event's `type`, which may come last.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use seamwatch_model::limits::EVENT_VALUES;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::scalar::Scalar;

/// Room for the fields of a usual object, so that their list never has to grow.
const USUAL_FIELDS: usize = 12;
/// Stands for `NaN` or `Infinity`. It starts with a noncharacter, which Unicode keeps for such use.
const NOT_FINITE: &str = "\"\u{fdd0}NaN\"";

/// The text of one value.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(transparent)]
pub struct Raw<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Raw<'a> {
    pub fn json(self) -> &'a str {
        self.0.get()
    }

    pub fn is_null(self) -> bool {
        self.json() == "null"
    }

    pub fn is_blank(self) -> bool {
        // Most strings show at once that they are not, and are spared decoding.
        let starts_filled = matches!(self.json().as_bytes(), [b'"', b'#'..=b'[' | b']'..=b'~', ..]);
        !starts_filled && matches!(self.scalar(), Scalar::Text(text) if text.trim().is_empty())
    }

    pub fn scalar(self) -> Scalar<'a> {
        let json = self.json();
        match json.as_bytes() {
            _ if json == NOT_FINITE => Scalar::Other("NaN or Infinity"),
            [b'"', ..] => Scalar::Text(self.string()),
            [b'[', ..] => Scalar::Other("an array"),
            [b'{', ..] => Scalar::Other("an object"),
            b"true" => Scalar::Bool(true),
            b"false" => Scalar::Bool(false),
            _ if let Ok(number) = json.parse::<u64>() => Scalar::Integer(number.into()),
            _ if let Ok(number) = json.parse() => Scalar::Integer(number),
            _ => json.parse().map_or(Scalar::Other("null"), Scalar::Float),
        }
    }

    fn string(self) -> Cow<'a, str> {
        let json = self.json();
        if memchr::memchr(b'\\', json.as_bytes()).is_none() {
            return json[1..json.len() - 1].into();
        }
        self.0.deserialize_bytes(LossyString).unwrap_or_default().into()
    }

    /// How many values it holds and how deep they go, for one that is never decoded.
    pub fn measure(self) -> Extent {
        let mut extent = Extent { values: 0, levels: 0 };
        let mut depth = 0;
        let mut in_string = false;
        let mut bytes = self.json().bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                _ if in_string => {}
                b',' => extent.values += 1,
                b'[' | b'{' => {
                    depth += 1;
                    extent.values += 1;
                    extent.levels = extent.levels.max(depth);
                }
                b']' | b'}' => depth -= 1,
                _ => {}
            }
        }
        extent
    }
}

pub struct Extent {
    pub values: usize,
    pub levels: usize,
}

/// Asked for bytes, `serde_json` lets half a surrogate pair through as three that are not UTF-8.
struct LossyString;

impl Visitor<'_> for LossyString {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        if let Ok(text) = str::from_utf8(bytes) {
            return Ok(text.to_owned());
        }
        let pieces = bytes.utf8_chunks().flat_map(|chunk| {
            let starts_half = chunk.invalid().starts_with(&[0xED]);
            [chunk.valid(), if starts_half { "\u{fffd}" } else { "" }]
        });
        Ok(pieces.collect())
    }
}

pub struct Member<'a> {
    /// Empty for an item of an array.
    pub key: Cow<'a, str>,
    pub value: Raw<'a>,
    /// Whether it has been found to be a field of something.
    pub is_known: Cell<bool>,
}

/// What an object or an array holds, one level down. Too many are an error of the data category.
pub struct Members<'a>(pub Vec<Member<'a>>);

impl<'a> Members<'a> {
    /// The value of a field, in any letter case. Of repeated ones the last counts; `null` is absent.
    pub fn field(&self, name: &str) -> Option<Raw<'a>> {
        let named = self.0.iter().filter(|member| member.key.eq_ignore_ascii_case(name));
        let last = named.inspect(|member| member.is_known.set(true)).last()?;
        Some(last.value).filter(|value| !value.is_null())
    }

    fn push<E: Error>(&mut self, key: Cow<'a, str>, value: Raw<'a>) -> Result<(), E> {
        if self.0.len() == EVENT_VALUES {
            return Err(E::custom(format_args!("holds more than {EVENT_VALUES} JSON values")));
        }
        self.0.push(Member { key, value, is_known: Cell::new(false) });
        Ok(())
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::with_capacity(USUAL_FIELDS)))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<Raw<'a>, _>()? {
            self.push(key.string(), value)?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(value) = items.next_element()? {
            self.push("".into(), value)?;
        }
        Ok(self)
    }
}

/// Puts a string in place of each `NaN` and `Infinity`, which Python writes and JSON lacks.
pub fn quote_non_finite(text: &str) -> Cow<'_, str> {
    static AS_VALUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)(?:NaN|Infinity)\s*[,\]}]").expect("a literal pattern"));
    // Strings are matched whole, so that a `NaN` inside one is left alone.
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"?|-?(?:NaN|Infinity)"#).expect("a literal pattern")
    });
    if !AS_VALUE.is_match(text) {
        return text.into();
    }
    TOKEN.replace_all(text, |token: &Captures<'_>| {
        if token[0].starts_with('"') { token[0].to_owned() } else { NOT_FINITE.to_owned() }
    })
}
