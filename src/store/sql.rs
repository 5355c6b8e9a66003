//! Runs one statement on either database. The queries need not know that there are two.

use std::fmt::Write as _;
use std::iter;
use std::time::Duration;

use seamwatch_model::time::Timestamp;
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
#[derive(Debug, Clone, Default)]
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

    /// Adds the condition that scoring or judging is due. Neither is put off for long, so a time far
    /// ahead is from before the clock was set back.
    pub fn due_by(self, now: Timestamp) -> Self {
        let condition = self.push(" due_at IS NOT NULL AND (due_at <= ? OR due_at > ?)");
        condition.bind(now).bind(now + Duration::from_mins(10))
    }

    /// Adds `(?, ?, …)` for an `IN`. An empty list matches nothing.
    pub fn list(self, values: impl IntoIterator<Item: Into<Param>>) -> Self {
        let mut values: Vec<Param> = values.into_iter().map(Into::into).collect();
        let Some(last) = values.last().cloned() else { return self.push("(NULL)") };
        values.resize(padded(values.len()), last);
        self.tuple(values)
    }

    /// Adds what `= ?` would, for a query that runs often. SQLite plans one with that anew each
    /// time, unless it finds a single row by its key.
    pub fn equals(self, value: impl Into<Param>) -> Self {
        self.push(" IN ").list([value])
    }

    /// Adds `(?, ?, …)` with exactly these values, of which there must be one.
    pub fn tuple(mut self, values: Vec<Param>) -> Self {
        self.push_placeholders(values.len());
        self.params.extend(values);
        self
    }

    /// Adds a `SELECT` of these rows, for an `INSERT` or a subquery. Its columns are `column1`
    /// onwards. There must be a row, and no row may start with a null; see [`batches`] for how many.
    pub fn values(mut self, rows: impl IntoIterator<Item: IntoIterator<Item = Param>>) -> Self {
        let before = self.params.len();
        let mut count = 0;
        for row in rows {
            let start = self.params.len();
            self.params.extend(row);
            debug_assert!(!self.params[start].is_null(), "the row would be taken for padding");
            count += 1;
        }
        let width = (self.params.len() - before) / count;
        let nulls: Vec<_> = self.params[before..][..width].iter().map(Param::as_null).collect();
        for _ in count..padded(count) {
            self.params.extend_from_slice(&nulls);
        }
        for index in 0..padded(count) {
            self.text.push_str(if index == 0 { " SELECT * FROM (VALUES " } else { "," });
            self.push_placeholders(width);
        }
        self.push(") AS padded WHERE column1 IS NOT NULL")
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

/// Cuts rows into runs for one statement each.
pub(super) fn batches<T>(rows: &[T]) -> impl Iterator<Item = &[T]> {
    const LONGEST: usize = 512;
    rows.chunks(LONGEST)
}

/// Every length of a list is a statement of its own to prepare and keep, so lists are padded to
/// one of a few.
fn padded(count: usize) -> usize {
    count.next_power_of_two().min(count.next_multiple_of(64))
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
    fn lists_come_in_few_lengths() {
        assert_eq!([1, 3, 33, 64, 65, 130, 512].map(padded), [1, 4, 64, 64, 128, 192, 512]);
    }

    #[tokio::test]
    async fn what_was_put_off_before_the_clock_went_back_is_due() {
        let (store, _folder) = Store::temporary().await;
        let time = |minutes| Timestamp::default() + Duration::from_mins(minutes);
        let rows = [1, 2, 7, 60].map(|minutes| [time(minutes).into()]);
        let query = sql("SELECT * FROM (SELECT column1 AS due_at FROM (").values(rows);
        let query = query.push(") AS given) AS work WHERE").due_by(time(2)).push(" ORDER BY 1");
        let due = [1, 2, 60].map(|minutes| (time(minutes).micros(),));
        assert_eq!(query.all::<(i64,)>(&store).await.unwrap(), due);
    }

    #[tokio::test]
    async fn padding_adds_no_row_and_no_match() {
        let (store, _folder) = Store::temporary().await;
        let rows = [1_i64, 2, 3, 4, 5].map(|number| [number.into(), "text".into()]);
        let query = sql("SELECT column1 FROM (").values(rows).push(") AS given");
        let query = query.push(" WHERE column1 NOT IN ").list([1_i64, 2, 4]).push(" ORDER BY 1");
        assert_eq!(query.all::<(i64,)>(&store).await.unwrap(), [(3,), (5,)]);
    }
}
