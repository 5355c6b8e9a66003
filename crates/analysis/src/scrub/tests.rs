use serde_json::{Value, json};

use super::credentials::tests::{issued_keys, random};
use super::*;

fn scrubbed(mut fields: Value, prose: Prose) -> Value {
    (fields["agent"], fields["session"]) = (json!("coder"), json!("s1"));
    let mut event: Event = serde_json::from_value(fields).unwrap();
    scrub(&mut event, prose);
    let once = json!(event.payload);
    scrub(&mut event, prose);
    assert_eq!(json!(event.payload), once, "scrubbing again changed it");
    once
}

/// An event of each type that has prose, with `text` in every such field.
fn events_saying(text: &str) -> [Value; 8] {
    let terms = json!({text: 1});
    [
        json!({"type": "user", "text": text}),
        json!({"type": "turn", "text": text, "error": text,
            "tools": [{"name": "Bash", "target": text}]}),
        json!({"type": "fingerprint", "vocabulary": terms, "user_vocabulary": terms, "topic": terms}),
        json!({"type": "compaction", "summary_text": text, "retained_text": text, "trigger": text}),
        json!({"type": "tool_call", "name": "Bash", "target": text}),
        json!({"type": "forget", "count": 1, "reason": text}),
        json!({"type": "pin", "key": "k", "text": text, "rationale": text, "forbid": text}),
        json!({"type": "checkpoint", "ref": "c1", "command": text}),
    ]
}

#[test]
fn every_prose_field_is_masked() {
    for event in events_saying(&issued_keys()[0]) {
        let stored = scrubbed(event, Prose::Keep).to_string();
        assert!(stored.contains("REDACTED") && !stored.contains(&random(8)), "{stored}");
    }
}

#[test]
fn ids_refs_and_receipts_are_never_touched() {
    let key = &issued_keys()[0];
    let events = [
        json!({"type": "compaction", "dropped_ids": [key]}),
        json!({"type": "forget", "record": key, "compaction": key}),
        json!({"type": "memory", "records": 1, "receipt": key}),
        json!({"type": "pin", "key": key}),
        json!({"type": "checkpoint", "ref": key}),
    ];
    for event in events {
        assert_eq!(scrubbed(event.clone(), Prose::Keep), event);
        assert_eq!(scrubbed(event.clone(), Prose::Hash), event);
    }
}

#[test]
fn masked_terms_keep_their_total_weight() {
    let keys = issued_keys();
    let window = json!({"type": "fingerprint", "vocabulary": {&keys[0]: 2, &keys[1]: 3, "ttl": 1}});
    assert_eq!(scrubbed(window, Prose::Keep)["vocabulary"], json!({"[REDACTED]": 5.0, "ttl": 1.0}));
}

#[test]
fn a_rule_about_a_key_still_matches_its_masked_use() {
    let key = &issued_keys()[0];
    let pin = scrubbed(json!({"type": "pin", "key": "k", "forbid": key}), Prose::Keep);
    let rule = compile_forbid(pin["forbid"].as_str().unwrap()).unwrap();
    assert!(rule.is_match(&*mask(&format!("Bash deploy {key}"))));
    assert!(!rule.is_match("Read README.md"));
}

#[test]
fn without_prose_no_word_is_left_in_any_script() {
    for event in events_saying("walrus морж 海象很大") {
        let stored = scrubbed(event, Prose::Hash).to_string();
        assert!(stored.is_ascii() && !stored.contains("walrus"), "{stored}");
    }
}

#[test]
fn without_prose_a_summary_is_opaque_unless_it_failed() {
    let stored = |summary: &str| {
        scrubbed(
            json!({"type": "compaction", "summary_text": summary, "trigger": "auto"}),
            Prose::Hash,
        )
    };
    let failed = json!({"type": "compaction", "summary_text": "", "trigger": "auto"});
    assert_eq!(stored(" "), failed);
    assert_eq!(stored("API Error: 529 Overloaded"), failed);
    assert_eq!(
        stored("The refresh token lives for 7 days, and the tests of the login form pass."),
        json!({"type": "compaction", "trigger": "auto"})
    );
}

#[test]
fn a_secret_at_the_end_of_a_summary_leaves_a_repairs_block_whole() {
    let block = restored::block("Zk3vQ9xTb71LmPw4Rr8sYd2N");
    let summary = format!("It starts with -----BEGIN PRIVATE KEY-----{block}");
    assert!(!mask(&summary).ends_with(&block));
    assert!(mask_summary(&summary).ends_with(&block));
}
