//! Work on a SQLite file as a whole. PostgreSQL has tools of its own for each of these.

use std::path::Path;

use super::sql::{Pools, sql};
use super::{Result, Store, StoreError};

impl Store {
    /// Writes a consistent copy into `path`, which is empty or new. Writers carry on meanwhile.
    pub async fn back_up(&self, path: &Path) -> Result<()> {
        let Pools::Sqlite { writer, .. } = &self.0 else {
            return Err(StoreError::BadInput("back up a PostgreSQL store with pg_dump"));
        };
        let path = path.to_str().ok_or(StoreError::BadInput("the backup's path is not UTF-8"))?;
        sqlx::query("VACUUM INTO ?").bind(path).execute(writer).await?;
        Ok(())
    }

    /// Leaves no copy of a deleted row on disk. Writers wait meanwhile.
    ///
    /// `secure_delete` clears a row where it lies, but not the copies that it left behind each
    /// time it moved between pages, nor those in the write-ahead log.
    pub async fn wipe_deleted(&self) -> Result<()> {
        let Pools::Sqlite { writer, .. } = &self.0 else { return Ok(()) };
        let mut connection = writer.acquire().await?;
        // The rewrite goes through a temporary copy, which must not be held in memory.
        let rewrite = "PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = MEMORY";
        sqlx::raw_sql(rewrite).execute(&mut *connection).await?;
        let checkpoint = sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)");
        let blocked: bool = checkpoint.fetch_one(&mut *connection).await?;
        if blocked {
            return Err(StoreError::Unavailable(sqlx::Error::Protocol(
                "a long read keeps the write-ahead log from being emptied".to_owned(),
            )));
        }
        Ok(())
    }

    /// What is wrong with the file's pages, indexes and references.
    pub async fn damage(&self) -> Result<Vec<String>> {
        let Pools::Sqlite { .. } = &self.0 else { return Ok(Vec::new()) };
        let query =
            sql("SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'
             UNION ALL SELECT DISTINCT 'rows of ' || \"table\" || ' refer to missing ' || parent
             FROM pragma_foreign_key_check");
        Ok(query.all(self).await?.into_iter().map(|(problem,)| problem).collect())
    }
}
