//! Connecting to PostgreSQL, and bringing its schema up to date.

use std::str::FromStr;

use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool};

use super::{PATIENCE, Result, StoreError};

pub async fn open(url: &str) -> Result<PgPool> {
    let options =
        PgConnectOptions::from_str(url)?.statement_cache_capacity(256).disable_statement_logging();
    // A pool would retry until its timeout and then hide the cause.
    let mut connection = PgConnection::connect_with(&options).await?;
    migrate(&mut connection).await?;
    connection.close().await?;

    let pool = PgPoolOptions::new().max_connections(16).acquire_timeout(PATIENCE);
    let pool = pool.after_connect(|connection, _| {
        // A replica that freezes or loses its network must not keep its row locks, and nobody
        // else's lock may hold a request for ever.
        let limits = "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '5s'";
        Box::pin(async move { connection.execute(limits).await.map(drop) })
    });
    Ok(pool.connect_lazy_with(options))
}

async fn migrate(connection: &mut PgConnection) -> Result<()> {
    let mut migrator = sqlx::migrate!("migrations/postgres");
    // Other programs use sqlx's own name for this table, and may share a schema with us.
    migrator.dangerous_set_table_name("seamwatch_migrations");
    migrator.run_direct(None, connection, false).await.map_err(|error| match error {
        MigrateError::VersionMissing(version) => StoreError::newer_schema(version),
        MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _) => error.into(),
        other => StoreError::Schema(other.to_string()),
    })
}
