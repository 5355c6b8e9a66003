//! Bodies as people save and send them.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use seamwatch_model::event::{Payload, UserMessage};
use seamwatch_model::limits;

use super::*;
use crate::events::may_hold_patterns;

const FIRST: &str = r#"{"type":"user","agent":"coder","session":"s1","text":"naïve 日本語 🙂"}"#;
const SECOND: &str = r#"{"type":"session_end","agent":"coder","session":"s1"}"#;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

#[track_caller]
fn not_json(body: impl AsRef<[u8]>) -> String {
    match parse_batch(body.as_ref()) {
        Err(BatchError::NotJson(message)) => message,
        other => panic!("expected a refusal of the syntax, got {other:?}"),
    }
}

#[test]
fn every_way_to_save_two_events_reads_the_same() {
    let clean = format!("{FIRST}\n{SECOND}\n");
    let pretty = |text: &str| format!("{:#}", text.parse::<Value>().unwrap());
    let texts = [
        format!("[{FIRST},{SECOND}]"),
        format!("{FIRST}{SECOND}"),
        format!("\u{feff}{FIRST}\r\n\r\n \t\r\n{SECOND}\r\n\u{1a}"),
        format!("{FIRST}\r{SECOND}"),
        format!("\u{feff}{FIRST}\n\u{feff}{SECOND}"),
        format!("{}\n{}", pretty(FIRST), pretty(SECOND)),
        format!("[{FIRST}]\n[]\n[{SECOND},]"),
        format!("{FIRST},\n{SECOND},\n"),
    ];
    let encoded = [
        utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{clean}"), u16::to_be_bytes),
        gzip(&utf16(&format!("\u{feff}{clean}"), u16::to_le_bytes)),
        [gzip(FIRST.as_bytes()), gzip(SECOND.as_bytes())].concat(),
    ];
    let expected = parse_batch(clean.as_bytes()).unwrap().events;
    assert_eq!(expected[0].payload, Payload::User(UserMessage { text: "naïve 日本語 🙂".into() }));
    assert_eq!(expected[1].payload, Payload::SessionEnd);
    for body in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let batch = parse_batch(&body).unwrap();
        assert_eq!((&batch.events, batch.warnings.len()), (&expected, 0), "{body:?}");
    }
}

#[test]
fn no_spelling_of_a_pattern_passes_for_a_cheap_body() {
    let pin = |name| SECOND.replace(r#"session_end""#, &format!(r#"pin","key":1,"{name}":"(""#));
    let wide = utf16(&format!("\u{feff}{}", pin("forbid")), u16::to_be_bytes);
    for body in [pin("ForBid").into(), pin(r"forb\u0069d").into(), wide] {
        assert!(parse_batch(&body).unwrap_err().to_string().contains("unclosed group"));
        assert!(may_hold_patterns(&body));
    }
    assert!(!may_hold_patterns(FIRST.replace('ï', r"\u00ef").as_bytes()));
}

#[test]
fn an_empty_array_is_an_empty_batch() {
    assert_eq!(parse_batch(b" [ ] ").unwrap().events, []);
}

#[test]
fn a_syntax_error_is_placed_in_the_whole_body() {
    assert_eq!(
        not_json(format!("{SECOND}\n\n  {{'type': 1}}")),
        "the body is not JSON: use straight double quotes (event 1, line 3, column 4)"
    );
    assert_eq!(
        not_json(format!("[{SECOND},\n {{\"a\": 1,\n \"b\": yes}}]")),
        "the body is not JSON: expected value (event 1, line 3, column 7)"
    );
}

#[test]
fn a_body_that_is_not_json_text_is_told_why() {
    let packed = gzip(FIRST.as_bytes());
    assert!(not_json("\u{feff}\r\n").contains("empty"));
    assert!(not_json(format!("{FIRST}\n// the end")).contains("comment"));
    assert!(not_json(format!("```json\n{FIRST}\n```")).contains("Markdown"));
    assert!(not_json(r#"{"é": None}"#).contains("true, false or null"));
    assert!(not_json(&SECOND[..20]).contains("cut short"));
    assert!(not_json(format!("[{FIRST},")).contains("never closed"));
    assert!(not_json(b"{}\n{\"text\": \"caf\xe9\"}").contains("line 2 is not valid UTF-8"));
    for bytes_of in [u16::to_le_bytes, u16::to_be_bytes] {
        assert!(not_json(utf16(SECOND, bytes_of)).contains("UTF-16 with a byte-order mark"));
    }
    assert!(not_json(b"\xff\xfe{\0}").contains("UTF-16LE"));
    assert!(not_json(&packed[..packed.len() - 3]).contains("gzipped body is damaged"));
}

#[test]
fn half_an_emoji_becomes_a_replacement_character() {
    let batch = parse_batch(FIRST.replace('🙂', r"\ud83d").as_bytes()).unwrap();
    let text = "naïve 日本語 \u{fffd}".to_owned();
    assert_eq!(batch.events[0].payload, Payload::User(UserMessage { text }));
}

#[test]
fn nan_is_refused_by_field_and_harmless_where_nothing_reads_it() {
    let with = |field: &str| parse_batch(SECOND.replace('}', &format!(",{field}}}")).as_bytes());
    assert_eq!(
        with(r#""id": NaN"#).unwrap_err().to_string(),
        "event 0: `id` must be a string, not NaN or Infinity"
    );
    assert_eq!(with(r#""loss": -Infinity"#).unwrap().events.len(), 1);
}

#[test]
fn the_event_after_the_last_that_fits_is_refused() {
    let message = too_large(parse_batch(SECOND.repeat(limits::EVENTS + 1).as_bytes()));
    assert_eq!(message, "the request holds more than 200000 events; send it in parts");
}

#[test]
fn only_distinct_patterns_count_against_their_limit() {
    let pin = |n: usize| in_session(json!({"type": "pin", "key": n, "forbid": n.to_string()}));
    let send = |distinct: usize| {
        let pins: Value = (0..1_000).map(|n| pin(n % distinct)).collect();
        parse_batch(pins.to_string().as_bytes())
    };
    assert_eq!(send(limits::PATTERNS).unwrap().events.len(), 1_000);
    assert!(too_large(send(limits::PATTERNS + 1)).contains("256 distinct patterns"));
}

#[test]
fn the_size_limit_holds_after_decompression() {
    let mebibyte = gzip(&vec![b' '; 1 << 20]);
    assert!(too_large(parse_batch(&mebibyte.repeat(1_000))).contains("once decompressed"));
    assert!(too_large(parse_batch(&vec![b' '; limits::BODY_BYTES + 1])).contains("32 MiB"));
}

#[test]
fn an_event_cannot_be_endlessly_deep_or_wide() {
    let deep = format!("{SECOND}{{\"extra\":{}", "[".repeat(100_000));
    assert_eq!(
        too_large(parse_batch(deep.as_bytes())),
        "event 1 is nested more than 64 levels deep"
    );
    let wide = format!("{{\"extra\":[{}", "0,".repeat(limits::EVENT_VALUES));
    assert!(too_large(parse_batch(wide.as_bytes())).contains("500000 JSON values"));
}
