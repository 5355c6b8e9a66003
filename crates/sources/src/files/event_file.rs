//! Files in seamwatch's own event format.

use seamwatch_model::event::{Event, EventType};
use seamwatch_model::limits::FUTURE;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::identity::Occurrences;
use super::{Note, NoteKind, Output};
use crate::events::parse_event;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct EventFile {
    /// Counted within a file: the same event at the same instant in another file is a copy.
    timed: Occurrences,
    /// Counted across files: an agent may well do the same thing in two of them.
    untimed: Occurrences,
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
        if event.id.is_none() {
            let seen = if event.timestamp.is_some() { &mut self.timed } else { &mut self.untimed };
            let content = serde_json::to_vec(&event).expect("an event has only string keys");
            event.id = Some(seen.next_id(&content));
        }
        event
    }
}

/// An event's fields may be in any letter case.
fn field<'a>(record: &'a Value, name: &str) -> Option<&'a Value> {
    let mut fields = record.as_object()?.iter();
    fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}
