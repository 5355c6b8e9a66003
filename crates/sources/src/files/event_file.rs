//! Files in seamwatch's own event format.

use std::io::BufRead;

use seamwatch_model::event::{Event, EventType};
use seamwatch_model::limits::FUTURE;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::identity::Occurrences;
use super::{Harness, Note, NoteKind, Output, Records};
use crate::events::parse_event;

/// How many events at the start of a file tell it from others.
pub const OPENING_EVENTS: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct EventFile {
    /// Counted within a file: the same event at the same instant in another file is a copy.
    timed: Occurrences,
    /// Counted across files: an agent may well do the same thing in two of them.
    untimed: Occurrences,
    /// Names the file in the ids of those events, whatever it is called and however it grows. Unless
    /// it is given, it is the hash of the first event.
    #[serde(default)]
    pub log: Option<u64>,
    /// The warnings already given about this file.
    warnings: Vec<String>,
}

impl EventFile {
    /// No harness's record does.
    pub fn names_its_session(record: &Value) -> bool {
        field(record, "agent").is_some() && field(record, "session").is_some()
    }

    /// Whether `record` is meant as an event, valid or not.
    pub fn resembles(record: &Value) -> bool {
        let kind = field(record, "type").and_then(Value::as_str).map(str::to_ascii_lowercase);
        let has_type = kind.is_some_and(|kind| kind.parse::<EventType>().is_ok());
        Self::names_its_session(record) || (has_type && record.get("uuid").is_none())
    }

    pub fn open(&mut self) {
        self.timed = Occurrences::default();
        self.log = None;
        self.warnings.clear();
    }

    pub fn read(&mut self, line: u64, record: &Value, output: &mut Output) {
        let mut note = |kind, message| output.notes.push(Note { line, kind, message });
        let given = self.warnings.len();
        match parse_event(record, &mut self.warnings) {
            Ok(event) if event.timestamp > Some(output.now + FUTURE) => {
                note(NoteKind::Invalid, "`timestamp` is over a day in the future".to_owned());
            }
            Ok(event) => output.events.push(self.identify(event)),
            Err(fault) => note(NoteKind::Invalid, fault.to_string()),
        }
        self.warnings[given..].iter().for_each(|warning| note(NoteKind::Ignored, warning.clone()));
    }

    /// Gives an event with no id a hash of its content and its occurrence number, so that sending
    /// it again adds nothing.
    fn identify(&mut self, mut event: Event) -> Event {
        let log = *self.log.get_or_insert_with(|| xxh3_64(&content(&event)));
        if event.id.is_none() {
            event.id = Some(match event.timestamp {
                Some(_) => self.timed.next_id(&content(&event)),
                None => self.untimed.next_id(&[&log.to_be_bytes()[..], &content(&event)].concat()),
            });
        }
        event
    }
}

/// The hashes of the first events in `text`, if any of them has neither an id nor a time.
pub fn opening(text: impl BufRead) -> Option<Vec<u64>> {
    let pieces = Records::new(text).map_while(Result::ok).take(2 * OPENING_EVENTS);
    let records = pieces.filter_map(|piece| piece.record.ok());
    let events: Vec<_> = records
        .take_while(|record| Harness::of(record).is_none() || EventFile::resembles(record))
        .filter_map(|record| parse_event(&record, &mut Vec::new()).ok())
        .take(OPENING_EVENTS)
        .collect();
    let is_needed = events.iter().any(|event| event.id.is_none() && event.timestamp.is_none());
    is_needed.then(|| events.iter().map(|event| xxh3_64(&content(event))).collect())
}

fn content(event: &Event) -> Vec<u8> {
    serde_json::to_vec(event).expect("an event has only string keys")
}

/// An event's fields may be in any letter case.
fn field<'a>(record: &'a Value, name: &str) -> Option<&'a Value> {
    let mut fields = record.as_object()?.iter();
    fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
