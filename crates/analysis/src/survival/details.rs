//! The share of a session's specific details (numbers, paths, identifiers) that a summary keeps.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::byte_set::ByteSet;

/// With this many, a share is right to within about five points, and exact in a short session.
const SAMPLE: usize = 512;

/// The details with the lowest hashes, in order: an even sample of all that were ever seen,
/// whatever the length of the session.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Details(Vec<u32>);

impl Details {
    pub fn add(&mut self, text: &str) {
        for hash in hashes(text) {
            if self.0.get(SAMPLE - 1).is_none_or(|highest| hash < *highest)
                && let Err(at) = self.0.binary_search(&hash)
            {
                self.0.truncate(SAMPLE - 1);
                self.0.insert(at, hash);
            }
        }
    }

    /// None if there were no details to keep.
    pub fn share_in<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Option<f64> {
        let sampled = texts.flat_map(hashes).filter(|hash| self.0.binary_search(hash).is_ok());
        let kept: FxHashSet<u32> = sampled.collect();
        (!self.0.is_empty()).then(|| kept.len() as f64 / self.0.len() as f64)
    }
}

/// A path counts by its last part, since a summary seldom repeats the folders above it.
fn hashes(text: &str) -> impl Iterator<Item = u32> {
    marked_words(text).filter_map(|word| {
        let end = word.iter().rposition(u8::is_ascii_alphanumeric)?;
        let start = word[..end].iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1);
        let name = &word[start..=end];
        is_detail(name).then(|| xxh3_64(name) as u32)
    })
}

/// The words that have more than small letters in them. No other can be a detail.
fn marked_words(text: &str) -> impl Iterator<Item = &[u8]> {
    static MARKS: ByteSet = ByteSet::CAPITALS_AND_DIGITS.and(b"_.");
    static IN_WORDS: ByteSet = ByteSet::ALPHANUMERIC.and(b"_./");
    IN_WORDS.runs_with(&MARKS, text).map(str::as_bytes)
}

/// A single digit is too common to tell anything, and "e.g" is no file.
fn is_detail(word: &[u8]) -> bool {
    word.windows(2).any(|pair| match pair {
        [b'0'..=b'9' | b'_', _] | [_, b'0'..=b'9'] | [b'a'..=b'z', b'A'..=b'Z'] => true,
        [b'.', _] => word.len() > 3,
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn numbers_paths_and_identifiers_count_and_words_do_not() {
        let mut details = Details::default();
        details.add("Step 1, e.g. set maxRetries and MAX_AGE to 250 in /srv/app/config.toml.");
        let share = |summary| details.share_in([summary].into_iter());
        assert_eq!(share("Step 1 set things, e.g. in the app."), Some(0.0));
        assert_eq!(share("`config.toml` has 250."), Some(0.5));
        assert_eq!(share("maxRetries, MAX_AGE: 250 (app/config.toml)"), Some(1.0));
    }

    #[test]
    fn a_long_session_is_sampled_evenly() {
        let names = |count| (0..count).map(|number| format!("file_{number}")).join(" ");
        let mut details = Details::default();
        details.add(&names(20_000));
        assert_eq!(details.0.len(), SAMPLE);
        let share = details.share_in([names(5_000).as_str()].into_iter()).unwrap();
        assert!((share - 0.25).abs() < 0.05, "{share}");
    }
}
