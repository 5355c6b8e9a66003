//! Values on their way into either database, and rows on their way out.

use std::str::FromStr;
use std::sync::Arc;

use seamwatch_model::time::Timestamp;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Arguments, Database, Encode, FromRow, Type};

use super::{Result, StoreError};

/// A bound value. Nulls keep their type, because PostgreSQL wants one.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Param {
    Integer(Option<i64>),
    Real(Option<f64>),
    Boolean(Option<bool>),
    Text(Option<Arc<str>>),
    Bytes(Option<Vec<u8>>),
}

macro_rules! params_from {
    ($($source:ty => $variant:ident, $convert:expr;)*) => {$(
        impl From<Option<$source>> for Param {
            fn from(value: Option<$source>) -> Self {
                Self::$variant(value.map($convert))
            }
        }

        impl From<$source> for Param {
            fn from(value: $source) -> Self {
                Some(value).into()
            }
        }
    )*};
}

params_from! {
    i64 => Integer, i64::from;
    u64 => Integer, |count| i64::try_from(count).unwrap_or(i64::MAX);
    usize => Integer, |count| i64::try_from(count).unwrap_or(i64::MAX);
    Timestamp => Integer, Timestamp::micros;
    f64 => Real, f64::from;
    bool => Boolean, bool::from;
    String => Text, Arc::from;
    &String => Text, |text| text.as_str().into();
    &str => Text, Arc::from;
    &Arc<str> => Text, Arc::clone;
    Vec<u8> => Bytes, Vec::from;
}

impl Param {
    /// A null of the same type.
    pub fn as_null(&self) -> Self {
        match self {
            Self::Integer(_) => Self::Integer(None),
            Self::Real(_) => Self::Real(None),
            Self::Boolean(_) => Self::Boolean(None),
            Self::Text(_) => Self::Text(None),
            Self::Bytes(_) => Self::Bytes(None),
        }
    }

    pub fn is_null(&self) -> bool {
        *self == self.as_null()
    }

    pub fn add_to<DB: Database>(self, arguments: &mut DB::Arguments) -> sqlx::Result<()>
    where
        Option<i64>: Encode<'static, DB> + Type<DB>,
        Option<f64>: Encode<'static, DB> + Type<DB>,
        Option<bool>: Encode<'static, DB> + Type<DB>,
        Option<Arc<str>>: Encode<'static, DB> + Type<DB>,
        Option<Vec<u8>>: Encode<'static, DB> + Type<DB>,
    {
        match self {
            Self::Integer(value) => arguments.add(value),
            Self::Real(value) => arguments.add(value),
            Self::Boolean(value) => arguments.add(value),
            Self::Text(value) => arguments.add(value),
            Self::Bytes(value) => arguments.add(value),
        }
        .map_err(sqlx::Error::Encode)
    }
}

/// A tuple, or a struct that derives [`FromRow`], that both databases can give.
pub(super) trait Row:
    for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin + 'static
{
}

impl<T> Row for T where
    T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin + 'static
{
}

/// Reads a column that holds the name of an enum's variant.
pub(super) fn variant<T: FromStr>(name: &str) -> Result<T> {
    name.parse().map_err(|_| StoreError::Damaged(format!("{name:?} is not a known value")))
}
