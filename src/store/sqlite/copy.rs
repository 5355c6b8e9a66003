//! Whole copies of a SQLite file: backups, and those that are kept from before an upgrade.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use sqlx::{ConnectOptions, Connection};

use super::{claim_file, reading_options, schema};
use crate::store::{Open, Result, StoreError};

/// Writes a consistent copy, of the same schema version, to a new file. Writers carry on meanwhile.
pub async fn copy(source: &Path, target: &Path) -> Result<()> {
    let name = target.to_str().ok_or(StoreError::BadInput("the copy's path is not UTF-8"))?;
    claim_file(source, Open::ReadOnly)?;
    let mut connection = reading_options(source).connect().await?;
    let written = async {
        schema::stored_version(&mut connection).await?;
        claim_file(target, Open::OrCreate)?;
        sqlx::query("VACUUM INTO ?").bind(name).execute(&mut connection).await?;
        Ok(OpenOptions::new().write(true).open(target)?.sync_all()?)
    };
    let written = written.await;
    connection.close().await?;
    written
}

/// The caller holds the write lock, so nobody else is at the same work.
pub async fn keep_before_upgrade(path: &Path, version: i64) -> Result<()> {
    let kept = before_upgrade(path, version);
    let partial = kept.with_added_extension("partial");
    let discard = || fs::remove_file(&partial).ok();
    discard();
    let copied = copy(path, &partial).await.and_then(|()| Ok(fs::rename(&partial, kept)?));
    discard();
    copied
}

pub fn kept_before_upgrades(path: &Path) -> Vec<PathBuf> {
    let names = schema::versions().map(|version| before_upgrade(path, version));
    names.filter(|name| name.is_file()).collect()
}

fn before_upgrade(path: &Path, version: i64) -> PathBuf {
    path.with_added_extension(format!("before-upgrade-{version}"))
}
