//! The store and its transactions, on whichever database it has.

use std::sync::Arc;

use sqlx::{Executor, PgPool, Postgres, Transaction};

use super::sqlite::{self, Sqlite};
use super::{Open, Result, postgres};
use crate::config::{Config, Database};

/// A handle to the database. Clones share its connections.
#[derive(Debug, Clone)]
pub struct Store(pub(super) Backend);

#[derive(Debug, Clone)]
pub(super) enum Backend {
    Sqlite(Arc<Sqlite>),
    Postgres(PgPool),
}

/// A write transaction. Dropping it rolls it back.
pub enum Tx {
    Sqlite(sqlite::Writer),
    Postgres(Transaction<'static, Postgres>),
}

impl Store {
    pub async fn open(config: &Config, open: Open) -> Result<Self> {
        let keep_copy = !config.skip_upgrade_copy;
        Ok(Self(match config.database() {
            Database::Sqlite(path) => {
                Backend::Sqlite(Sqlite::open(&path, open, keep_copy).await?.into())
            }
            Database::Postgres(url) => {
                Backend::Postgres(postgres::open(url.expose(), open, keep_copy).await?)
            }
        }))
    }

    /// Waits for running statements, and closes every connection.
    pub async fn close(&self) {
        match &self.0 {
            Backend::Sqlite(file) => file.close().await,
            Backend::Postgres(pool) => pool.close().await,
        }
    }

    /// Begins a transaction that is on disk once it has committed.
    pub async fn begin(&self) -> Result<Tx> {
        self.begin_with("PRAGMA synchronous = FULL; BEGIN IMMEDIATE", "BEGIN").await
    }

    /// For work that can be done again: a power cut may undo its commit, though only whole, and
    /// only until a later transaction from [`Self::begin`] has committed.
    pub async fn begin_unsynced(&self) -> Result<Tx> {
        let postgres = "BEGIN; SET LOCAL synchronous_commit = off";
        self.begin_with("PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE", postgres).await
    }

    async fn begin_with(&self, sqlite: &'static str, postgres: &'static str) -> Result<Tx> {
        match &self.0 {
            Backend::Sqlite(file) => {
                let mut writer = file.writer().await?;
                writer.connection().execute(sqlite).await?;
                Ok(Tx::Sqlite(writer))
            }
            Backend::Postgres(pool) => Ok(Tx::Postgres(pool.begin_with(postgres).await?)),
        }
    }
}

impl Tx {
    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(writer) => writer.commit().await,
            Self::Postgres(tx) => Ok(tx.commit().await?),
        }
    }

    /// Starts an `INSERT` after whose failure the transaction is dropped. SQLite need then keep no
    /// journal with which to undo that one statement.
    pub(super) fn plain_insert(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "INSERT OR FAIL",
            Self::Postgres(_) => "INSERT",
        }
    }

    /// Ends a `SELECT` whose rows nobody else may change until the commit. A SQLite transaction
    /// already has the whole file to itself.
    pub(super) fn for_update(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "",
            Self::Postgres(_) => " FOR NO KEY UPDATE",
        }
    }

    /// As [`Self::for_update`], but passes over rows that another replica holds.
    pub(super) fn skip_locked(&self) -> &'static str {
        match self {
            Self::Sqlite(_) => "",
            Self::Postgres(_) => " FOR NO KEY UPDATE SKIP LOCKED",
        }
    }
}
