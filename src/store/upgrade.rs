//! What is left of earlier releases: a schema that is not migrated yet, and the copy that a
//! migration keeps as the way back.

use std::path::Path;

use itertools::Itertools;
use seamwatch_model::event::SessionKey;
use sqlx::{ConnectOptions, Connection, Executor};

use super::backend::Backend;
use super::sql::{Sql, sql};
use super::{Result, Store, postgres, sqlite};

/// Whether a SQLite file is rewritten after a removal, so that no stray copy of a row stays in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wipe {
    Yes,
    No,
}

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

    /// Nobody asked for those copies, so erasure and retention have to reach them too.
    pub async fn remove_from_upgrade_copies(&self, keys: &[SessionKey], wipe: Wipe) -> Result<()> {
        for copy in self.upgrade_copies().await? {
            if let Backend::Sqlite(_) = &self.0 {
                remove_from_file(Path::new(&copy), keys, wipe).await?;
                continue;
            }
            let mut tx = self.begin().await?;
            sql("SET LOCAL search_path = ").name(&copy).execute(&mut tx).await?;
            for deletion in keys.iter().flat_map(deletions).collect_vec() {
                deletion.execute(&mut tx).await?;
            }
            tx.commit().await?;
        }
        Ok(())
    }
}

async fn remove_from_file(path: &Path, keys: &[SessionKey], wipe: Wipe) -> Result<()> {
    let mut connection = sqlite::writer_options(path).connect().await?;
    let mut tx = connection.begin_with("BEGIN IMMEDIATE").await?;
    for deletion in keys.iter().flat_map(deletions).collect_vec() {
        deletion.sqlite_rows::<(i64,)>(&mut *tx).await?;
    }
    tx.commit().await?;
    // Even if nothing was deleted, since an earlier try may have failed at this point.
    if wipe == Wipe::Yes {
        connection.execute("PRAGMA temp_store = FILE; VACUUM").await?;
    }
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
