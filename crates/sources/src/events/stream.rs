//! Splits a body into its events, one at a time, so that a limit stops it early.

use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::error::Category;

use super::BatchError;
use super::tape::Tape;

/// What people write that is not JSON, by how it starts. The parser only says what it expected.
const HABITS: [(&[&str], &str); 5] = [
    (&["//", "/*", "#"], "remove the comment"),
    (&["```"], "remove the Markdown fence"),
    (&["'", "“"], "use straight double quotes"),
    (&["True", "False", "None"], "write true, false or null"),
    (&["\0"], "save it as UTF-8, or as UTF-16 with a byte-order mark"),
];

/// The values of a text: side by side, in arrays, or both, as when files are joined end to end.
pub struct Tapes<'a> {
    text: &'a str,
    rest: &'a str,
    in_array: bool,
    after_value: bool,
    read: usize,
    tape: Tape<'a>,
}

impl<'a> Tapes<'a> {
    pub fn new(text: &'a str) -> Result<Self, BatchError> {
        match skip_space(text) {
            "" => Err(BatchError::NotJson("the body is empty; send JSON events".to_owned())),
            rest => Ok(Self {
                text,
                rest,
                in_array: false,
                after_value: false,
                read: 0,
                tape: Tape::default(),
            }),
        }
    }

    /// The next value. After an error, there is none to ask for.
    pub fn advance(&mut self) -> Result<Option<&Tape<'a>>, BatchError> {
        loop {
            self.rest = skip_space(self.rest);
            match self.rest.as_bytes().first() {
                Some(b'[') if !self.in_array => (self.in_array, self.after_value) = (true, false),
                Some(b']') if self.in_array => (self.in_array, self.after_value) = (false, true),
                Some(b',') if self.after_value => self.after_value = false,
                Some(_) => return self.value().map(Some),
                None if self.in_array => {
                    let cause = "the JSON is cut short: its array is never closed";
                    return Err(BatchError::NotJson(cause.to_owned()));
                }
                None => return Ok(None),
            }
            self.rest = &self.rest[1..];
        }
    }

    fn value(&mut self) -> Result<&Tape<'a>, BatchError> {
        let mut json = serde_json::Deserializer::from_str(self.rest);
        (&mut self.tape).deserialize(&mut json).map_err(|error| self.refusal(&error))?;
        self.rest = &self.rest[json.into_iter::<IgnoredAny>().byte_offset()..];
        self.after_value = true;
        self.read += 1;
        Ok(&self.tape)
    }

    fn habit_at(&self, error: &serde_json::Error) -> Option<&'static str> {
        let line = self.rest.split('\n').nth(error.line().checked_sub(1)?)?;
        let found = line.get(error.column().checked_sub(1)?..)?;
        let habit = HABITS.iter().find(|(starts, _)| starts.iter().any(|it| found.starts_with(it)));
        habit.map(|&(_, cause)| cause)
    }

    /// Words `error`, whose position counts from the start of the current value.
    fn refusal(&self, error: &serde_json::Error) -> BatchError {
        let report = error.to_string();
        let cause = report.rsplit_once(" at line ").map_or(report.as_str(), |(cause, _)| cause);
        let before = &self.text[..self.text.len() - self.rest.len()];
        let line = before.matches('\n').count() + error.line();
        let indent = before.rsplit('\n').next().filter(|_| error.line() == 1).map_or(0, str::len);
        let place = format!("event {}, line {line}, column {}", self.read, indent + error.column());
        match error.classify() {
            Category::Data => BatchError::TooLarge(format!("event {} {cause}", self.read)),
            Category::Eof => BatchError::NotJson(format!("the JSON is cut short ({place})")),
            Category::Syntax | Category::Io => {
                let cause = self.habit_at(error).unwrap_or(cause);
                BatchError::NotJson(format!("the body is not JSON: {cause} ({place})"))
            }
        }
    }
}

/// A byte-order mark counts as space, since each joined file may bring one. So does the
/// end-of-file mark that Windows' `copy` appends.
fn skip_space(text: &str) -> &str {
    text.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{1a}'))
}
