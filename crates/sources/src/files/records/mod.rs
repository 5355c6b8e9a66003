//! Cuts a stream of text into JSON records, holding one at a time.
//!
//! Records may come one a line, run together, pretty-printed or as the items of an array. After
//! damage, reading picks up again at the next whole record.

mod salvage;
mod scan;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io::{self, BufRead};
use std::sync::LazyLock;

use regex::bytes::Regex;
use seamwatch_model::limits::{BODY_BYTES, EVENT_VALUES};
use serde_json::Value;

use self::scan::{Scan, Stop};

/// An OpenCode export is one object with the whole session in its `messages` array.
static EXPORT_OPENING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s-u)\A\{\s*"info"\s*:.*"messages"\s*:\s*\[\z"#).expect("the pattern is valid")
});

/// A record, or why a stretch of text is not one.
#[derive(Debug, PartialEq)]
pub struct Piece {
    /// The line that it starts on, from 1.
    pub line: u64,
    pub record: Result<Value, Damage>,
    /// Bytes that are not UTF-8 were replaced.
    pub garbled: bool,
}

impl Piece {
    fn damaged(line: u64, damage: Damage) -> Self {
        Self { line, record: Err(damage), garbled: false }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("not a JSON object")]
    NotAnObject,
    #[error("not text; save the file as UTF-8, or as UTF-16 with a byte-order mark")]
    NotText,
    #[error("the record is cut short")]
    CutShort,
    #[error("not valid JSON: {0}")]
    Malformed(String),
    #[error("the record is over {} MiB", BODY_BYTES >> 20)]
    TooLarge,
    /// A tiny value takes many times its own size once it is parsed.
    #[error("the record holds over {EVENT_VALUES} JSON values")]
    TooIntricate,
    #[error("the file ends inside an array")]
    OpenArray,
}

pub struct Records<R> {
    input: R,
    /// The line of the next byte.
    line: u64,
    /// The text of the record being read, which stops growing once it is too large.
    text: Vec<u8>,
    in_array: bool,
    in_export: bool,
    ready: VecDeque<Piece>,
}

impl<R: BufRead> Records<R> {
    pub fn new(input: R) -> Self {
        Self::from_line(input, 1)
    }

    /// For input that is the rest of a file, from the start of `line`.
    pub fn from_line(input: R, line: u64) -> Self {
        let ready = VecDeque::new();
        Self { input, line, text: Vec::new(), in_array: false, in_export: false, ready }
    }

    /// The line that reading has reached.
    pub fn line(&self) -> u64 {
        self.line
    }

    /// Queues the next pieces, or none at the end of the input.
    fn read(&mut self) -> io::Result<()> {
        let first = self.skip_separators()?;
        let line = self.line;
        self.text.clear();
        let mut piece = match first {
            Some(b'{') => self.read_object(line)?,
            Some(_) => {
                self.in_array = false;
                self.read_rest_of_line()?;
                Piece::damaged(line, Damage::NotAnObject)
            }
            None if std::mem::take(&mut self.in_array) => Piece::damaged(line, Damage::OpenArray),
            None => return Ok(()),
        };
        let damaged = piece.record.is_err();
        if damaged && self.text.get(1) == Some(&0) {
            piece.record = Err(Damage::NotText);
        }
        self.ready.push_back(piece);
        let is_comment = self.text.starts_with(b"#") || self.text.starts_with(b"//");
        if damaged && !is_comment && !self.is_too_large() {
            self.ready.extend(salvage::trailing_records(&self.text, line));
        }
        Ok(())
    }

    /// Passes over what may lie between records, and returns the byte that follows.
    fn skip_separators(&mut self) -> io::Result<Option<u8>> {
        while let Some(&byte) = self.input.fill_buf()?.first() {
            match byte {
                b'\n' => self.line += 1,
                b'[' => self.in_array = true,
                b']' => self.in_array = false,
                b'}' if self.in_export => self.in_export = false,
                b' ' | b'\t' | b'\r' | b',' => {}
                // A crash can leave zeros, and joining files leaves their byte-order marks.
                0x00 | 0xEF | 0xBB | 0xBF => {}
                _ => return Ok(Some(byte)),
            }
            self.input.consume(1);
        }
        Ok(None)
    }

    fn read_object(&mut self, line: u64) -> io::Result<Piece> {
        let mut scan = Scan::default();
        loop {
            let bytes = self.input.fill_buf()?;
            let (length, stop) =
                if bytes.is_empty() { (0, Some(Stop::Broken)) } else { scan.advance(bytes) };
            self.take(length)?;
            match stop {
                Some(Stop::Closed | Stop::Broken) if self.is_too_large() => {
                    return Ok(Piece::damaged(line, Damage::TooLarge));
                }
                Some(Stop::Closed | Stop::Broken) if scan.values() > EVENT_VALUES => {
                    self.text.clear();
                    return Ok(Piece::damaged(line, Damage::TooIntricate));
                }
                Some(Stop::Closed) => break,
                Some(Stop::Broken) => return Ok(Piece::damaged(line, Damage::CutShort)),
                // The export's heading becomes a record, and so does each of its messages.
                Some(Stop::ArrayField) if self.opens_export(&scan) => {
                    (self.in_array, self.in_export) = (true, true);
                    self.text.extend(b"]}");
                    break;
                }
                Some(Stop::ArrayField) | None => {}
            }
        }
        let piece = salvage::parse(&self.text, line);
        // Damage may have swapped what is inside strings for what is outside, and then the brace
        // that seemed to close the record means nothing. An array may have no other line, though.
        if piece.record.is_err() && !self.in_array {
            self.read_rest_of_line()?;
        }
        Ok(piece)
    }

    fn opens_export(&self, scan: &Scan) -> bool {
        scan.array_fields() == 1 && EXPORT_OPENING.is_match(&self.text)
    }

    fn read_rest_of_line(&mut self) -> io::Result<()> {
        loop {
            let bytes = self.input.fill_buf()?;
            match memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()) {
                0 => return Ok(()),
                length => self.take(length)?,
            }
        }
    }

    /// Moves bytes that are already buffered into the record.
    fn take(&mut self, length: usize) -> io::Result<()> {
        let has_room = !self.is_too_large();
        let bytes = &self.input.fill_buf()?[..length];
        self.line += count_lines(bytes);
        if has_room {
            self.text.extend_from_slice(bytes);
        }
        self.input.consume(length);
        Ok(())
    }

    fn is_too_large(&self) -> bool {
        self.text.len() > BODY_BYTES
    }
}

impl<R: BufRead> Iterator for Records<R> {
    type Item = io::Result<Piece>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.ready.is_empty()
            && let Err(error) = self.read()
        {
            return Some(Err(error));
        }
        self.ready.pop_front().map(Ok)
    }
}

fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}
