//! Sets of bytes, for loops that run over all of a session's text.

/// A lookup takes no branch, where a chain of comparisons takes several that cannot be foreseen.
#[derive(Clone, Copy)]
pub struct ByteSet([bool; 256]);

impl ByteSet {
    pub const CAPITALS_AND_DIGITS: Self = Self::EMPTY.and(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789");
    pub const ALPHANUMERIC: Self = Self::CAPITALS_AND_DIGITS.and(b"abcdefghijklmnopqrstuvwxyz");
    pub const EMPTY: Self = Self([false; 256]);

    pub const fn and(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            self.0[*byte as usize] = true;
            bytes = rest;
        }
        self
    }

    pub fn has(&self, byte: u8) -> bool {
        self.0[usize::from(byte)]
    }
}
