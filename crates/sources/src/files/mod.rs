//! Files of events and the transcripts of agent harnesses, told apart by their content.
//!
//! [`unpack`] turns bytes into text, [`Records`] cuts text into JSON records, and a [`Reader`]
//! turns records into events. Each holds only a little at a time, and a reader can be saved and
//! picked up again, which is how a live transcript is followed.

mod event_file;
mod harness;
mod identity;
mod records;
#[cfg(test)]
mod tests;
mod unpack;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::Event;
use seamwatch_model::limits::FUTURE;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::event_file::EventFile;
pub use self::event_file::{OPENING_EVENTS, opening};
use self::harness::Transcript;
pub(crate) use self::harness::codex_call_failed;
pub use self::harness::{Detail, Harness, describe_call, event_folder, resume, sub_agent_session};
pub use self::identity::IdHash;
use self::records::Piece;
pub use self::records::Records;
pub use self::unpack::{is_packed, unpack};

/// How many records or damaged lines may go by before one shows what kind of file this is.
const PATIENCE: usize = 1_000;

static SESSION_ID: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").expect("the pattern is valid")
});

/// What a reader has given out and its caller has not yet taken.
#[derive(Debug)]
pub struct Output {
    /// A server refuses events from far in the future, and so must whoever stands in for one.
    now: Timestamp,
    /// Every one has an id, and is valid.
    pub events: Vec<Event>,
    pub notes: Vec<Note>,
}

impl Output {
    pub fn new(now: Timestamp) -> Self {
        Self { now, events: Vec::new(), notes: Vec::new() }
    }

    /// Adds a transcript's events. Their times are capped, which keeps their order.
    fn extend_with<T>(&mut self, read: impl FnOnce(&mut Vec<Event>) -> T) -> T {
        let (start, latest) = (self.events.len(), self.now + FUTURE / 2);
        let outcome = read(&mut self.events);
        for event in &mut self.events[start..] {
            event.timestamp = event.timestamp.min(Some(latest));
        }
        outcome
    }
}

/// Something about a line that the user should be told.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub line: u64,
    pub kind: NoteKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NoteKind {
    /// An event was read less a field that was not understood, or a fork less its history.
    Ignored,
    /// A transcript has text that is not a record, as harnesses leave behind.
    Damaged,
    /// An event file has something that a server would refuse, which was left out.
    Invalid,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

/// The file is of no kind that can be read. The note is about its first line of text.
#[derive(Debug, thiserror::Error)]
#[error("neither events nor a known harness's transcript ({0})")]
pub struct Unrecognised(Note);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reader {
    /// Not saved, since it need not be UTF-8. It is set again by [`Self::resume`].
    #[serde(skip)]
    path: PathBuf,
    /// The session id in the file's name.
    file_session: Option<String>,
    format: Format,
    event_file: EventFile,
    #[serde(skip)]
    detail: Detail,
}

#[derive(Debug, Serialize, Deserialize)]
enum Format {
    /// With what there will be to say about the lines so far, should they be meant as events.
    Unknown(Vec<Note>),
    Events,
    Transcript(Box<Transcript>),
}

impl Default for Format {
    fn default() -> Self {
        Self::Unknown(Vec::new())
    }
}

impl Reader {
    pub fn new(detail: Detail) -> Self {
        Self { detail, ..Self::default() }
    }

    /// Starts on a file. One reader takes all the files of a command in turn, so that events which
    /// look alike and have no time or id are told apart across them.
    pub fn open(&mut self, path: impl AsRef<Path>) {
        self.resume(path.as_ref());
        let file_name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.file_session = SESSION_ID.find(&file_name).map(|id| id.as_str().to_owned());
        self.format = Format::default();
        self.event_file.open();
    }

    /// The number by which a file of events is told from others that [open](opening) alike.
    pub fn log(&mut self) -> &mut Option<u64> {
        &mut self.event_file.log
    }

    /// Tells a reader that was saved where its file is.
    pub fn resume(&mut self, path: &Path) {
        path.clone_into(&mut self.path);
    }

    pub fn read(&mut self, piece: Piece, output: &mut Output) -> Result<(), Unrecognised> {
        if let Ok(record) = &piece.record {
            self.recognise(record, output);
        }
        let line = piece.line;
        let note = match (piece.record, &mut self.format) {
            (Err(damage), Format::Events) => {
                Note { line, kind: NoteKind::Invalid, message: damage.to_string() }
            }
            (Err(damage), _) => Note { line, kind: NoteKind::Damaged, message: damage.to_string() },
            (Ok(record), Format::Transcript(transcript)) => {
                let history = output.extend_with(|events| {
                    let history = transcript.read_history(&record, &self.path, events);
                    transcript.read(&record, events);
                    history
                });
                let Err(missing) = history else { return Ok(()) };
                Note { line, kind: NoteKind::Ignored, message: missing.to_string() }
            }
            (Ok(_), Format::Events) if piece.garbled => {
                let message = "not valid UTF-8; save the file as UTF-8".to_owned();
                Note { line, kind: NoteKind::Invalid, message }
            }
            (Ok(record), Format::Events) => {
                self.event_file.read(line, &record, output);
                return Ok(());
            }
            (Ok(_), Format::Unknown(_)) => {
                let message = "an event needs `type`, `agent` and `session`".to_owned();
                Note { line, kind: NoteKind::Invalid, message }
            }
        };
        match &mut self.format {
            Format::Unknown(notes) if notes.len() == PATIENCE => return self.finish(output),
            Format::Unknown(notes) => notes.push(note),
            _ => output.notes.push(note),
        }
        Ok(())
    }

    /// Takes up the format that `record` shows. It may change, where files were joined.
    fn recognise(&mut self, record: &Value, output: &mut Output) {
        let harness = Harness::of(record).filter(|_| !EventFile::names_its_session(record));
        let format = match (harness, &self.format) {
            (Some(harness), Format::Transcript(known)) if Harness::from(&**known) == harness => {
                return;
            }
            (Some(harness), Format::Unknown(_) | Format::Transcript(_)) => {
                self.transcript(harness, record)
            }
            (Some(harness), Format::Events) if !EventFile::resembles(record) => {
                self.transcript(harness, record)
            }
            (None, Format::Unknown(_)) if EventFile::resembles(record) => Format::Events,
            (None, Format::Transcript(_)) if EventFile::names_its_session(record) => Format::Events,
            _ => return,
        };
        let is_events = matches!(format, Format::Events);
        match std::mem::replace(&mut self.format, format) {
            Format::Unknown(notes) if is_events => {
                let invalid = |note| Note { kind: NoteKind::Invalid, ..note };
                output.notes.extend(notes.into_iter().map(invalid));
            }
            // A transcript is full of records that mean nothing here.
            Format::Unknown(notes) => {
                output.notes.extend(notes.into_iter().filter(|it| it.kind == NoteKind::Damaged));
            }
            Format::Transcript(mut ended) => output.extend_with(|events| ended.finish(events)),
            Format::Events => {}
        }
    }

    fn transcript(&mut self, harness: Harness, first: &Value) -> Format {
        let transcript = Transcript::new(harness, self.file_session.take(), first, self.detail);
        Format::Transcript(Box::new(transcript))
    }

    /// Gives out the events that are complete unless the harness writes out of order.
    pub fn release(&mut self, output: &mut Output) {
        if let Format::Transcript(transcript) = &mut self.format {
            output.extend_with(|events| transcript.release(events));
        }
    }

    /// Gives out the events that are complete if the harness has written all that it has.
    pub fn settle(&mut self, output: &mut Output) {
        if let Format::Transcript(transcript) = &mut self.format {
            output.extend_with(|events| transcript.settle(events));
        }
    }

    /// Gives out every event as it stands. Reading may still go on afterwards.
    pub fn finish(&mut self, output: &mut Output) -> Result<(), Unrecognised> {
        match &mut self.format {
            Format::Unknown(notes) => notes.first().cloned().map(Unrecognised).map_or(Ok(()), Err),
            Format::Events => Ok(()),
            Format::Transcript(transcript) => {
                output.extend_with(|events| transcript.finish(events));
                Ok(())
            }
        }
    }
}
