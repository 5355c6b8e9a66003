//! Work on a SQLite file as a whole. PostgreSQL has tools of its own for each of these.

use std::path::Path;

use sqlx::Executor;

use super::backend::Backend;
use super::sql::sql;
use super::sqlite::{Writer, checkpoint, copy};
use super::{Result, Store, StoreError};
use crate::config::Database;

/// Writes a consistent copy to a new file, and changes nothing in the store.
pub async fn back_up(database: &Database, path: &Path) -> Result<()> {
    match database {
        Database::Sqlite(source) => copy::copy(source, path).await,
        Database::Postgres(_) => {
            Err(StoreError::BadInput("back up a PostgreSQL store with pg_dump"))
        }
    }
}

impl Store {
    /// Leaves no copy of a deleted row on disk. Writers wait meanwhile.
    ///
    /// `secure_delete` clears a row where it lies, but not the copies that it left behind each
    /// time it moved between pages, nor those in the write-ahead log.
    pub async fn wipe_deleted(&self) -> Result<()> {
        let Backend::Sqlite(file) = &self.0 else { return Ok(()) };
        // In a task, so that a caller who goes away does not leave it half done.
        let wiped = tokio::spawn(wipe(file.writer().await?)).await;
        wiped.map_err(|error| StoreError::Unavailable(error.to_string()))?
    }

    /// What is wrong with the file's pages, indexes and references.
    pub async fn damage(&self) -> Result<Vec<String>> {
        let Backend::Sqlite(_) = &self.0 else { return Ok(Vec::new()) };
        let query =
            sql("SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'
             UNION ALL SELECT DISTINCT 'rows of ' || \"table\" || ' refer to missing ' || parent
             FROM pragma_foreign_key_check");
        Ok(query.all(self).await?.into_iter().map(|(problem,)| problem).collect())
    }
}

async fn wipe(mut writer: Writer) -> Result<()> {
    let connection = writer.connection();
    // The rewrite goes through a temporary copy, which must not be held in memory.
    let rewritten = connection.execute("PRAGMA temp_store = FILE; VACUUM").await;
    connection.execute("PRAGMA temp_store = MEMORY").await?;
    rewritten?;
    checkpoint::empty_the_log(connection).await
}
