//! Copies a SQLite store into PostgreSQL. The tables come from the schema, so none can be missed.

use futures_util::StreamExt;
use itertools::Itertools;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Executor, Row, SqliteConnection};

use super::backend::Backend;
use super::sql::{quoted, sql};
use super::values::Param;
use super::{Result, Store, StoreError, Tx};

const ROWS_A_STATEMENT: usize = 128;

impl Store {
    /// Copies every row into `target`, in one commit. `copied` hears each table and its row count.
    pub async fn copy_into(&self, target: &Self, mut copied: impl FnMut(&str, u64)) -> Result<()> {
        let (Backend::Sqlite(file), Backend::Postgres(_)) = (&self.0, &target.0) else {
            return Err(StoreError::BadInput(
                "a store moves from a SQLite file to a postgres:// URL",
            ));
        };
        // Events that a server took after the copy would be left behind, so none may have the file.
        let mut writer = file.writer().await?;
        let source = writer.connection();
        let exclusive = source.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").await;
        exclusive.map_err(|error| match error.into() {
            StoreError::Unavailable(_) => {
                StoreError::BadInput("the SQLite file is in use; stop its server first")
            }
            other => other,
        })?;

        // A table is created after those that it refers to.
        let query = sql("SELECT name FROM sqlite_schema
                         WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid");
        let tables: Vec<(String,)> = query.sqlite_rows(&mut *source).await?;
        let mut tx = target.begin().await?;
        for (table,) in &tables {
            let any_row = sql("SELECT TRUE FROM ").name(table).push(" LIMIT 1");
            if any_row.first::<(bool,)>(&mut tx).await?.is_some() {
                return Err(StoreError::BadInput("the PostgreSQL database is not empty"));
            }
        }
        for (table,) in &tables {
            copied(table, copy_table(source, &mut tx, table).await?);
        }
        continue_ids(source, &mut tx).await?;
        tx.commit().await
    }
}

async fn copy_table(source: &mut SqliteConnection, tx: &mut Tx, table: &str) -> Result<u64> {
    let columns: Vec<(String, String)> = sql("SELECT name, type FROM pragma_table_info(?)")
        .bind(table)
        .sqlite_rows(&mut *source)
        .await?;
    let names = columns.iter().map(|(name, _)| quoted(name)).join(", ");
    let select = AssertSqlSafe(format!("SELECT {names} FROM {}", quoted(table)));
    let values = |row: SqliteRow| -> sqlx::Result<Vec<_>> {
        columns.iter().enumerate().map(|(at, (_, kind))| value(&row, at, kind)).collect()
    };
    let mut runs = sqlx::query(select).try_map(values).fetch(source).chunks(ROWS_A_STATEMENT);

    let mut count = 0;
    while let Some(rows) = runs.next().await {
        let mut insert = sql("INSERT INTO ").name(table);
        for (index, (name, _)) in columns.iter().enumerate() {
            insert = insert.push(if index == 0 { " (" } else { ", " }).name(name);
        }
        let rows: Vec<_> = rows.into_iter().collect::<sqlx::Result<_>>()?;
        count += insert.push(")").values(rows).execute(tx).await?;
    }
    Ok(count)
}

fn value(row: &SqliteRow, column: usize, declared_type: &str) -> sqlx::Result<Param> {
    Ok(match declared_type {
        "TEXT" => Param::Text(row.try_get(column)?),
        "BOOLEAN" => Param::Boolean(row.try_get(column)?),
        "BLOB" => Param::Bytes(row.try_get(column)?),
        "REAL" | "DOUBLE PRECISION" => Param::Real(row.try_get(column)?),
        _ => Param::Integer(row.try_get(column)?),
    })
}

/// New ids carry on from the highest that was ever given, even if its row is gone.
async fn continue_ids(source: &mut SqliteConnection, tx: &mut Tx) -> Result<()> {
    let query = sql("SELECT counter.name, key.name, counter.seq FROM sqlite_sequence AS counter
         JOIN pragma_table_info(counter.name) AS key ON key.pk = 1 WHERE counter.seq > 0");
    let counters: Vec<(String, String, i64)> = query.sqlite_rows(&mut *source).await?;
    for (table, column, last) in counters {
        let set = sql("SELECT setval(pg_get_serial_sequence(?, ?), ?)");
        set.bind(table).bind(column).bind(last).execute(tx).await?;
    }
    Ok(())
}
