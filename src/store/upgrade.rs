//! What is left of earlier releases: a schema that is not migrated yet, and the copy that a
//! migration keeps as the way back.

use std::path::Path;

use seamwatch_model::event::SessionKey;
use sqlx::{ConnectOptions, Connection, Executor};

use super::backend::Backend;
use super::sql::{Sql, sql};
use super::{Result, Store, postgres, sqlite};

impl Store {
    /// Only a store that was opened read-only can be behind. Its logs, tokens and calibrations can
    /// be read all the same.
    pub async fn is_migrated(&self) -> Result<bool> {
        match &self.0 {
            Backend::Sqlite(file) => {
                let version = sqlite::schema::version(&mut *file.readers.acquire().await?).await?;
                Ok(sqlite::schema::is_latest(version))
            }
            Backend::Postgres(pool) => {
                let version = postgres::schema::version(&mut *pool.acquire().await?).await?;
                Ok(postgres::schema::is_latest(version))
            }
        }
    }

    /// The files or the schemas.
    pub async fn upgrade_copies(&self) -> Result<Vec<String>> {
        match &self.0 {
            Backend::Sqlite(file) => {
                let paths = sqlite::copy::kept_before_upgrades(&file.path);
                Ok(paths.iter().map(|path| path.display().to_string()).collect())
            }
            Backend::Postgres(pool) => postgres::schema::copies(&mut *pool.acquire().await?).await,
        }
    }

    /// Nobody asked for those copies, so an erasure has to reach them too.
    pub async fn erase_from_upgrade_copies(&self, key: &SessionKey) -> Result<()> {
        for copy in self.upgrade_copies().await? {
            if let Backend::Sqlite(_) = &self.0 {
                erase_from_file(Path::new(&copy), key).await?;
                continue;
            }
            let mut tx = self.begin().await?;
            sql("SET LOCAL search_path = ").name(&copy).execute(&mut tx).await?;
            for deletion in deletions(key) {
                deletion.execute(&mut tx).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

async fn erase_from_file(path: &Path, key: &SessionKey) -> Result<()> {
    let mut connection = sqlite::writer_options(path).connect().await?;
    for deletion in deletions(key) {
        deletion.sqlite_rows::<(i64,)>(&mut connection).await?;
    }
    // Even if nothing was deleted, since an earlier try may have failed at this point.
    connection.execute("PRAGMA temp_store = FILE; VACUUM").await?;
    Ok(connection.close().await?)
}

/// Everything else about a session cascades from its row.
fn deletions(key: &SessionKey) -> [Sql; 2] {
    let named = |statement: Sql| statement.bind(&key.agent).bind(&key.session);
    let events = sql("DELETE FROM events WHERE session_id IN (
                        SELECT id FROM sessions WHERE agent = ? AND session = ?
                        UNION SELECT session_id FROM tombstones WHERE agent = ? AND session = ?)");
    [named(named(events)), named(sql("DELETE FROM sessions WHERE agent = ? AND session = ?"))]
}
