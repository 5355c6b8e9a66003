//! Keeps what is saved about a transcript unreadable without that transcript.
//!
//! A reader that stops in the middle of a session holds its latest words, credentials and all.
//! They are saved encrypted, under a key that is made from the transcript's own bytes and is never
//! stored. So they tell nobody anything new, and are gone when the transcript is.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use sha2::{Digest, Sha256};

/// Enough for several records, with their random ids and their times.
const SAMPLE_BYTES: u64 = 8 << 10;

pub struct Seal(LessSafeKey);

impl Seal {
    /// From both ends of the file's first `length` bytes, so a file that was rewritten has another.
    pub fn of(file: &mut File, length: u64) -> io::Result<Self> {
        let mut sample = Vec::new();
        for start in [0, length.saturating_sub(SAMPLE_BYTES)] {
            file.seek(SeekFrom::Start(start))?;
            file.take(length.min(SAMPLE_BYTES)).read_to_end(&mut sample)?;
        }
        let key = UnboundKey::new(&CHACHA20_POLY1305, &Sha256::digest(sample));
        Ok(Self(LessSafeKey::new(key.expect("the digest is as long as a key"))))
    }

    pub fn close(&self, mut state: Vec<u8>) -> io::Result<Vec<u8>> {
        let nonce: [u8; NONCE_LEN] = rand::random();
        self.0
            .seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut state)
            .map_err(|_| io::Error::other("the state is too large to encrypt"))?;
        state.extend(nonce);
        Ok(state)
    }

    /// `None` if it was closed with another seal, or is damaged.
    pub fn open<'a>(&self, sealed: &'a mut [u8]) -> Option<&'a mut [u8]> {
        let (state, nonce) = sealed.split_last_chunk_mut()?;
        self.0.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), state).ok()
    }
}
