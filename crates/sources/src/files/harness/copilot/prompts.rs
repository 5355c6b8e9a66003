//! The user's messages that Copilot quotes beside a summary: the first, and the latest that fit.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

/// These two are just under what release 1.0.102 was seen to keep.
const FIRST_BYTES: usize = 5_900;
const LATEST_BYTES: usize = 23_900;
/// The tags around each.
const FRAME_BYTES: usize = 32;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Prompts {
    first: Option<String>,
    latest: VecDeque<String>,
}

impl Prompts {
    pub fn add(&mut self, text: &str) {
        let start = |bytes| text[..text.floor_char_boundary(bytes)].to_owned();
        if self.first.is_none() {
            self.first = Some(start(FIRST_BYTES));
            return;
        }
        self.latest.push_back(start(LATEST_BYTES - FRAME_BYTES));
        while self.latest.iter().map(|it| it.len() + FRAME_BYTES).sum::<usize>() > LATEST_BYTES {
            self.latest.pop_front();
        }
    }

    pub fn quoted(&self) -> impl Iterator<Item = &str> {
        self.first.iter().chain(&self.latest).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_makes_way() {
        let mut prompts = Prompts::default();
        for (letter, length) in [("a", 9_000), ("b", 20_000), ("c", 5_000), ("d", 9)] {
            prompts.add(&letter.repeat(length));
        }
        assert_eq!(Vec::from_iter(prompts.quoted().map(str::len)), [FIRST_BYTES, 5_000, 9]);
    }
}
