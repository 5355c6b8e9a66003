//! Bringing a PostgreSQL schema up to date, and keeping a copy of it as it was.

use sqlx::migrate::{Migrate, MigrateError, Migrator};
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection, query_as, query_scalar};

use crate::store::sql::quoted;
use crate::store::{Result, StoreError};

/// Other programs use sqlx's own name for this table, and may share a schema with us.
const VERSIONS: &str = "seamwatch_migrations";

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!("migrations/postgres");
    migrator.dangerous_set_table_name(VERSIONS);
    migrator
}

pub async fn bring_up_to_date(connection: &mut PgConnection, keep_copy: bool) -> Result<()> {
    // Replicas that start together take turns. The lock ends with the connection.
    connection.lock().await.map_err(from_migration)?;
    let found = version(connection).await?;
    if keep_copy && found > 0 && !is_latest(found) {
        copy(connection, found).await.map_err(StoreError::no_upgrade_copy)?;
    }
    migrate(connection, None).await
}

/// Applies the migrations up to `last`, or all of them.
pub async fn migrate(connection: &mut PgConnection, last: Option<i64>) -> Result<()> {
    migrator().run_direct(last, connection, false).await.map_err(from_migration)
}

pub fn is_latest(version: i64) -> bool {
    migrator().iter().all(|migration| migration.version <= version)
}

/// The latest migration, which is 0 if there is no store.
pub async fn version(connection: &mut PgConnection) -> Result<i64> {
    let exists = query_scalar("SELECT to_regclass($1) IS NOT NULL").bind(VERSIONS);
    if !exists.fetch_one(&mut *connection).await? {
        return Ok(0);
    }
    let latest = query_scalar(AssertSqlSafe(format!("SELECT MAX(version) FROM {VERSIONS}")));
    match latest.fetch_one(connection).await? {
        Some(version) if !migrator().version_exists(version) => {
            Err(StoreError::newer_schema(version))
        }
        version => Ok(version.unwrap_or(0)),
    }
}

/// The names of the schemas that [`copy`] has made.
pub async fn copies(connection: &mut PgConnection) -> Result<Vec<String>> {
    let query = "SELECT nspname::text FROM pg_namespace
                 WHERE nspname = ('before_upgrade_' || substring(nspname FROM '[0-9]+') || '_'
                                  || current_schema())::name";
    Ok(query_scalar(query).fetch_all(connection).await?)
}

/// Copies the store into a schema of its own, in one commit.
async fn copy(connection: &mut PgConnection, version: i64) -> Result<()> {
    let mut tx = connection.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ").await?;
    let source: String = query_scalar("SELECT current_schema()::text").fetch_one(&mut *tx).await?;
    let target = quoted(&format!("before_upgrade_{version}_{source}"));
    let source = quoted(&source);
    tx.execute(AssertSqlSafe(format!(
        "DROP SCHEMA IF EXISTS {target} CASCADE; CREATE SCHEMA {target};
         SET LOCAL search_path = {target}"
    )))
    .await?;
    migrate(&mut tx, Some(version)).await?;

    // A table is created after those that it refers to.
    let query = "SELECT relname::text, relkind = 'S' FROM pg_class WHERE relkind IN ('r', 'S')
                 AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())
                 AND relname <> $1::name ORDER BY oid";
    let relations: Vec<(String, bool)> = query_as(query).bind(VERSIONS).fetch_all(&mut *tx).await?;
    for (name, is_sequence) in relations {
        let name = quoted(&name);
        let statement = match is_sequence {
            true => format!("SELECT setval('{name}', last_value, is_called) FROM {source}.{name}"),
            false => format!("INSERT INTO {name} SELECT * FROM {source}.{name}"),
        };
        tx.execute(AssertSqlSafe(statement)).await?;
    }
    Ok(tx.commit().await?)
}

fn from_migration(error: MigrateError) -> StoreError {
    match error {
        MigrateError::VersionMissing(version) => StoreError::newer_schema(version),
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
        other => StoreError::Schema(other.to_string()),
    }
}
