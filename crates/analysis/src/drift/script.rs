//! The writing systems that terms are told apart by.

use strum::FromRepr;
use unicode_script::{Script, UnicodeScript};

/// Stored in the low bits of each hashed term, so the numbers never change. Kana come after Han
/// because a pair of the two is Japanese.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, FromRepr)]
#[repr(u8)]
pub enum Writing {
    Other = 0,
    Latin = 1,
    Cyrillic = 2,
    Greek = 3,
    Arabic = 4,
    Hebrew = 5,
    Devanagari = 6,
    Thai = 7,
    Hangul = 8,
    Han = 9,
    Kana = 10,
}

impl Writing {
    pub fn of(letter: char) -> Self {
        match letter.script() {
            Script::Latin => Self::Latin,
            Script::Cyrillic => Self::Cyrillic,
            Script::Greek => Self::Greek,
            Script::Arabic => Self::Arabic,
            Script::Hebrew => Self::Hebrew,
            Script::Devanagari => Self::Devanagari,
            Script::Thai => Self::Thai,
            Script::Hangul => Self::Hangul,
            Script::Han => Self::Han,
            Script::Hiragana | Script::Katakana => Self::Kana,
            // Unicode gives the long-vowel mark of katakana to no script.
            _ if letter == 'ー' => Self::Kana,
            _ => Self::Other,
        }
    }

    /// Whether spaces are no guide to its words.
    pub fn is_read_in_pairs(self) -> bool {
        matches!(self, Self::Thai | Self::Hangul | Self::Han | Self::Kana)
    }
}
