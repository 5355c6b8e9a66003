//! Copies a SQLite store into PostgreSQL. The tables come from the schema, so none can be missed.

use futures_util::StreamExt;
use itertools::Itertools;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor, Row, SqliteConnection};

use super::backend::Backend;
use super::sql::{quoted, sql};
use super::values::Param;
use super::{Open, Result, Store, StoreError, Tx, postgres, sqlite};
use crate::config::Database;

const ROWS_A_STATEMENT: usize = 128;
const NOT_EMPTY: StoreError = StoreError::BadInput("the PostgreSQL database is not empty");

/// Copies every row into `target`, in one commit. `copied` hears each table and its row count.
///
/// The file keeps its version. The rows move under that version's schema, and are migrated after.
pub async fn transfer(
    source: &Database,
    target: &Database,
    copied: impl FnMut(&str, u64),
) -> Result<()> {
    let (Database::Sqlite(path), Database::Postgres(url)) = (source, target) else {
        return Err(StoreError::BadInput("a store moves from a SQLite file to a postgres:// URL"));
    };
    sqlite::claim_file(path, Open::Existing)?;
    let mut source = sqlite::writer_options(path).connect().await?;
    let version = sqlite::schema::stored_version(&mut source).await?;
    // Events that a server took after the copy would be left behind, so none may have the file.
    let exclusive = source.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE").await;
    exclusive.map_err(|error| match error.into() {
        StoreError::Unavailable(_) => {
            StoreError::BadInput("the SQLite file is in use; stop its server first")
        }
        other => other,
    })?;

    let (mut schema, pool) = postgres::connect(url.expose(), Open::Existing).await?;
    if postgres::schema::version(&mut schema).await? > version {
        return Err(NOT_EMPTY);
    }
    postgres::schema::migrate(&mut schema, Some(version)).await?;
    let target = Store(Backend::Postgres(pool));
    copy_tables(&mut source, target.begin().await?, copied).await?;
    target.close().await;
    postgres::schema::migrate(&mut schema, None).await?;
    schema.close().await?;
    Ok(source.close().await?)
}

async fn copy_tables(
    source: &mut SqliteConnection,
    mut tx: Tx,
    mut copied: impl FnMut(&str, u64),
) -> Result<()> {
    // A table is created after those that it refers to.
    let query = sql("SELECT name FROM sqlite_schema
                     WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY rowid");
    let tables: Vec<(String,)> = query.sqlite_rows(&mut *source).await?;
    for (table,) in &tables {
        let any_row = sql("SELECT TRUE FROM ").name(table).push(" LIMIT 1");
        if any_row.first::<(bool,)>(&mut tx).await?.is_some() {
            return Err(NOT_EMPTY);
        }
    }
    for (table,) in &tables {
        copied(table, copy_table(source, &mut tx, table).await?);
    }
    continue_ids(source, &mut tx).await?;
    tx.commit().await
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
