//! The analysis, with its readers of sentences, values and shell commands.

use seamwatch_analysis::Analyzer;
use seamwatch_analysis::scrub::scrub;
use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Head;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::time::Timestamp;
use seamwatch_sources::events::parse_batch;
use serde_json::{Value, json};

use super::events::SAMPLES;
use super::files::records;
use crate::{Mutator, fuzz};

/// Masks and analyses `events` as one session, as a server would, with a restart on the way.
pub fn analyse(events: Vec<Event>) -> (Analyzer, Settings) {
    let prose = if events.len() % 8 == 7 { Prose::Hash } else { Prose::Keep };
    let settings = Settings { prose, ..Settings::default() };
    let mut analyzer = Analyzer::new(SessionKey::new("a", "s"));
    let mut head = Head::EMPTY;
    let restart = events.len() / 2;
    for (number, mut event) in events.into_iter().enumerate() {
        scrub(&mut event, prose);
        analyzer.observe(
            &head.admit(event, Timestamp::default()),
            &settings,
            &Judgements::default(),
        );
        analyzer.take_changes(&settings);
        if number == restart {
            let restored = Analyzer::restore(&analyzer.save().unwrap()).unwrap();
            assert_eq!(json!(restored.session(&settings)), json!(analyzer.session(&settings)));
            analyzer = restored;
        }
    }
    analyzer.session(&settings);
    analyzer.full_briefing(&settings);
    (analyzer, settings)
}

/// The events on those of `lines` that a server would take.
pub fn valid_events(lines: &[u8]) -> Vec<Event> {
    let batches = lines.split(|byte| *byte == b'\n').flat_map(parse_batch);
    batches.flat_map(|batch| batch.events).collect()
}

pub fn line(mut event: Value) -> String {
    if let Some(fields) = event.as_object_mut() {
        fields.extend([("agent".into(), json!("a")), ("session".into(), json!("s"))]);
    }
    format!("{event}\n")
}

fn event(mutator: &mut Mutator, samples: &[Value]) -> Value {
    let prose = mutator.prose();
    match mutator.below(12) {
        0 | 1 => json!({"type": "user", "text": prose}),
        2 => {
            json!({"type": "pin", "key": mutator.below(3), "text": prose, "rationale": mutator.prose()})
        }
        3 => json!({"type": "compaction", "summary_text": prose + &mutator.prose()}),
        4 => json!({"type": "checkpoint", "ref": mutator.below(2), "restored": mutator.one_in(3)}),
        5 => mutator.pick(samples).clone(),
        6 => {
            let sample = mutator.pick(samples);
            mutator.json(sample)
        }
        _ => {
            let name = *mutator.pick(&["Bash", "Bash", "Write", "Read", "send_email", "Task"]);
            let call =
                json!({"name": name, "target": mutator.command(), "error": mutator.one_in(6)});
            let calls = if mutator.one_in(4) { json!([]) } else { json!([call]) };
            let usage = json!({"input_tokens": mutator.below(9_000), "cache_read_tokens": 30_000});
            json!({"type": "turn", "text": prose, "tools": calls, "usage": usage})
        }
    }
}

/// Most are short. Some are long enough for a verdict on drift, and some are forks.
pub fn session(mutator: &mut Mutator) -> Vec<u8> {
    let samples = records(SAMPLES);
    let length = if mutator.one_in(20) { 120 } else { 8 } + mutator.below(8);
    let inherited = if mutator.one_in(4) { mutator.below(length) } else { 0 };
    let next = |number| {
        let mut event = event(mutator, &samples);
        if let Some(fields) = event.as_object_mut() {
            fields.insert("inherited_from".into(), json!((number < inherited).then_some("parent")));
        }
        line(event)
    };
    String::from_iter((0..length).map(next)).into()
}

#[test]
fn fuzz_any_session_is_masked_and_analysed() {
    fuzz(60, session, |session| _ = analyse(valid_events(session)));
}
