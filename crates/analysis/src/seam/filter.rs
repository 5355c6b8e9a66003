//! A Bloom filter. As it fills it takes more things for seen, and never a seen one for new.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// It takes `WORDS` 64-bit words, once something is put in it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Filter<const WORDS: usize>(Vec<u64>);

impl<const WORDS: usize> Filter<WORDS> {
    /// Says whether `item` was new.
    #[inline]
    pub fn insert(&mut self, item: impl Hash) -> bool {
        if self.0.len() != WORDS {
            self.0 = vec![0; WORDS];
        }
        let (word, bits) = Self::place(item);
        let was_new = self.0[word] & bits != bits;
        self.0[word] |= bits;
        was_new
    }

    pub fn contains(&self, item: impl Hash) -> bool {
        let (word, bits) = Self::place(item);
        self.0.get(word).is_some_and(|word| word & bits == bits)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// All of an item's bits lie in one word, so that it costs one read of memory.
    fn place(item: impl Hash) -> (usize, u64) {
        let hash = FxBuildHasher.hash_one(item);
        let bit = |shift: u32| 1 << (hash >> shift & 63);
        ((hash >> 18) as usize % WORDS, bit(0) | bit(6) | bit(12))
    }
}
