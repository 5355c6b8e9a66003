//! Secrets are put together as the tests run, so that no scanner finds one in this file.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn random(length: usize) -> String {
    "q7Zk2Xw9Lm4Rt8Vb".chars().cycle().take(length).collect()
}

fn issued_keys() -> Vec<String> {
    let prefixes = [
        ("sk", "-"),
        ("sk", "-ant-api03-"),
        ("sk", "-proj-"),
        ("sk", "_live_"),
        ("gh", "p_"),
        ("github", "_pat_"),
        ("gl", "pat-"),
        ("AI", "za"),
        ("xox", "b-12-"),
        ("hf", "_"),
        ("npm", "_"),
        ("wh", "sec_"),
    ];
    let keys = prefixes.map(|(start, end)| format!("{start}{end}{}", random(36)));
    let aws = format!("AK{}{}", "IA", random(16).to_uppercase());
    let jwt = format!("ey{0}{1}.ey{0}{1}.{1}", "J", random(20));
    keys.into_iter().chain([aws, jwt]).collect()
}

fn pem(edge: &str) -> String {
    format!("-----{edge} RSA PRIVATE {}-----", "KEY")
}

/// Texts in which `{}` stands for a secret.
const PLACES: [&str; 14] = [
    "curl -H 'Authorization: Bearer {}' localhost",
    r#"{"authorization": "Basic {}"}"#,
    "send it as bearer {}.",
    "psql postgres://app:{}@db.internal/shop",
    "redis://:{}@cache:6379",
    "curl -sS -u admin:{} https://example.com",
    "export AWS_SECRET_ACCESS_KEY={} && deploy",
    r#"{\"client_secret\":\"{}\"}"#,
    "x-api-key: {}",
    "GET /v1/me?access_token={}&page=2",
    "login --api-token {} --verbose",
    "password := `{}`",
    "我的 password: {} 请保密",
    "https://hooks.slack.com/services/{}",
];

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
fn an_issued_key_is_masked_whole() {
    for key in issued_keys() {
        assert_eq!(mask(&format!("密钥是{key}, \\n{}", 1)), "密钥是[REDACTED], \\n1", "{key}");
    }
}

#[test]
fn a_secret_is_known_by_its_place() {
    for place in PLACES {
        assert_eq!(mask(&place.replace("{}", &random(24))), place.replace("{}", "[REDACTED]"));
    }
}

#[test]
fn a_password_may_be_words_or_hold_punctuation() {
    let cases = [
        ("PGPASSWORD={} psql", "swordfish"),
        ("password: '{}'", "correct horse battery"),
        ("Password: {}", "hunter2"),
        ("amqp://me@example.com:{}@broker", "p@ss:w0rd"),
    ];
    for (place, password) in cases {
        assert_eq!(mask(&place.replace("{}", password)), place.replace("{}", "[REDACTED]"));
    }
}

#[test]
fn a_private_key_is_masked_even_if_it_is_cut_short() {
    let (begin, end, line) = (pem("BEGIN"), pem("END"), random(64));
    let blocks = [
        format!("{begin}\n{line}\n{line}\nAb==\n{end}"),
        format!("{begin}\\n{line}\\nAb==\\n{end}"),
        format!("{begin}\r\nProc-Type: 4,ENCRYPTED\r\n\r\n{line}\r\n{end}"),
        format!("{begin}\n{line}\n{line}"),
    ];
    for block in blocks {
        assert_eq!(mask(&format!("Use {block} to sign.")), "Use [REDACTED] to sign.");
    }
}

#[test]
fn talk_about_secrets_is_left_alone() {
    let texts = [
        "commit 3f2a91c07be5d4418a6f0c2e9d7b3a51c8e4f602, id 0b1e6c1a-52d7-4c3e-9f10-7a2b8c9d0e1f",
        "Bearer authentication is on. Send Authorization: Bearer $TOKEN",
        "let token = base64_decode(raw); if token == expected_v2 { max_tokens: 100000 }",
        "fn login(password: String), then password = os.environ['DB_PASSWORD']",
        "api_key=<your key>, password=${DB_PASSWORD}, token: refreshTokenFromStore",
        "postgres://app:${PASSWORD}@db and ssh://git@example.com:22/repo",
        "http://localhost:3000/@alice and task-runner-configuration-loader-v2",
        "class=\"sk-fading-circle-spinner-large\"",
        &format!("A key starts with {} and so on.", pem("BEGIN")),
    ];
    for text in texts {
        assert_eq!(mask(text), text);
    }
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

/// Secrets, their surroundings and stray characters, run together.
fn jumble() -> impl Strategy<Value = String> {
    let around = PLACES.iter().flat_map(|place| place.split("{}")).map(str::to_owned);
    let pieces = around.chain(issued_keys()).chain([pem("BEGIN"), pem("END"), random(24)]);
    let piece =
        prop_oneof![3 => prop::sample::select(Vec::from_iter(pieces)), 1 => "[ -~é\n]{0,3}"];
    prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn masking_twice_is_masking_once(text in jumble()) {
        let once = mask(&text);
        prop_assert_eq!(mask(&once), once.as_ref());
    }
}
