//! Copies a SQLite store into PostgreSQL. The tables come from the schema, so none can be missed.

use futures_util::TryStreamExt;
use itertools::Itertools;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Connection, Row, SqliteConnection};

use super::connect::MIGRATIONS_TABLE;
use super::sql::{Param, Pools, quoted, sql};
use super::{Result, Store, StoreError, Tx};

const ROWS_A_STATEMENT: usize = 128;

impl Store {
    /// Copies every row into `target`, in one commit. `copied` hears each table and its row count.
    pub async fn copy_into(&self, target: &Self, mut copied: impl FnMut(&str, u64)) -> Result<()> {
        let (Pools::Sqlite { writer, .. }, Pools::Postgres(_)) = (&self.0, &target.0) else {
            return Err(StoreError::BadInput(
                "a store moves from a SQLite file to a postgres:// URL",
            ));
        };
        // Events that a server took after the copy would be left behind, so none may have the file.
        let mut source = writer.acquire().await?.detach();
        let exclusive = sqlx::raw_sql("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
        exclusive.execute(&mut source).await.map_err(|error| match error.into() {
            StoreError::Unavailable(_) => {
                StoreError::BadInput("the SQLite file is in use; stop its server first")
            }
            other => other,
        })?;

        // A table is created after those that it refers to.
        let tables: Vec<String> = sqlx::query_scalar(
            "SELECT name FROM sqlite_schema WHERE type = 'table'
             AND name NOT GLOB 'sqlite_*' AND name <> ? ORDER BY rowid",
        )
        .bind(MIGRATIONS_TABLE)
        .fetch_all(&mut source)
        .await?;
        let mut tx = target.begin().await?;
        for table in &tables {
            if sql("SELECT TRUE FROM ")
                .name(table)
                .push(" LIMIT 1")
                .first::<(bool,)>(&mut tx)
                .await?
                .is_some()
            {
                return Err(StoreError::BadInput("the PostgreSQL database is not empty"));
            }
        }
        for table in &tables {
            copied(table, copy_table(&mut source, &mut tx, table).await?);
        }
        continue_ids(&mut source, &mut tx).await?;
        tx.commit().await?;
        Ok(source.close().await?)
    }
}

async fn copy_table(source: &mut SqliteConnection, tx: &mut Tx, table: &str) -> Result<u64> {
    let columns: Vec<(String, String)> =
        sqlx::query_as("SELECT name, type FROM pragma_table_info(?)")
            .bind(table)
            .fetch_all(&mut *source)
            .await?;
    let names = columns.iter().map(|(name, _)| quoted(name)).join(", ");
    let select = format!("SELECT {names} FROM {}", quoted(table));
    let mut chunks = sqlx::query(AssertSqlSafe(select)).fetch(source).try_chunks(ROWS_A_STATEMENT);

    let mut count = 0;
    while let Some(rows) = chunks.try_next().await.map_err(|error| error.1)? {
        let mut insert = sql("INSERT INTO ").name(table);
        for (index, (name, _)) in columns.iter().enumerate() {
            insert = insert.push(if index == 0 { " (" } else { ", " }).name(name);
        }
        for (index, row) in rows.iter().enumerate() {
            let values = columns.iter().enumerate().map(|(at, (_, kind))| value(row, at, kind));
            let values: Vec<_> = values.try_collect()?;
            insert = insert.push(if index == 0 { ") VALUES " } else { ", " }).list(values);
        }
        count += insert.execute(tx).await?;
    }
    Ok(count)
}

fn value(row: &SqliteRow, column: usize, declared_type: &str) -> Result<Param> {
    Ok(match declared_type {
        "TEXT" => row.try_get::<Option<&str>, _>(column)?.into(),
        "BOOLEAN" => Param::Boolean(row.try_get(column)?),
        "BLOB" => Param::Bytes(row.try_get(column)?),
        "REAL" | "DOUBLE PRECISION" => Param::Real(row.try_get(column)?),
        _ => Param::Integer(row.try_get(column)?),
    })
}

/// New ids carry on from the highest that was ever given, even if its row is gone.
async fn continue_ids(source: &mut SqliteConnection, tx: &mut Tx) -> Result<()> {
    let query = sqlx::query_as(
        "SELECT counter.name, key.name, counter.seq FROM sqlite_sequence AS counter
         JOIN pragma_table_info(counter.name) AS key ON key.pk = 1 WHERE counter.seq > 0",
    );
    let counters: Vec<(String, String, i64)> = query.fetch_all(source).await?;
    for (table, column, last) in counters {
        let set = sql("SELECT setval(pg_get_serial_sequence(?, ?), ?)");
        set.bind(table).bind(column).bind(last).execute(tx).await?;
    }
    Ok(())
}
