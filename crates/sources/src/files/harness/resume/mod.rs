//! A new session, in a harness's own format, that goes on from an earlier point of a transcript.
//!
//! A context that was just about to be compacted would be compacted again at once. So the copy has
//! its older tool output cleared, and none of the token counts by which a harness decides to.
//! The transcript is read twice, so that only one record is held at a time.

mod claude_code;
mod codex;
mod pi;
mod room;

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use seamwatch_model::time::Timestamp;
use serde_json::Value;

use self::room::{Room, Size};
use super::Harness;
use super::fields::string;
use crate::files::{Output, Reader, Records};

/// How many records may come before one that names the working directory.
const OPENING_RECORDS: usize = 1_000;
/// Those of Claude Code and pi, Codex, OpenCode 1 and 2, Copilot CLI and OpenHands.
const DIRECTORY_FIELDS: [&str; 6] = [
    "/cwd",
    "/payload/cwd",
    "/info/directory",
    "/info/location/directory",
    "/data/context/cwd",
    "/workspace/working_dir",
];

pub struct NewSession {
    /// A UUID.
    pub id: String,
    pub now: Timestamp,
    pub directory: String,
    pub title: String,
    /// The path of the transcript that it is copied from.
    pub original: String,
    /// What the agent is told at the end.
    pub note: String,
}

/// What differs from one harness's records to another's.
trait Format {
    /// Whether the harness could open a file that starts with `record`.
    fn opens(&self, record: &Value) -> bool;

    fn is_compaction(&self, record: &Value) -> bool;

    /// Whether it is a message in the user's role, as a prompt is.
    fn is_users(&self, record: &Value) -> bool;

    /// The part of `record` that the model reads.
    fn message<'a>(&self, record: &'a Value) -> &'a Value;

    /// The tool outputs in that part.
    fn outputs<'a>(&self, record: &'a mut Value) -> Vec<&'a mut Value>;

    /// Makes `record` one of the new session's, or says that it is to be left out. `cut` is the
    /// first record that is not copied.
    fn adopt(&mut self, record: &mut Value, cut: &Value, new: &NewSession) -> bool;

    /// The records that end the new session.
    fn ending(&self, cut: &Value, new: &NewSession) -> Vec<Value>;

    /// Where in its folder of transcripts the harness looks for the session.
    fn place(&self, new: &NewSession) -> PathBuf;
}

/// The start of a transcript, up to the record that an event came from.
pub struct Resumption {
    format: Box<dyn Format>,
    cut: Value,
    room: Room,
}

impl Resumption {
    /// `None` if the harness cannot resume `text`, or no record of it gives the event `event_id`.
    /// `most_tokens` is the largest context that the session is known to have had.
    pub fn before(
        event_id: &str,
        harness: Harness,
        path: &Path,
        text: impl BufRead,
        most_tokens: u64,
    ) -> io::Result<Option<Self>> {
        let format: Box<dyn Format> = match harness {
            Harness::ClaudeCode => Box::<claude_code::ClaudeCode>::default(),
            Harness::Codex => Box::<codex::Codex>::default(),
            Harness::Pi => Box::new(pi::Pi),
            Harness::OpenCode | Harness::Copilot | Harness::OpenHands => return Ok(None),
        };
        let mut reader = Reader::default();
        reader.open(path);
        let mut sizes = Vec::new();
        for piece in Records::new(text) {
            let piece = piece?;
            let Ok(mut record) = piece.record.clone() else { continue };
            if sizes.is_empty() && !format.opens(&record) {
                break;
            }
            let mut output = Output::new(Timestamp::MAX);
            // A reader holds a prompt back in case an earlier response goes on, and a compaction
            // until later records have explained it.
            let is_compaction = format.is_compaction(&record);
            let read = reader.read(piece, &mut output);
            reader.release(&mut output);
            if read.is_err() || is_compaction && reader.finish(&mut output).is_err() {
                break;
            }
            let mut own = output.events.iter().filter(|event| event.inherited_from.is_none());
            if own.any(|event| event.id.as_deref() == Some(event_id)) {
                if !is_compaction && !format.is_users(&record) {
                    break;
                }
                let room = Room::share(&sizes, most_tokens);
                return Ok(Some(Self { format, cut: record, room }));
            }
            sizes.push(Size::of(&mut record, &*format));
        }
        Ok(None)
    }

    pub fn outputs_cleared(&self) -> u64 {
        self.room.outputs_cleared
    }

    /// Whether what cannot be cleared still fills most of the context.
    pub fn is_crowded(&self) -> bool {
        self.room.is_crowded
    }

    /// Where in its folder of transcripts the harness looks for the session.
    pub fn place(&self, new: &NewSession) -> PathBuf {
        self.format.place(new)
    }

    /// `text` is the same transcript again. It may have grown meanwhile.
    pub fn write(
        mut self,
        text: impl BufRead,
        new: &NewSession,
        mut out: impl Write,
    ) -> io::Result<()> {
        for (is_cleared, record) in self.room.clears.iter().zip(whole_records(text)) {
            let mut record = record?;
            if *is_cleared {
                self.format.outputs(&mut record).into_iter().for_each(room::clear);
            }
            if self.format.adopt(&mut record, &self.cut, new) {
                writeln!(out, "{record}")?;
            }
        }
        for record in self.format.ending(&self.cut, new) {
            writeln!(out, "{record}")?;
        }
        out.flush()
    }
}

/// The directory that the session of a transcript began in.
pub fn working_directory(text: impl BufRead) -> Option<String> {
    whole_records(text).take(OPENING_RECORDS).map_while(Result::ok).find_map(|record| {
        DIRECTORY_FIELDS.iter().find_map(|field| string(record.pointer(field)?)).map(str::to_owned)
    })
}

fn whole_records(text: impl BufRead) -> impl Iterator<Item = io::Result<Value>> {
    Records::new(text).filter_map(|piece| piece.map(|piece| piece.record.ok()).transpose())
}

/// As the harnesses write a time.
fn to_the_millisecond(time: Timestamp) -> String {
    time.to_utc().format("%Y-%m-%dT%H:%M:%S%.3fZ").to_string()
}

/// Changes a field that is there, and adds none.
fn replace(record: &mut Value, pointer: &str, value: impl Into<Value>) {
    if let Some(field) = record.pointer_mut(pointer) {
        *field = value.into();
    }
}

/// Sets every number in `value` to zero.
fn zero(value: &mut Value) {
    match value {
        Value::Number(_) => *value = 0.into(),
        Value::Array(items) => items.iter_mut().for_each(zero),
        Value::Object(fields) => fields.values_mut().for_each(zero),
        _ => {}
    }
}
