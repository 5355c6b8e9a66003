//! A token that stands for the user's account, where a server cannot tell accounts apart. It lies
//! in a file that only that account can read, and the commands and the Python client look there.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use secrecy::{ExposeSecret, SecretString};
use tempfile::NamedTempFile;

use super::connection::default_state_dir;
use crate::service::new_secret;

const FILE: &str = "owner.token";

pub fn read() -> Option<SecretString> {
    let secret = fs::read_to_string(default_state_dir()?.join(FILE)).ok()?;
    Some(secret.trim()).filter(|secret| !secret.is_empty()).map(SecretString::from)
}

/// The token and its file. It outlasts the server, so that a restart signs nobody out.
pub fn read_or_create() -> anyhow::Result<(SecretString, PathBuf)> {
    let folder = default_state_dir().context("there is no home folder to keep a token in")?;
    let path = folder.join(FILE);
    let create = || -> io::Result<()> {
        fs::create_dir_all(&folder)?;
        // A temporary file is private to its owner.
        let mut file = NamedTempFile::new_in(&folder)?;
        writeln!(file, "{}", new_secret().expose_secret())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&path)?;
        Ok(())
    };
    // Another server may get there first, and its token is as good.
    if !path.exists()
        && let Err(error) = create()
        && !path.exists()
    {
        return Err(error).with_context(|| format!("cannot write {}", path.display()));
    }
    let secret = read().with_context(|| format!("cannot read a token from {}", path.display()))?;
    Ok((secret, path))
}
