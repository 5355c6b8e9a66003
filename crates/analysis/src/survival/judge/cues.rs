//! A quick test of how much of a claim a sentence could have, by the first letters of its words.
//! Reading a sentence costs a hundred times as much, and most sentences are about other things.

use crate::survival::reading::{Statement, Term};

const BITS: usize = 1_024;
const LONGEST_CUE: usize = 4;

/// How the words of a text begin, as a Bloom filter.
pub struct Openings {
    bits: [u64; BITS / 64],
    is_ascii: bool,
}

impl Openings {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut openings = Self { bits: [0; BITS / 64], is_ascii: true };
        for text in texts {
            openings.is_ascii &= text.is_ascii();
            let bytes = text.as_bytes();
            let mut previous = b' ';
            for (at, byte) in bytes.iter().enumerate() {
                let is_hump = previous.is_ascii_lowercase() && byte.is_ascii_uppercase();
                if is_hump || !previous.is_ascii_alphabetic() {
                    openings.add(&bytes[at..]);
                }
                previous = *byte;
            }
        }
        openings
    }

    fn add(&mut self, word: &[u8]) {
        let mut cue = 0;
        for letter in word.iter().take(LONGEST_CUE).take_while(|byte| byte.is_ascii_alphabetic()) {
            cue = extended(cue, *letter);
            self.bits[bit(cue) / 64] |= 1 << (bit(cue) % 64);
        }
    }

    fn has(&self, cue: Cue) -> bool {
        match cue {
            Cue::Letters(bit) => self.bits[bit / 64] & 1 << (bit % 64) != 0,
            Cue::OtherScript => !self.is_ascii,
            Cue::None => true,
        }
    }
}

#[derive(Clone, Copy)]
enum Cue {
    Letters(usize),
    OtherScript,
    None,
}

impl Cue {
    fn of(word: &str) -> Self {
        let letters = word.bytes().take_while(u8::is_ascii_alphabetic).count();
        // A stem may end otherwise than its word: "copi" and "copy", "file" and "filing".
        let certain = if word[..letters].ends_with(['e', 'i', 'y']) && letters > 2 {
            letters - 1
        } else {
            letters
        };
        match certain {
            0 if word.is_ascii() => Self::None,
            0 => Self::OtherScript,
            _ => Self::Letters(bit(word.bytes().take(certain.min(LONGEST_CUE)).fold(0, extended))),
        }
    }
}

fn extended(cue: u32, letter: u8) -> u32 {
    cue << 8 | u32::from(letter.to_ascii_lowercase())
}

fn bit(cue: u32) -> usize {
    (cue.wrapping_mul(0x9e37_79b1) >> 16) as usize % BITS
}

/// For each term of a claim, its share of the claim's weight and how any word for it begins.
pub struct Cues(Vec<(f64, Vec<Cue>)>);

impl Cues {
    pub fn of(claim: &Statement) -> Self {
        let total: f64 = claim.terms.iter().map(|mention| mention.term.weight()).sum();
        let cues = |term: &Term| term.spellings().into_iter().map(Cue::of).collect();
        Self(
            claim
                .terms
                .iter()
                .map(|found| (found.term.weight() / total, cues(&found.term)))
                .collect(),
        )
    }

    /// The share of the claim that a text with these openings may have.
    pub fn share_in(&self, openings: &Openings) -> f64 {
        let absent = self.0.iter().filter(|(_, cues)| !cues.iter().any(|cue| openings.has(*cue)));
        1.0 - absent.map(|(share, _)| share).sum::<f64>()
    }
}
