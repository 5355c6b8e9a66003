//! A new database for one test: a SQLite file, or a schema on the PostgreSQL server that
//! `SEAMWATCH_TEST_POSTGRES` names.

use std::path::Path;

use sqlx::{AssertSqlSafe, Connection, PgConnection};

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
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let mut connection = runtime.block_on(PgConnection::connect(&self.0)).unwrap();
            runtime
                .block_on(sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection))
                .unwrap();
            meanwhile();
            runtime.block_on(connection.close()).unwrap();
        } else {
            let connection = rusqlite::Connection::open(&self.0).unwrap();
            connection.busy_timeout(super::PATIENCE).unwrap();
            connection.execute_batch(statement).unwrap();
            meanwhile();
        }
    }

    pub fn is_postgres(&self) -> bool {
        self.0.starts_with("postgres")
    }
}
