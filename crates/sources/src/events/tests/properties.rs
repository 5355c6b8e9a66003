//! What holds for any input. Set `PROPTEST_CASES` to search for longer.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use seamwatch_model::event::{Event, EventType};
use strum::VariantArray;

use super::*;
use crate::events::mutation::{mutated_bytes, mutated_json};

/// Every field of every type.
fn samples() -> Vec<Value> {
    let call =
        json!({"name": "Bash", "kind": "run", "target": "make", "error": true, "output_tokens": 9});
    let samples = [
        json!({"type": "user", "text": "Say \"héllo\" 🙂", "id": "e1", "version": "v2",
            "timestamp": "2026-03-27T09:15:02.118Z", "parent_session": "s0", "inherited_from": "s0"}),
        json!({"type": "turn", "text": "Done.", "model": "small", "tools": [call], "error": "Busy",
            "usage": {"input_tokens": 1, "cache_read_tokens": 2, "cache_write_tokens": 3,
                "cache_write_1h_tokens": 2, "output_tokens": 4}}),
        json!({"type": "tool_call", "name": "Bash", "kind": "run", "target": "make", "error": true}),
        json!({"type": "fingerprint", "turns": 5, "tools": {"Read": 2.0}, "tool_errors": 1,
            "vocabulary": {"ttl": 0.1}, "user_vocabulary": {"why": 1.0}, "topic": {"auth": 0.5}}),
        json!({"type": "fingerprint", "turns": 20, "topic": [0.25, -1e-300]}),
        json!({"type": "compaction", "summary_text": "So far", "retained_text": "Kept",
            "pre_compaction_message_count": 9, "post_compaction_message_count": 2,
            "dropped_message_count": 7, "pre_compaction_token_count": 90,
            "post_compaction_token_count": 20, "dropped_token_count": 70, "dropped_ids": ["m1"],
            "reloaded_text": "Rules", "trigger": "auto", "records_before": 5, "records_after": 3}),
        json!({"type": "forget", "record": "r1", "reason": "stale", "compaction": "c1"}),
        json!({"type": "forget", "count": 2}),
        json!({"type": "memory", "records": 3, "added": 1, "receipt": "token"}),
        json!({"type": "pin", "key": "ttl", "text": "7 days", "rationale": "policy", "forbid": "rm",
            "record": "r1", "retired": true, "suggested": true}),
        json!({"type": "context", "text": "Tokens last 7 days."}),
        json!({"type": "instructions", "files": ["Never rm."]}),
        json!({"type": "checkpoint", "ref": "3f2a", "restored": true, "command": "git reset"}),
        json!({"type": "false_alarm", "boundary": "b_1", "until": "2026-03-27T09:15:02Z",
            "findings": [{"kind": "fact_lost", "pin": "ttl"}], "withdrawn": true}),
        json!({"type": "memory", "records": 0, "ids": [], "lost_ids": ["r1"],
            "digest": vec!["0".repeat(24); 4]}),
        json!({"type": "gap", "events": 3}),
        json!({"type": "session_end"}),
    ];
    samples.map(in_session).into()
}

fn assert_reads_back(events: &[Event]) {
    let again = parse_batch(&serde_json::to_vec(events).unwrap()).unwrap();
    assert_eq!((again.events.as_slice(), again.warnings), (events, vec![]));
}

#[test]
fn no_field_is_lost_on_the_way_in() {
    let events = parse_batch(json!(samples()).to_string().as_bytes()).unwrap().events;
    assert_eq!(json!(events), json!(samples()));
    let types: BTreeSet<_> = events.iter().map(|event| event.payload.event_type()).collect();
    assert!(types.iter().eq(EventType::VARIANTS), "a type has no sample");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_event_reads_back_as_it_was_written_or_is_refused_with_a_cause(
        json in prop::sample::select(samples()).prop_flat_map(mutated_json),
    ) {
        match parse_batch(json!([json]).to_string().as_bytes()) {
            Ok(batch) => assert_reads_back(&batch.events),
            Err(error) => prop_assert!(matches!(error, BatchError::Invalid(_)), "{error:?}"),
        }
    }

    #[test]
    fn a_damaged_body_is_read_or_refused(body in mutated_bytes(json!(samples()).to_string().into())) {
        match parse_batch(&body) {
            Ok(batch) => assert_reads_back(&batch.events),
            Err(error) => prop_assert!(!error.to_string().contains(char::is_control), "{error:?}"),
        }
    }

    #[test]
    fn a_damaged_time_is_read_or_refused(
        time in prop::sample::select(vec!["Fri Mar 27 2026 9:15:02.5 PM GMT+0100", "20260327211502", "/Date(1)/"])
            .prop_flat_map(|time| mutated_bytes(time.into())),
    ) {
        if let Ok(batch) = parse(json!({"type": "turn", "timestamp": String::from_utf8_lossy(&time)})) {
            assert_reads_back(&batch.events);
        }
    }
}
