//! A new database for one test: a SQLite file, or a schema on the PostgreSQL server that
//! `SEAMWATCH_TEST_POSTGRES` names.

use std::path::Path;

use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Executor};

/// A value for `--database`.
#[derive(Debug, Clone)]
pub struct Database(pub String);

impl Database {
    pub fn fresh(folder: &Path) -> Self {
        let Ok(url) = std::env::var("SEAMWATCH_TEST_POSTGRES") else { return Self::sqlite(folder) };
        let schema = format!("test_{:016x}", rand::random::<u64>());
        Self(url.clone()).execute(&format!("CREATE SCHEMA {schema}"));
        Self(format!("{url}?options=-csearch_path%3D{schema}"))
    }

    pub fn sqlite(folder: &Path) -> Self {
        Self(folder.join("seamwatch.db").to_str().unwrap().to_owned())
    }

    /// Runs SQL behind the service's back.
    pub fn execute(&self, statement: &str) {
        self.execute_and_hold(statement, || ());
    }

    /// Keeps the connection, and any lock that the SQL took, until `meanwhile` returns.
    pub fn execute_and_hold(&self, statement: &str, meanwhile: impl FnOnce()) {
        if self.is_postgres() {
            hold(&self.0.parse::<PgConnectOptions>().unwrap(), statement, meanwhile);
        } else {
            let file = SqliteConnectOptions::new().filename(&self.0).create_if_missing(true);
            hold(&file.busy_timeout(super::PATIENCE), statement, meanwhile);
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.0.starts_with("postgres")
    }
}

fn hold<C>(options: &impl ConnectOptions<Connection = C>, statement: &str, meanwhile: impl FnOnce())
where
    C: Connection,
    for<'c> &'c mut C: Executor<'c>,
{
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut connection = runtime.block_on(options.connect()).unwrap();
    runtime.block_on(connection.execute(AssertSqlSafe(statement))).unwrap();
    meanwhile();
    runtime.block_on(connection.close()).unwrap();
}
