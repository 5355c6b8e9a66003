mod claude_code;
mod claude_code_context;
mod claude_code_forks;
mod codex;
mod copilot;
mod harnesses;
mod names;
mod opencode;
mod openhands;
mod pi;
mod properties;
mod recognition;

use std::fmt::Write;

use seamwatch_model::event::Payload;

use super::*;

const CLAUDE_CODE: &str = include_str!("../../../fixtures/claude-code.jsonl");
const CODEX: &str = include_str!("../../../fixtures/codex.jsonl");
const PI: &str = include_str!("../../../fixtures/pi.jsonl");
const OPENCODE: &str = include_str!("../../../fixtures/opencode.json");
const OPENCODE_2: &str = include_str!("../../../fixtures/opencode-2.json");
const COPILOT: &str = include_str!("../../../fixtures/copilot.jsonl");
const OPENHANDS: &str = include_str!("../../../fixtures/openhands.jsonl");
const EVENTS: &str = r#"{"type":"user","agent":"a","session":"s","text":"Hello"}
{"type":"turn","agent":"a","session":"s","timestamp":1772442000,"tools":[{"name":"ls"}]}
{"type":"compaction","agent":"a","session":"s","id":"c1","summary_text":"Greetings."}
"#;
const FILES: [&str; 8] = [CLAUDE_CODE, CODEX, PI, OPENCODE, OPENCODE_2, COPILOT, OPENHANDS, EVENTS];

fn output() -> Output {
    Output::new("2026-04-01T00:00:00Z".parse().unwrap())
}

fn read_into(reader: &mut Reader, bytes: &[u8], output: &mut Output) -> anyhow::Result<()> {
    for piece in Records::new(unpack(bytes)?) {
        reader.read(piece?, output)?;
    }
    Ok(reader.finish(output)?)
}

fn read_named(name: &str, bytes: impl AsRef<[u8]>) -> anyhow::Result<Output> {
    let (mut reader, mut output) = (Reader::default(), output());
    reader.open(name);
    read_into(&mut reader, bytes.as_ref(), &mut output)?;
    Ok(output)
}

/// The events of a file about which there is nothing to say.
fn events(bytes: impl AsRef<[u8]>) -> Vec<Event> {
    let output = read_named("file", bytes).unwrap();
    assert_eq!(output.notes, []);
    output.events
}

/// An event a line, less its id and its time, under a heading for each change of session.
fn outline(events: &[Event]) -> String {
    let (mut outline, mut session) = (String::new(), None);
    for event in events {
        if session.replace(&event.key) != Some(&event.key) {
            let Event { key, version, parent_session, .. } = event;
            writeln!(outline, "# {key}, version {version:?}, parent {parent_session:?}").unwrap();
        }
        writeln!(outline, "{}", serde_json::to_string(&event.payload).unwrap()).unwrap();
    }
    outline
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// Each event in a few words. An inherited one starts with `^`.
fn sketch(events: &[Event]) -> Vec<String> {
    let sketch = |event: &Event| {
        let words = match &event.payload {
            Payload::User(message) => format!("user {}", message.text),
            Payload::Turn(turn) => format!("turn {}", turn.error.as_ref().unwrap_or(&turn.text)),
            Payload::Compaction(it) => format!("cut {}", it.trigger.as_deref().unwrap_or("?")),
            Payload::Checkpoint(it) if it.restored => format!("back to {}", it.reference),
            Payload::Checkpoint(it) => format!("mark {}", it.reference),
            other => <&str>::from(other.event_type()).to_owned(),
        };
        format!("{}{words}", if event.inherited_from.is_some() { "^" } else { "" })
    };
    events.iter().map(sketch).collect()
}

fn turns(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event.payload, Payload::Turn(_))).count()
}
