//! New files that only their owner can read.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;

use anyhow::Context;
use tempfile::NamedTempFile;

/// The file appears whole or not at all, and never in the place of another.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> anyhow::Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().unwrap_or(path);
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;

        let mut file = NamedTempFile::new_in(folder)?;
        fill(file.as_file_mut())?;
        file.persist_noclobber(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
