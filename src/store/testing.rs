//! A real, empty database for a test.

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tempfile::TempDir;

use super::sql::sql;
use super::{Open, Store};
use crate::config::{Config, Database};

impl super::SessionId {
    pub fn numbered(number: i64) -> Self {
        Self(number)
    }
}

impl Store {
    /// A SQLite file in the folder that is returned with it, or a new schema on the PostgreSQL
    /// server that `SEAMWATCH_TEST_POSTGRES` names.
    pub async fn temporary() -> (Self, TempDir) {
        let folder = TempDir::new().unwrap();
        let database = match std::env::var("SEAMWATCH_TEST_POSTGRES") {
            Ok(url) => {
                let schema = format!("test_{:016x}", rand::random::<u64>());
                let mut connection = PgConnection::connect(&url).await.unwrap();
                let create = sqlx::raw_sql(AssertSqlSafe(format!("CREATE SCHEMA {schema}")));
                create.execute(&mut connection).await.unwrap();
                format!("{url}?options=-csearch_path%3D{schema}").parse().unwrap()
            }
            Err(_) => Database::Sqlite(folder.path().join("test.db")),
        };
        let config = Config { database: Some(database), ..Config::default() };
        (Self::open(&config, Open::OrCreate).await.unwrap(), folder)
    }

    /// Makes every append to an existing session fail, since the next number is taken.
    pub async fn rewind_logs(&self) {
        let mut tx = self.begin().await.unwrap();
        sql("UPDATE sessions SET events = 0").execute(&mut tx).await.unwrap();
        tx.commit().await.unwrap();
    }

    /// Makes every query about sessions fail from now on.
    pub async fn wreck(&self) {
        let mut tx = self.begin().await.unwrap();
        sql("ALTER TABLE sessions RENAME TO wrecked").execute(&mut tx).await.unwrap();
        tx.commit().await.unwrap();
    }
}
