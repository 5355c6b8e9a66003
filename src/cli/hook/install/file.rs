//! Changes a settings file where it lies. Replacing it would lose its links, mode and owner.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::Path;

/// `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some),
    }
}

pub fn write(path: &Path, before: Option<&str>, after: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
    overwrite(&mut file, after).inspect_err(|_| {
        // The old text's room has not been given up, so this works even on a full disk.
        let _ = overwrite(&mut file, before.unwrap_or_default());
    })
}

fn overwrite(file: &mut File, text: &str) -> io::Result<()> {
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)?;
    file.sync_all()
}
