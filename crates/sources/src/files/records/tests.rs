use std::io::{BufReader, Read};

use serde_json::json;

use super::*;

/// Each piece as `line: record` or `line: damage`. The answer must not depend on where the
/// input's buffer ends.
fn pieces(text: impl AsRef<[u8]>) -> Vec<String> {
    let [whole, bytewise] =
        [1 << 16, 1].map(|size| describe(BufReader::with_capacity(size, text.as_ref())));
    assert_eq!(whole, bytewise);
    whole
}

fn describe(input: impl BufRead) -> Vec<String> {
    let describe = |Piece { line, record, .. }| match record {
        Ok(record) => format!("{line}: {record}"),
        Err(damage) => format!("{line}: {damage}"),
    };
    Records::new(input).map(|piece| describe(piece.unwrap())).collect()
}

#[test]
fn every_ordinary_layout_gives_the_same_records() {
    let (first, second) = (json!({"a": "}\\\"{", "list": [{"b": 1}]}), json!({"c": null}));
    for text in [
        format!("{first}\n{second}\n"),
        format!("\r\n{first}\r\n\r\n{second}"),
        format!("{first}{second}"),
        format!("{first:#}\n{second:#}"),
        format!("{first:#}\n{second:#}").replace("  ", ""),
        format!("[{first},{second}]"),
        format!("[{first}]\n[{second}]"),
        format!("{:#}", json!([first, second])),
        format!("{first}\n\0\0\0\u{feff}{second}"),
    ] {
        let records: Vec<_> =
            Records::new(text.as_bytes()).map(|piece| piece.unwrap().record.unwrap()).collect();
        assert_eq!(records, [first.clone(), second.clone()], "{text}");
    }
}

#[test]
fn an_export_is_read_a_message_at_a_time() {
    let export = json!({"info": {"id": "s"}, "messages": [{"parts": []}, {"parts": [1]}]});
    assert_eq!(
        pieces(format!("{export:#}")),
        [r#"1: {"info":{"id":"s"},"messages":[]}"#, r#"6: {"parts":[]}"#, r#"9: {"parts":[1]}"#]
    );
}

#[test]
fn another_object_with_messages_stays_whole() {
    assert_eq!(pieces(r#"{"a":1,"messages":[{}]}"#), [r#"1: {"a":1,"messages":[{}]}"#]);
}

#[test]
fn a_record_cut_at_any_byte_costs_no_other() {
    let record = json!({"type": "a", "text": "{\"x\": \"\\ é\"}", "list": [{"b": [1, 2]}, {}]});
    let record = record.to_string();
    for cut in 1..record.len() {
        for (joint, line) in [("\n", 2), ("", 1)] {
            let after = format!("{joint}{record}\n{record}\n");
            let pieces = pieces([&record.as_bytes()[..cut], after.as_bytes()].concat());
            let expected = [format!("{line}: {record}"), format!("{}: {record}", line + 1)];
            assert!(pieces[0].starts_with("1: ") && !pieces[0].starts_with("1: {"), "{pieces:?}");
            assert_eq!(pieces[1..], expected, "cut at {cut}");
        }
    }
}

#[test]
fn damage_is_named_with_its_line() {
    assert_eq!(
        pieces("[INFO] starting\n{\"a\": tru}\n\n{\"b\":1}\n{\"c\": \"unfinished"),
        [
            "1: not a JSON object",
            "2: not valid JSON: expected ident",
            r#"4: {"b":1}"#,
            "5: the record is cut short"
        ]
    );
}

#[test]
fn an_array_on_one_line_survives_a_bad_item_and_admits_to_a_missing_end() {
    assert_eq!(
        pieces(r#"[{"a":?},{"b":1},"#),
        ["1: not valid JSON: expected value", r#"1: {"b":1}"#, "1: the file ends inside an array"]
    );
}

#[test]
fn a_broken_character_is_replaced() {
    assert_eq!(
        pieces(b"{\"a\":\"\\ud83d\\ude00 \\ud83d \\\\ud83d \xE2\x82\"}"),
        ["1: {\"a\":\"😀 \u{fffd} \\\\ud83d \u{fffd}\"}"]
    );
}

#[test]
fn an_oversized_record_is_passed_over() {
    let filler = io::repeat(b'x').take(BODY_BYTES as u64);
    let input = br#"{"a":""#.chain(filler).chain(&b"\"}\n{}"[..]);
    assert_eq!(describe(BufReader::new(input)), ["1: the record is over 32 MiB", "2: {}"]);

    let input = format!("{{\"a\":[{}0]}}\n{{}}", "0,".repeat(EVENT_VALUES));
    assert_eq!(
        describe(input.as_bytes()),
        ["1: the record holds over 500000 JSON values", "2: {}"]
    );
}

#[test]
fn a_record_that_is_commented_out_is_not_salvaged() {
    let text = "# {\"type\": 1}\n  // {\"type\": 2}\n";
    assert_eq!(pieces(text), ["1: not a JSON object", "2: not a JSON object"]);
}
