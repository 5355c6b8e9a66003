//! Runs one statement on either database. The queries need not know that there are two.

use std::fmt::Write as _;
use std::iter;

use sqlx::postgres::PgArguments;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Arguments, AssertSqlSafe, PgExecutor, Postgres, Sqlite, SqliteExecutor};

use super::backend::Backend;
use super::values::{Param, Row};
use super::{Result, Store, StoreError, Tx};

/// Where a statement runs: `&Store` to read, `&mut Tx` to write or to read what it wrote.
pub(super) enum On<'a> {
    Store(&'a Store),
    Lookup(&'a Store),
    Tx(&'a mut Tx),
}

impl Store {
    /// For a query that finds a bounded number of rows by their keys, and so cannot take long.
    pub(super) fn lookup(&self) -> On<'_> {
        On::Lookup(self)
    }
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
    pub fn values(mut self, rows: impl IntoIterator<Item: IntoIterator<Item = Param>>) -> Self {
        for (index, row) in rows.into_iter().enumerate() {
            let before = self.params.len();
            self.params.extend(row);
            self.text.push_str(if index == 0 { " VALUES " } else { "," });
            self.push_placeholders(self.params.len() - before);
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
        match tx {
            Tx::Sqlite(writer) => {
                let (text, arguments) = self.for_sqlite()?;
                let done = sqlx::query_with(text, arguments).execute(writer.connection()).await?;
                Ok(done.rows_affected())
            }
            Tx::Postgres(tx) => {
                let (text, arguments) = self.for_postgres()?;
                Ok(sqlx::query_with(text, arguments).execute(&mut **tx).await?.rows_affected())
            }
        }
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
        self.first(on).await?.ok_or_else(|| StoreError::Other("a row is missing".to_owned()))
    }

    async fn fetch<T: Row>(self, on: On<'_>) -> Result<Vec<T>> {
        match on {
            On::Store(Store(Backend::Sqlite(file))) => self.sqlite_rows(&file.readers).await,
            On::Lookup(Store(Backend::Sqlite(file))) => self.sqlite_rows(&file.lookups).await,
            On::Tx(Tx::Sqlite(writer)) => self.sqlite_rows(writer.connection()).await,
            On::Store(Store(Backend::Postgres(pool)))
            | On::Lookup(Store(Backend::Postgres(pool))) => self.postgres_rows(pool).await,
            On::Tx(Tx::Postgres(tx)) => self.postgres_rows(&mut **tx).await,
        }
    }

    pub async fn sqlite_rows<T: Row>(self, connection: impl SqliteExecutor<'_>) -> Result<Vec<T>> {
        let (text, arguments) = self.for_sqlite()?;
        Ok(sqlx::query_as_with(text, arguments).fetch_all(connection).await?)
    }

    async fn postgres_rows<T: Row>(self, connection: impl PgExecutor<'_>) -> Result<Vec<T>> {
        let (text, arguments) = self.for_postgres()?;
        Ok(sqlx::query_as_with(text, arguments).fetch_all(connection).await?)
    }

    fn for_sqlite(self) -> Result<(AssertSqlSafe<String>, SqliteArguments)> {
        let mut arguments = SqliteArguments::default();
        arguments.reserve(self.params.len(), 0);
        self.params.into_iter().try_for_each(|param| param.add_to::<Sqlite>(&mut arguments))?;
        Ok((AssertSqlSafe(self.text), arguments))
    }

    fn for_postgres(self) -> Result<(AssertSqlSafe<String>, PgArguments)> {
        let mut text = String::with_capacity(self.text.len() * 2);
        for (number, piece) in self.text.split('?').enumerate() {
            if number > 0 {
                let _ = write!(text, "${number}");
            }
            text.push_str(piece);
        }
        let mut arguments = PgArguments::default();
        self.params.into_iter().try_for_each(|param| param.add_to::<Postgres>(&mut arguments))?;
        Ok((AssertSqlSafe(text), arguments))
    }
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
