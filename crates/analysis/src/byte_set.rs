//! Sets of bytes, for loops that run over all of a session's text.

use std::iter;

/// A lookup takes no branch, where a chain of comparisons takes several that cannot be foreseen.
#[derive(Clone, Copy)]
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const DIGITS: Self = Self::EMPTY.and(b"0123456789");
    pub const CAPITALS_AND_DIGITS: Self = Self::DIGITS.and(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    pub const ALPHANUMERIC: Self = Self::CAPITALS_AND_DIGITS.and(b"abcdefghijklmnopqrstuvwxyz");
    pub const EMPTY: Self = Self([false; 256]);

    pub const fn and(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = true;
            bytes = rest;
        }
        self
    }

    /// All other bytes, those of every character beyond ASCII included.
    pub const fn complement(mut self) -> Self {
        let mut byte = 0;
        while byte < self.0.len() {
            self.0[byte] = !self.0[byte];
            byte += 1;
        }
        self
    }

    /// With the bytes of every character beyond ASCII.
    pub const fn and_beyond_ascii(mut self) -> Self {
        let mut byte = 0x80;
        while byte < self.0.len() {
            self.0[byte] = true;
            byte += 1;
        }
        self
    }

    #[inline]
    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }

    pub fn is_in(&self, text: &str) -> bool {
        text.bytes().any(|byte| self.has(byte))
    }

    /// How many of these `bytes` starts with.
    #[inline]
    pub fn span(&self, bytes: &[u8]) -> usize {
        bytes.iter().position(|byte| !self.has(*byte)).unwrap_or(bytes.len())
    }

    /// The unbroken runs of these bytes that hold one of `marks`, which are among them and ASCII.
    /// Where marks are rare, that is much quicker than cutting out every run.
    pub fn runs_with<'a>(&self, marks: &Self, mut rest: &'a str) -> impl Iterator<Item = &'a str> {
        iter::from_fn(move || {
            let mark = rest.bytes().position(|byte| marks.has(byte))?;
            let (before, after) = rest.as_bytes().split_at(mark);
            let start = before.iter().rposition(|byte| !self.has(*byte)).map_or(0, |gap| gap + 1);
            let end = mark + self.span(after);
            let run = &rest[start..end];
            rest = &rest[end..];
            Some(run)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_runs_with_a_mark_are_cut_out() {
        let runs = |set: ByteSet| Vec::from_iter(set.runs_with(&ByteSet::DIGITS, "é1x, no a2é"));
        assert_eq!(runs(ByteSet::ALPHANUMERIC), ["1x", "a2"]);
        assert_eq!(runs(ByteSet::EMPTY.and(b" ").complement()), ["é1x,", "a2é"]);
    }
}
