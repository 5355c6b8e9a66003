//! Finds a few hundred keywords in one pass, in any letter case.
//!
//! An automaton takes a step for each byte, and each step waits for the one before. This looks up
//! each window of four bytes in a table, and no look waits for another.

use super::Span;

const WINDOW: usize = 4;
/// The windows that start in this many bytes are looked up together.
const BLOCK: usize = 16;
/// A letter's lowest five bits are the same in both cases.
const FOLDED: u8 = 0b1_1111;
/// With fewer, a harmless window too often has the hash of a keyword's.
const HASH_BITS: u32 = 18;
const LISTED_WORDS: usize = (1 << HASH_BITS) / 32;
const LISTS: usize = 512;

type Block = [u8; BLOCK + WINDOW - 1];

pub struct Keywords<T> {
    /// A bit for each hash of a window, so that it fits in the processor's nearest cache.
    listed: Box<[u32; LISTED_WORDS]>,
    lists: Vec<Vec<Entry<T>>>,
}

#[derive(Clone)]
struct Entry<T> {
    window: u32,
    /// Where the window starts in the keyword.
    offset: usize,
    keyword: &'static str,
    meaning: T,
}

impl<T: Copy> Keywords<T> {
    /// Each keyword has at least three bytes.
    pub fn new(keywords: impl Iterator<Item = (&'static str, T)>) -> Self {
        let mut listed = Box::new([0; LISTED_WORDS]);
        let mut lists = vec![Vec::new(); LISTS];
        for (keyword, meaning) in keywords {
            let offset = rarest_window(keyword);
            let bytes = &keyword.as_bytes()[offset..];
            for last in bytes.get(3).map_or(0..=FOLDED, |&byte| byte..=byte) {
                let window = window_at(&[bytes[0], bytes[1], bytes[2], last], 0);
                listed[hash(window) / 32] |= 1 << (hash(window) % 32);
                lists[hash(window) % LISTS].push(Entry { window, offset, keyword, meaning });
            }
        }
        Self { listed, lists }
    }

    /// Reports every keyword, even those that overlap.
    pub fn find_each(&self, text: &str, mut found: impl FnMut(Span, T)) {
        for from in (0..text.len()).step_by(BLOCK) {
            let rest = &text.as_bytes()[from..];
            let mut padded = [0; _];
            let block = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            let mut candidates = self.candidates(block);
            while candidates != 0 {
                let at = candidates.trailing_zeros() as usize;
                self.confirm(text, from + at, window_at(block, at), &mut found);
                candidates &= candidates - 1;
            }
        }
    }

    /// A bit for each window of the block. Most of the time goes here, so it has no branch.
    fn candidates(&self, block: &Block) -> u32 {
        let is_listed = |hash: usize| self.listed[hash / 32] >> (hash % 32) & 1;
        (0..BLOCK).rev().fold(0, |bits, at| bits * 2 + is_listed(hash(window_at(block, at))))
    }

    fn confirm(&self, text: &str, at: usize, window: u32, found: &mut impl FnMut(Span, T)) {
        for entry in self.lists[hash(window) % LISTS].iter().filter(|it| it.window == window) {
            let Some(start) = at.checked_sub(entry.offset) else { continue };
            let span = start..start + entry.keyword.len();
            if text.get(span.clone()).is_some_and(|it| it.eq_ignore_ascii_case(entry.keyword)) {
                found(span, entry.meaning);
            }
        }
    }
}

/// Where the window starts that ordinary text is least likely to have.
fn rarest_window(keyword: &str) -> usize {
    const COMMONEST_LAST: &[u8] = b"wfgmpudhclrsnioate ";
    let commonness = |byte: &u8| COMMONEST_LAST.iter().position(|it| (it ^ byte) & FOLDED == 0);
    let windows = keyword.as_bytes().windows(WINDOW).enumerate();
    let rarest = windows.min_by_key(|(_, it)| it.iter().filter_map(commonness).sum::<usize>());
    rarest.map_or(0, |(offset, _)| offset)
}

fn window_at(bytes: &[u8], at: usize) -> u32 {
    let window = bytes[at..].first_chunk().copied().map_or(0, u32::from_le_bytes);
    window & u32::from_le_bytes([FOLDED; WINDOW])
}

/// Fibonacci hashing.
fn hash(window: u32) -> usize {
    (window.wrapping_mul(0x9E37_79B1) >> (u32::BITS - HASH_BITS)) as usize
}
