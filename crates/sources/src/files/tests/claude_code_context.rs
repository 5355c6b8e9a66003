//! Instruction files and hooks' context, as Claude Code and Codex record them.

use itertools::Itertools;
use serde_json::json;

use super::*;

fn file(records: &[Value]) -> String {
    let numbered = records.iter().enumerate().map(|(at, record)| {
        let mut record = record.clone();
        record["timestamp"] = json!(1_772_442_000_000 + at);
        if record.get("payload").is_none() {
            record["sessionId"] = json!("s");
            record["uuid"] = json!(at.to_string());
        }
        record
    });
    numbered.format("\n").to_string()
}

fn beside(events: Vec<Event>) -> Vec<String> {
    let described = events.into_iter().filter_map(|event| match event.payload {
        Payload::Instructions(loaded) => Some(format!("load {}", loaded.files.join(" + "))),
        Payload::Context(added) => Some(format!("add {}", added.text)),
        Payload::Compaction(cut) => Some(format!("cut {}", cut.reloaded_text.unwrap_or_default())),
        _ => None,
    });
    described.collect()
}

fn attachment(attachment: Value) -> Value {
    json!({"type": "attachment", "attachment": attachment})
}

fn instructions(files: &[(&str, &str)]) -> Value {
    let files = files.iter().map(|(path, text)| json!({"path": path, "content": text}));
    attachment(json!({"type": "instructions", "files": Value::from_iter(files)}))
}

fn added(text: &str) -> Value {
    attachment(json!({"type": "hook_additional_context", "content": [text]}))
}

fn boundary() -> Value {
    json!({"type": "system", "subtype": "compact_boundary"})
}

fn summary() -> Value {
    json!({"type": "user", "isCompactSummary": true, "message": {"content": "Planted."}})
}

fn response() -> Value {
    json!({"type": "assistant", "message": {"content": "Done."}})
}

#[test]
fn what_is_loaded_again_is_part_of_its_compaction() {
    let scoped = attachment(json!({"type": "nested_memory", "content": {"content": "Old"}}));
    let [first, edited] = ["A", "B"].map(|text| instructions(&[("CLAUDE.md", text)]));
    let automatic = [first.clone(), scoped.clone(), boundary(), scoped, edited, summary()];
    assert_eq!(beside(events(file(&automatic))), ["load A", "cut B\n\nOld", "load B"]);

    let manual = [first.clone(), boundary(), summary(), first, response()];
    assert_eq!(beside(events(file(&manual))), ["load A", "cut A"]);
}

#[test]
fn files_that_change_or_go_are_followed() {
    let mut change = instructions(&[("b", "B2")]);
    change["attachment"]["changed"] = json!(true);
    change["attachment"]["removed"] = json!(["c"]);
    let all = instructions(&[("a", "A"), ("b", "B"), ("c", "C")]);
    assert_eq!(
        beside(events(file(&[all, change, boundary(), summary(), response()]))),
        ["load A + B + C", "load A + B2", "cut A\n\nB2", "load "]
    );
}

#[test]
fn added_context_is_read_once_after_each_compaction() {
    let cut = [boundary(), summary(), added("Pins"), response(), added("Pins")];
    let records = [&[added("Early")][..], &cut, &cut].concat();
    assert_eq!(beside(events(file(&records))), ["cut ", "add Pins", "cut ", "add Pins"]);
}

fn codex_message(role: &str, text: &str, kinds: &[&str]) -> Value {
    json!({"type": "response_item", "payload": {
        "type": "message", "role": role, "content": [{"text": text}],
        "internal_chat_message_metadata_passthrough": {"content_item_kinds": kinds},
    }})
}

fn codex_compaction() -> [Value; 2] {
    [
        json!({"type": "session_meta", "payload": {"id": "s"}}),
        json!({"type": "compacted", "payload": {"message": "Planted."}}),
    ]
}

#[test]
fn codex_records_both_as_messages() {
    let [header, cut] = codex_compaction();
    let agents = "# AGENTS.md instructions for /\n\n<INSTRUCTIONS>\nA\n</INSTRUCTIONS>";
    let records = [
        header,
        codex_message("user", agents, &[]),
        cut,
        codex_message("developer", "Sandbox", &["permissions.instructions"]),
        codex_message("developer", "<skills>", &[]),
        codex_message("developer", "Pins", &["hooks.additional_context"]),
    ];
    assert_eq!(beside(events(file(&records))), ["load A", "cut A", "add Pins"]);
}

#[test]
fn a_compaction_waits_for_its_briefing_until_the_harness_pauses() {
    for records in [[boundary(), summary()], codex_compaction()] {
        let (mut reader, mut output) = (Reader::default(), output());
        for piece in Records::new(file(&records).as_bytes()) {
            reader.read(piece.unwrap(), &mut output).unwrap();
        }
        reader.release(&mut output);
        assert_eq!(output.events, []);
        reader.settle(&mut output);
        assert_eq!(beside(output.events), ["cut "]);
    }
}
