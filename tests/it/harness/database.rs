//! A new database for one test: a SQLite file, or a schema on the PostgreSQL server that
//! `SEAMWATCH_TEST_POSTGRES` names.

use std::path::Path;
use std::str::FromStr;
use std::thread;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};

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
    pub fn execute_and_hold(&self, statement: &str, meanwhile: impl FnOnce() + Send) {
        // The blocking HTTP client must not run on a thread that drives a runtime.
        let meanwhile = || thread::scope(|scope| drop(scope.spawn(meanwhile)));
        let statement = sqlx::raw_sql(AssertSqlSafe(statement));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            if self.0.starts_with("postgres") {
                let mut connection = PgConnection::connect(&self.0).await.unwrap();
                statement.execute(&mut connection).await.unwrap();
                meanwhile();
                connection.close().await.unwrap();
            } else {
                let options =
                    SqliteConnectOptions::from_str(&self.0).unwrap().create_if_missing(true);
                let options = options.busy_timeout(super::PATIENCE);
                let mut connection = SqliteConnection::connect_with(&options).await.unwrap();
                statement.execute(&mut connection).await.unwrap();
                meanwhile();
                connection.close().await.unwrap();
            }
        });
    }
}
