//! Connecting to PostgreSQL.

pub mod schema;
mod tls;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool};

use super::{Open, PATIENCE, Result, StoreError};

/// A replica that freezes or loses its network must not keep its row locks, and nobody else's lock
/// may hold a request for ever.
const LIMITS: &str = "SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '5s'";

pub async fn open(url: &str, open: Open, keep_copy: bool) -> Result<PgPool> {
    let (mut connection, pool) = connect(url, open).await?;
    if open != Open::ReadOnly {
        schema::bring_up_to_date(&mut connection, keep_copy).await?;
    } else if schema::version(&mut connection).await? == 0 {
        return Err(StoreError::no_store());
    }
    connection.close().await?;
    Ok(pool)
}

/// A connection without limits for work on the schema, and a pool that has none open yet.
pub async fn connect(url: &str, open: Open) -> Result<(PgConnection, PgPool)> {
    let options: PgConnectOptions = tls::options(url, |name| std::env::var(name).ok())?;
    let options = options.statement_cache_capacity(256).disable_statement_logging();
    // A pool would retry until its timeout and then hide the cause.
    let connection = PgConnection::connect_with(&options).await.map_err(tls::explained)?;

    let pool = PgPoolOptions::new().max_connections(16).acquire_timeout(PATIENCE);
    let pool = pool.after_connect(move |connection, _| {
        Box::pin(async move {
            if open == Open::ReadOnly {
                connection.execute("SET default_transaction_read_only = on").await?;
            }
            connection.execute(LIMITS).await.map(drop)
        })
    });
    Ok((connection, pool.connect_lazy_with(options)))
}
