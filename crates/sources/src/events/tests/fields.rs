//! What each field takes and refuses.

use seamwatch_model::limits;

use super::*;
use crate::events::parse_event;

#[track_caller]
fn assert_reads_as(loose: Value, clean: Value) {
    let batch = parse(loose).unwrap();
    assert_eq!(json!(batch.events), json!([in_session(clean)]));
    assert_eq!(batch.warnings, [""; 0]);
}

#[track_caller]
fn problem(fields: Value) -> String {
    let fault = parse_event(&in_session(fields), &mut Vec::new()).unwrap_err();
    format!("{} {}", fault.field, fault.message)
}

#[test]
fn loose_spellings_read_as_clean_ones() {
    assert_reads_as(
        json!({"Type": " TURN", "session": 7, "id": 12.0, "version": 1.5, "parent_session": "",
            "model": null, "typo": null,
            "tools": [{"name": "Bash", "kind": "RUN", "error": "True", "output_tokens": "12.0"}],
            "usage": {"input_tokens": " 1200 ", "output_tokens": 3e2, "cache_read_tokens": null}}),
        json!({"type": "turn", "session": "7", "id": "12", "version": "1.5",
            "tools": [{"name": "Bash", "kind": "run", "error": true, "output_tokens": 12}],
            "usage": {"input_tokens": 1200, "output_tokens": 300,
                "cache_read_tokens": 0, "cache_write_tokens": 0}}),
    );
    assert_reads_as(
        json!({"type": "turn", "error": true}),
        json!({"type": "turn", "error": "failed"}),
    );
    assert_reads_as(json!({"type": "turn", "error": false}), json!({"type": "turn"}));
    assert_reads_as(json!({"type": "SessionEnd"}), json!({"type": "session_end"}));
    assert_reads_as(
        json!({"type": "fingerprint", "tools": {"Read": "3", "Edit": null}, "topic": ["-0.5", 1]}),
        json!({"type": "fingerprint", "turns": 20, "tools": {"Read": 3.0}, "topic": [-0.5, 1.0]}),
    );
    assert_reads_as(
        json!({"type": "forget", "record": 41, "count": 1}),
        json!({"type": "forget", "record": "41"}),
    );
}

#[test]
fn a_blank_summary_stays_blank_unless_the_other_name_has_one() {
    let blank = json!({"type": "compaction", "summary_text": ""});
    assert_reads_as(blank.clone(), blank);
    assert_reads_as(
        json!({"type": "compaction", "summary_text": " ", "compaction_summary": "Tests pass."}),
        json!({"type": "compaction", "summary_text": "Tests pass."}),
    );
}

#[test]
fn a_problem_is_named_by_its_path() {
    let call = |call| json!({"tools": [{"name": "Read"}, call]});
    let input = |tokens| json!({"usage": {"input_tokens": tokens}});
    let cases = [
        (json!({"agent": " "}), "agent must not be blank"),
        (json!({"agent": null}), "agent is required"),
        (json!({"session": "a\0b"}), "session must not hold a NUL character"),
        (json!({"id": 1e20}), "id is a number too large to keep every digit; send it as a string"),
        (json!({"Agent": "other"}), "agent is given twice"),
        (json!({"text": 5}), "text must be a string, not 5"),
        (json!({"tools": {}}), "tools must be an array, not an object"),
        (call(json!({})), "tools[1].name is required"),
        (call(json!({"name": ""})), "tools[1].name must not be blank"),
        (call(json!({"kind": "fly"})), "tools[1].kind must be one of read, write, run, other, not"),
        (call(json!({"error": "boom"})), "tools[1].error must be true or false, not \"boom\""),
        (call(json!("Edit")), "tools[1] must be an object, not \"Edit\""),
        (input(json!(-1)), "usage.input_tokens must be a whole number, 0 or more, not -1"),
        (input(json!("1,200")), "usage.input_tokens must be a number without commas"),
        (input(json!("1.200")), "usage.input_tokens must be a number without a point"),
        (input(json!(1e13)), "usage.input_tokens must be at most 1000000000000 in size"),
    ];
    for (mut turn, start) in cases {
        turn["type"] = json!("turn");
        let problem = problem(turn);
        assert!(problem.starts_with(start), "{problem}");
    }
}

#[test]
fn a_field_of_another_type_is_ignored_whatever_it_holds() {
    let batch = parse(json!({"type": "user", "text": "Hi", "tools": 5, "count": "many"})).unwrap();
    assert_eq!(batch.warnings.len(), 2);
}

#[test]
fn each_type_checks_its_own_fields() {
    let cases = [
        (json!({}), "type is required"),
        (json!({"type": "note"}), "type must be one of user, turn, tool_call, fingerprint,"),
        (json!({"type": "user"}), "text is required"),
        (json!({"type": "memory", "added": 1}), "records is required"),
        (json!({"type": "memory", "records": 1.5}), "records must be a whole number"),
        (json!({"type": "pin", "text": "TTL is 7 days"}), "key is required"),
        (json!({"type": "pin", "key": "k", "forbid": "("}), "forbid is not a valid regular"),
        (json!({"type": "checkpoint"}), "ref is required"),
        (json!({"type": "forget", "record": "r", "count": 3}), "count cannot go with `record`"),
        (json!({"type": "compaction", "dropped_ids": ["a", []]}), "dropped_ids[1] must be a"),
        (json!({"type": "fingerprint", "tools": ["Read"]}), "tools must be an object"),
        (json!({"type": "fingerprint", "vocabulary": {"x": -1}}), "vocabulary.x must be 0 or"),
        (json!({"type": "fingerprint", "topic": [1, "inf"]}), "topic[1] must be a number"),
        (json!({"type": "fingerprint", "topic": "auth"}), "topic must be an object of names"),
        (json!({"type": "turn", "timestamp": "1/2/2026"}), "timestamp is ambiguous"),
    ];
    for (event, start) in cases {
        let problem = problem(event);
        assert!(problem.starts_with(start), "{problem}");
    }
}

#[test]
fn problems_carry_their_index_and_only_the_first_are_listed() {
    let mut events = vec![json!(7); 1_000];
    events[0] = in_session(json!({"type": "turn"}));
    let error = parse_batch(json!(events).to_string().as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "event 1 must be an object, not 7 (and many more problems)");
    let BatchError::Invalid(problems) = error else { panic!("{error:?}") };
    assert!(problems.iter().map(|problem| problem.index).eq(1..=limits::PROBLEMS_LISTED));
}

#[test]
fn an_unknown_field_is_named_once() {
    let turn = in_session(json!({"type": "turn", "txet\u{1b}": "x", "usage": {"total": 1},
        "tools": [{"name": "a", "args": {}}, {"name": "b", "args": {}}]}));
    assert_eq!(
        parse_batch(json!([turn, turn]).to_string().as_bytes()).unwrap().warnings,
        [
            "`args` is not a field of a tool call and was ignored",
            "`total` is not a field of `usage` and was ignored",
            "`txet\\u{1b}` is not a field of a turn event and was ignored",
        ]
    );
}

#[test]
fn a_forget_of_nothing_in_particular_counts_as_one_with_a_warning() {
    let batch = parse(json!({"type": "forget"})).unwrap();
    assert_eq!(json!(batch.events[0])["count"], 1);
    assert!(batch.warnings[0].contains("counted as one record"));
}

#[test]
fn a_field_may_reach_its_limit_and_not_pass_it() {
    type Build = fn(usize) -> Value;
    let cases: [(usize, &str, Build); 5] = [
        (limits::NAME_BYTES, "id", |n| json!({"type": "turn", "id": "x".repeat(n)})),
        (limits::REFERENCE_BYTES, "ref", |n| json!({"type": "checkpoint", "ref": "x".repeat(n)})),
        (limits::NOTE_BYTES, "text", |n| json!({"type": "pin", "key": 1, "text": "x".repeat(n)})),
        (
            limits::TOOLS,
            "tools",
            |n| json!({"type": "turn", "tools": vec![json!({"name": "a"}); n]}),
        ),
        (limits::TOOLS, "tools", |n| {
            let tools: Value = (0..n).map(|tool| (tool.to_string(), 1)).collect();
            json!({"type": "fingerprint", "tools": tools})
        }),
    ];
    for (limit, field, build) in cases {
        parse(build(limit)).unwrap();
        let message = too_large(parse(build(limit + 1)));
        assert!(
            message.starts_with(&format!("event 0: `{field}` has {} ", limit + 1)),
            "{message}"
        );
    }
}

#[test]
fn a_reading_with_part_of_its_ids_or_a_malformed_digest_is_refused() {
    let reading = |field: &str, value: Value| json!({"type": "memory", "records": 2, field: value});
    assert_eq!(problem(reading("ids", json!(["a"]))), "ids must list all 2 records, not 1");
    assert_eq!(problem(reading("lost_ids", json!(["a", ""]))), "lost_ids[1] must not be blank");
    assert_eq!(problem(reading("digest", json!([]))), "digest must have 4 parts of equal length");
    let cause = "digest[0] must be 12 bytes or more, in hexadecimal";
    assert_eq!(problem(reading("digest", json!(["00", "", "", ""]))), cause);
}
