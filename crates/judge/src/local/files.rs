//! The model's files, and where they come from.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Failure;
use super::hub::Hub;

pub const REPOSITORY: &str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli";
pub const REVISION: &str = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb";

pub const TOKENIZER: ModelFile = ModelFile {
    name: "tokenizer.json",
    bytes: 8_656_646,
    sha256: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
};

pub const WEIGHTS: ModelFile = ModelFile {
    name: "model.safetensors",
    bytes: 368_877_646,
    sha256: "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
};

#[derive(Debug, Clone)]
pub enum Source {
    Hub(Hub),
    /// Holds the pinned revision's `model.safetensors` and `tokenizer.json`.
    Folder(PathBuf),
}

impl Source {
    /// Hugging Face, as the environment configures it.
    pub fn hub() -> Self {
        Self::Hub(Hub::from_environment())
    }

    /// The path of an intact copy of `file`.
    pub(super) fn provide(&self, file: &ModelFile) -> Result<PathBuf, Failure> {
        match self {
            Self::Hub(hub) => hub.provide(file),
            Self::Folder(folder) => {
                let path = folder.join(file.name);
                file.verify(&path).map(|()| path)
            }
        }
    }
}

pub struct ModelFile {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

impl ModelFile {
    /// Damaged weights would still give answers, and the decision is fitted to these alone.
    pub fn verify(&self, path: &Path) -> Result<(), Failure> {
        let copied = File::open(path).and_then(|file| self.copy(file, io::sink()));
        copied.map_err(|source| Failure::Read { path: path.to_owned(), source })
    }

    /// Fails unless what it copied is this file.
    pub fn copy(&self, from: impl Read, mut to: impl Write) -> io::Result<()> {
        let mut from = from.take(self.bytes + 1);
        let mut hash = Sha256::new();
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = from.read(&mut buffer)? {
            hash.update(&buffer[..length]);
            to.write_all(&buffer[..length])?;
        }
        if hex::encode(hash.finalize()) != self.sha256 {
            let problem = format!("it is damaged, or is not from {REPOSITORY} at {REVISION}");
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        }
        Ok(())
    }
}
