//! Each session of the demo shows what it is there to show.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::Server;

/// Agent, session, the recommended action, and the kinds of finding that alert.
const STORIES: &[(&str, &str, &str, &[&str])] = &[
    ("coder", "refund-retries", "none", &[]),
    ("coder", "refund-retries-review", "none", &[]),
    ("coder", "refund-webhooks", "reinject", &["summary_invented", "stalled"]),
    ("coder", "token-expiry", "investigate", &["model_changed"]),
    ("coder", "schema-migration", "rollback", &["loop", "error_spike"]),
    ("coder", "search-ranking", "rollback", &["topic_shift"]),
    ("coder", "invoice-export", "reinject", &["repeated_work"]),
    ("coder", "invoice-totals", "rollback", &["tool_shift"]),
    ("coder", "login-hardening", "reinject", &["error_spike"]),
    ("coder", "order-importer", "reinject", &["vocabulary_shift"]),
    ("coder", "token-rotation", "reinject", &["rationale_lost", "fact_changed", "fact_lost"]),
    ("coder", "release-branch", "rollback", &["fact_lost", "rule_broken"]),
    ("coder", "search-synonyms", "none", &["summary_failed"]),
    ("coder", "order-constraints", "restart", &["thrash"]),
    ("coder", "log-triage", "investigate", &["tail_growth"]),
    ("coder", "order-backfill", "investigate", &["cache_collapse"]),
    ("concierge", "phoned-anyway", "reinject", &["rule_broken"]),
    ("concierge", "deposit-twice", "investigate", &["action_repeated"]),
    ("concierge", "passports-unchecked", "reinject", &["habit_dropped"]),
    ("concierge", "told-again", "reinject", &["user_corrected"]),
    ("researcher", "battery-survey", "none", &[]),
    ("researcher", "supplier-recalls", "none", &[]),
    ("researcher", "supplier-survey", "investigate", &["unobserved_forgetting"]),
    ("researcher", "battery-costs", "investigate", &["unobserved_forgetting"]),
    ("support-bot", "shift-21", "reinject", &["loop", "habit_dropped"]),
    ("support-bot", "shift-23", "reinject", &["language_switch"]),
];

fn kinds(session: &Value, wanted: impl Fn(&Value) -> bool) -> BTreeSet<&str> {
    let places = session["boundaries"].as_array().unwrap().iter().chain([session]);
    let findings = places.flat_map(|place| place["findings"].as_array().unwrap());
    findings.filter(|found| wanted(found)).map(|found| found["kind"].as_str().unwrap()).collect()
}

#[test]
fn the_demo_tells_its_stories() {
    let server = Server::demo();
    for (agent, name, action, expected) in STORIES {
        let session = server.session(agent, name);
        let alerting = kinds(&session, |found| found["severity"] != "info");
        assert_eq!(alerting, expected.iter().copied().collect(), "{name}");
        assert_eq!(session["recommendation"]["action"], *action, "{name}");
        assert!(session["rent"]["cost"].as_f64().unwrap() > 0.0, "{name}");
    }
    for (agent, name, kind) in [
        ("coder", "refund-retries-review", "unannounced_drop"),
        ("coder", "refund-webhooks", "request_lost"),
        ("concierge", "told-again", "relearnt"),
        ("researcher", "supplier-recalls", "duplicate_forget"),
    ] {
        assert!(kinds(&server.session(agent, name), |_| true).contains(kind), "{name}: {kind}");
    }
    for (agent, name, pointer, expected) in [
        ("coder", "refund-retries", "/boundaries/1/verdict", json!("stable")),
        ("coder", "refund-retries", "/boundaries/2/verdict", json!("pending")),
        ("coder", "refund-retries", "/boundaries/2/pins/0/status", json!("kept")),
        ("coder", "refund-retries", "/rent/busts_by_cause/idle", json!(1)),
        ("coder", "refund-retries-review", "/parent_session", json!("refund-retries")),
        ("coder", "schema-migration", "/recommendation/checkpoint", json!("3f2a91c")),
        ("coder", "log-triage", "/findings/0/evidence/remedy", json!("spill_output")),
        ("concierge", "told-again", "/boundaries/0/lacks/0/kind", json!("said")),
        ("researcher", "battery-survey", "/boundaries/0/barrier", json!("proven")),
        ("researcher", "supplier-recalls", "/boundaries/0/observation", json!("observed")),
        ("researcher", "battery-costs", "/boundaries/0/announced", json!(false)),
    ] {
        assert_eq!(
            server.session(agent, name).pointer(pointer),
            Some(&expected),
            "{name}{pointer}"
        );
    }

    let drifted = |version| {
        let path = format!("/v1/boundaries?agent=support-bot&verdict=drifted&version={version}");
        server.get(&path).ok()["items"].as_array().unwrap().len()
    };
    assert_eq!((drifted("prompt-v7"), drifted("prompt-v8")), (0, 4));
}
