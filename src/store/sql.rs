//! Runs one statement on either database. The queries need not know that there are two.

use std::fmt::Write as _;
use std::iter;
use std::str::FromStr;
use std::sync::Arc;

use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{
    Arguments, AssertSqlSafe, Encode, FromRow, PgPool, Postgres, Sqlite, SqlitePool, Transaction,
    Type,
};

use super::{Result, StoreError};
use crate::model::time::Timestamp;

/// A handle to the database. Clones share its connections.
#[derive(Debug, Clone)]
pub struct Store(pub(super) Pools);

#[derive(Debug, Clone)]
pub(super) enum Pools {
    /// SQLite takes one writer at a time. Queueing for its one connection is fair, which waiting
    /// on the file's lock is not.
    Sqlite {
        readers: SqlitePool,
        writer: SqlitePool,
    },
    Postgres(PgPool),
}

/// A write transaction. Dropping it rolls it back.
pub enum Tx {
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

impl Store {
    /// Begins a transaction that is on disk once it has committed.
    pub async fn begin(&self) -> Result<Tx> {
        self.begin_with("PRAGMA synchronous = FULL; BEGIN IMMEDIATE", "BEGIN").await
    }

    /// For work that can be done again: a power cut may undo its commit, though only whole, and
    /// only until a later transaction from [`Self::begin`] has committed.
    pub async fn begin_unsynced(&self) -> Result<Tx> {
        let postgres = "BEGIN; SET LOCAL synchronous_commit = off";
        self.begin_with("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", postgres).await
    }

    async fn begin_with(&self, sqlite: &'static str, postgres: &'static str) -> Result<Tx> {
        Ok(match &self.0 {
            Pools::Sqlite { writer, .. } => Tx::Sqlite(writer.begin_with(sqlite).await?),
            Pools::Postgres(pool) => Tx::Postgres(pool.begin_with(postgres).await?),
        })
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(tx) => Ok(tx.commit().await?),
            Self::Postgres(tx) => Ok(tx.commit().await?),
        }
    }

    /// Ends a `SELECT` whose rows nobody else may change until the commit. A SQLite transaction
    /// already has the whole file to itself.
    pub(super) fn for_update(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "",
            Self::Postgres(_) => " FOR NO KEY UPDATE",
        }
    }

    /// As [`Self::for_update`], but passes over rows that another replica holds.
    pub(super) fn skip_locked(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "",
            Self::Postgres(_) => " FOR NO KEY UPDATE SKIP LOCKED",
        }
    }
}

/// Where a statement runs: `&Store` to read, `&mut Tx` to write or to read what it wrote.
pub(super) enum On<'a> {
    Store(&'a Store),
    Tx(&'a mut Tx),
}

impl<'a> From<&'a Store> for On<'a> {
    fn from(store: &'a Store) -> Self {
        Self::Store(store)
    }
}

impl<'a> From<&'a mut Tx> for On<'a> {
    fn from(tx: &'a mut Tx) -> Self {
        Self::Tx(tx)
    }
}

/// A tuple or a `FromRow` struct that both databases can give.
pub(super) trait Row:
    for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin
{
}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> + Send + Unpin> Row for T {}

/// A bound value. Nulls keep their type, because PostgreSQL wants one.
#[derive(Debug, Clone)]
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

/// A statement with a `?` for each bound value. Its text is made of literals and quoted names
/// alone, so no value can become SQL.
#[derive(Debug, Default)]
pub(super) struct Sql {
    text: String,
    params: Vec<Param>,
}

pub(super) fn sql(text: &'static str) -> Sql {
    Sql::default().push(text)
}

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Reads a column that holds the name of an enum's variant.
pub(super) fn variant<T: FromStr>(name: &str) -> Result<T> {
    name.parse().map_err(|_| StoreError::Damaged(format!("{name:?} is not a known value")))
}

/// Expands `$body` once for each kind of connection.
macro_rules! on_either {
    ($on:expr, $sql:expr, |$connection:ident, $text:ident, $arguments:ident| $body:expr) => {
        match $on {
            On::Store(Store(Pools::Sqlite { readers: $connection, .. })) => {
                let ($text, $arguments) = $sql.for_sqlite()?;
                $body
            }
            On::Store(Store(Pools::Postgres($connection))) => {
                let ($text, $arguments) = $sql.for_postgres()?;
                $body
            }
            On::Tx(Tx::Sqlite(tx)) => {
                let ($connection, ($text, $arguments)) = (&mut **tx, $sql.for_sqlite()?);
                $body
            }
            On::Tx(Tx::Postgres(tx)) => {
                let ($connection, ($text, $arguments)) = (&mut **tx, $sql.for_postgres()?);
                $body
            }
        }
    };
}

impl Sql {
    pub fn push(mut self, text: &'static str) -> Self {
        self.text.push_str(text);
        self
    }

    /// Adds the name of a table or a column.
    pub fn name(mut self, name: &str) -> Self {
        self.text.push_str(&quoted(name));
        self
    }

    pub fn bind(mut self, value: impl Into<Param>) -> Self {
        self.params.push(value.into());
        self
    }

    /// Adds `text`, which has one `?`, only if there is a value for it.
    pub fn filter(self, text: &'static str, value: Option<impl Into<Param>>) -> Self {
        match value {
            Some(value) => self.push(text).bind(value),
            None => self,
        }
    }

    /// Adds `(?, ?, …)` for an `IN`. An empty list matches nothing.
    pub fn list(mut self, values: impl IntoIterator<Item: Into<Param>>) -> Self {
        let before = self.params.len();
        self.params.extend(values.into_iter().map(Into::into));
        match self.params.len() - before {
            0 => self.text.push_str("(NULL)"),
            count => self.push_placeholders(count),
        }
        self
    }

    /// Adds `VALUES (?, …), (?, …)`. There must be a row; see [`batches`] for how many.
    pub fn values<const N: usize>(mut self, rows: impl IntoIterator<Item = [Param; N]>) -> Self {
        for (index, row) in rows.into_iter().enumerate() {
            self.text.push_str(if index == 0 { " VALUES " } else { "," });
            self.push_placeholders(N);
            self.params.extend(row);
        }
        self
    }

    fn push_placeholders(&mut self, count: usize) {
        self.text.push_str("(?");
        self.text.extend(iter::repeat_n(",?", count - 1));
        self.text.push(')');
    }

    /// Runs the statement and counts the rows that it changed.
    pub async fn execute(self, tx: &mut Tx) -> Result<u64> {
        on_either!(On::Tx(tx), self, |connection, text, arguments| {
            Ok(sqlx::query_with(text, arguments).execute(connection).await?.rows_affected())
        })
    }

    pub async fn all<T: Row>(self, on: impl Into<On<'_>>) -> Result<Vec<T>> {
        self.fetch(on.into()).await
    }

    /// The first row, if there is one.
    pub async fn first<T: Row>(self, on: impl Into<On<'_>>) -> Result<Option<T>> {
        Ok(self.fetch(on.into()).await?.into_iter().next())
    }

    /// The row of a statement that always gives one, such as a count.
    pub async fn one<T: Row>(self, on: impl Into<On<'_>>) -> Result<T> {
        Ok(self.first(on).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    async fn fetch<T: Row>(self, on: On<'_>) -> Result<Vec<T>> {
        on_either!(on, self, |connection, text, arguments| {
            Ok(sqlx::query_as_with(text, arguments).fetch_all(connection).await?)
        })
    }

    fn for_sqlite(self) -> Result<(AssertSqlSafe<String>, sqlx::sqlite::SqliteArguments)> {
        // The plus hides the value from the planner, which would plan afresh on every run.
        let text = self.text.replace("= ?", "= +?");
        Ok((AssertSqlSafe(text), arguments::<Sqlite>(self.params)?))
    }

    fn for_postgres(self) -> Result<(AssertSqlSafe<String>, sqlx::postgres::PgArguments)> {
        let mut text = String::with_capacity(self.text.len() * 2);
        for (number, piece) in self.text.split('?').enumerate() {
            if number > 0 {
                let _ = write!(text, "${number}");
            }
            text.push_str(piece);
        }
        Ok((AssertSqlSafe(text), arguments::<Postgres>(self.params)?))
    }
}

fn arguments<DB: sqlx::Database>(params: Vec<Param>) -> Result<DB::Arguments>
where
    Option<i64>: for<'q> Encode<'q, DB> + Type<DB>,
    Option<f64>: for<'q> Encode<'q, DB> + Type<DB>,
    Option<bool>: for<'q> Encode<'q, DB> + Type<DB>,
    Option<Arc<str>>: for<'q> Encode<'q, DB> + Type<DB>,
    Option<Vec<u8>>: for<'q> Encode<'q, DB> + Type<DB>,
{
    let mut arguments = DB::Arguments::default();
    arguments.reserve(params.len(), 0);
    for param in params {
        match param {
            Param::Integer(value) => arguments.add(value),
            Param::Real(value) => arguments.add(value),
            Param::Boolean(value) => arguments.add(value),
            Param::Text(value) => arguments.add(value),
            Param::Bytes(value) => arguments.add(value),
        }
        .map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}

/// Cuts rows into runs for one statement each. Every length is a statement of its own to prepare
/// and keep, so long runs come in only a few.
pub(super) fn batches<T>(mut rows: &[T]) -> impl Iterator<Item = &[T]> {
    const STEP: usize = 64;
    const LONGEST: usize = 256;
    iter::from_fn(move || match rows.len() {
        0 => None,
        count @ ..STEP => rows.split_off(..count),
        count => rows.split_off(..count.min(LONGEST) / STEP * STEP),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_numbered_for_postgres() {
        let statement = sql("SELECT 1 WHERE a = ? AND b IN ").bind("?").list([1_i64, 2]);
        assert_eq!(statement.for_postgres().unwrap().0.0, "SELECT 1 WHERE a = $1 AND b IN ($2,$3)");
    }

    #[test]
    fn batches_cover_every_row() {
        let lengths: Vec<_> = batches(&[(); 613]).map(<[()]>::len).collect();
        assert_eq!(lengths, [256, 256, 64, 37]);
    }
}
