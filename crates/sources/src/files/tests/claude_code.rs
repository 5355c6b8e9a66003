//! The user's words and the failures that Claude Code records outside prompts and responses.

use itertools::Itertools;
use seamwatch_model::event::Turn;
use serde_json::json;

use super::*;

/// What was said in a transcript of a prompt and then `records`, with each turn's failed calls.
fn conversation(records: &[Value]) -> Vec<String> {
    let opening = [prompt("Plant the orchard.")];
    let lines = opening.iter().chain(records).enumerate().map(|(at, record)| {
        let mut record = record.clone();
        record["sessionId"] = json!("s");
        record["timestamp"] = json!(1_772_442_000_000 + at);
        if record["type"] != "queue-operation" {
            record["uuid"] = json!(at.to_string());
        }
        record
    });
    let events = events(lines.format("\n").to_string());
    assert!(events.iter().map(|event| &event.id).all_unique());
    assert!(events.iter().map(|event| event.timestamp).is_sorted());
    let said = events.into_iter().filter_map(|event| match event.payload {
        Payload::User(message) => Some(message.text),
        Payload::Turn(Turn { error: Some(error), .. }) => Some(format!("failure: {error}")),
        Payload::Turn(turn) => {
            Some(format!("turn {:?}", turn.tools.iter().map(|call| call.error).collect_vec()))
        }
        _ => None,
    });
    said.skip(1).collect()
}

fn prompt(text: &str) -> Value {
    json!({"type": "user", "message": {"content": text}})
}

fn calls(ids: &[&str]) -> Value {
    let blocks = ids.iter().map(|id| json!({"type": "tool_use", "id": id, "name": "Bash"}));
    json!({"type": "assistant", "message": {"content": Value::from_iter(blocks)}})
}

fn result(id: &str, content: &str, is_error: bool) -> Value {
    let block =
        json!({"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error});
    json!({"type": "user", "message": {"content": [block]}})
}

fn enqueue(text: &str) -> Value {
    json!({"type": "queue-operation", "operation": "enqueue", "content": text})
}

fn queue(operation: &str) -> Value {
    json!({"type": "queue-operation", "operation": operation})
}

#[test]
fn a_message_typed_mid_run_follows_the_response_and_costs_it_no_result() {
    let records = [
        calls(&["a"]),
        enqueue("No pears."),
        queue("remove"),
        result("a", "", true),
        calls(&["b"]),
    ];
    assert_eq!(conversation(&records), ["turn [true]", "No pears.", "turn [false]"]);
}

#[test]
fn a_queued_message_counts_once_however_it_is_recorded() {
    let attachment =
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Plums."}});
    for [first, second] in [
        [attachment.clone(), queue("remove")],
        [queue("remove"), attachment],
        [queue("dequeue"), prompt("Plums.")],
    ] {
        assert_eq!(conversation(&[enqueue("Plums."), first, second]), ["Plums."]);
    }
}

#[test]
fn only_what_the_user_typed_and_the_model_was_given_counts() {
    let records = [
        enqueue("Taken back."),
        queue("popAll"),
        enqueue("Lost on quitting."),
        prompt("Go on."),
        enqueue("<task-notification>Done</task-notification>"),
        enqueue("Water them."),
        enqueue("Still waiting."),
        queue("remove"),
        queue("remove"),
    ];
    assert_eq!(conversation(&records), ["Go on.", "Water them."]);
}

#[test]
fn answers_stand_under_their_questions() {
    let mut answered = result("a", "User has answered your questions.", false);
    answered["toolUseResult"] = json!({
        "questions": [{"question": "Which field?"}, {"question": "Fence it?"}, {"question": "When?"}],
        "answers": {"Fence it?": "(notes only)", "Which field?": "North"},
        "annotations": {"Fence it?": {"notes": "Never use wire."}},
    });
    assert_eq!(
        conversation(&[calls(&["a"]), answered]),
        ["turn [false]", "> Which field?\nNorth\n\n> Fence it?\nNever use wire."]
    );
}

#[test]
fn the_reason_for_a_refusal_is_the_users_and_its_wrapping_is_not() {
    let refusal = |rest| format!("The user doesn't want to proceed with this tool use. {rest}");
    let reasoned = refusal(
        "To tell you how to proceed, the user said:\nKeep the oak.\n\nNote: The user's next message…",
    );
    let records = [
        calls(&["a", "b", "c"]),
        result("a", &reasoned, true),
        result("b", &refusal("STOP what you are doing."), true),
        // A file that only quotes a refusal.
        result("c", &reasoned, false),
    ];
    assert_eq!(conversation(&records), ["turn [true, true, false]", "Keep the oak."]);
}

#[test]
fn an_api_error_is_a_failed_turn() {
    let message = json!({"model": "<synthetic>", "content": [{"text": "API Error: 400"}]});
    let record = json!({"type": "assistant", "isApiErrorMessage": true, "message": message});
    assert_eq!(conversation(&[record]), ["failure: API Error: 400"]);
}

/// A line of the response `id`, which calls `call`.
fn line(id: &str, call: &str) -> Value {
    let mut line = calls(&[call]);
    line["requestId"] = json!(format!("request-{id}"));
    line["message"]["id"] = json!(id);
    line["message"]["usage"] = json!({"input_tokens": 900});
    line
}

#[test]
fn a_response_is_one_turn_whatever_comes_between_its_lines() {
    let queued =
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Plums."}});
    for (between, read_as) in
        [(line("n", "c"), "turn [false]"), (queued, "Plums."), (prompt("Plums."), "Plums.")]
    {
        let records =
            [line("m", "a"), between, line("m", "b"), result("a", "", true), result("b", "", true)];
        assert_eq!(conversation(&records), ["turn [true, true]", read_as]);
    }
}

#[test]
fn responses_that_only_share_a_gateways_id_stay_apart() {
    let mut same = line("m", "a");
    same["requestId"].take();
    let records = [same.clone(), prompt("Plums."), same.clone()];
    assert_eq!(conversation(&records), ["turn [false]", "Plums.", "turn [false]"]);

    let mut longer = same.clone();
    longer["message"]["usage"]["input_tokens"] = json!(950);
    let records = [same.clone(), result("a", "", true), longer.clone()];
    assert_eq!(conversation(&records), ["turn [true]", "turn [false]"]);
    // No new request is made while a call is unanswered, so the count was only corrected.
    assert_eq!(conversation(&[same, longer]), ["turn [false, false]"]);
}

#[test]
fn a_pause_in_the_middle_of_a_response_adds_no_turn_and_loses_no_call() {
    let (mut reader, mut output) = (Reader::default(), output());
    let records = [("m", "a"), ("m", "b"), ("n", "c")];
    for (id, call) in records {
        for mut record in [line(id, call), result(call, "", false)] {
            record["sessionId"] = json!("s");
            let piece = Records::new(record.to_string().as_bytes()).next().unwrap().unwrap();
            reader.read(piece, &mut output).unwrap();
        }
        reader.settle(&mut output);
    }
    let ids = output.events.iter().map(|event| event.id.as_deref().unwrap()).collect_vec();
    let calls: u64 = output.events.iter().map(|event| event.payload.tool_calls()).sum();
    assert_eq!((ids, calls), (vec!["m", "n"], 3));
}

#[test]
fn a_rewind_is_a_second_prompt_after_a_message_or_the_notes_chained_to_it() {
    let note = || json!({"type": "system", "subtype": "stop_hook_summary"});
    let rewinds = |last: &[(&str, &str, Value)]| {
        let first =
            [("reply", "", calls(&["a"])), ("note", "reply", note()), ("ask", "note", prompt("A"))];
        let events = events(lines(first.iter().chain(last).map(|(id, parent, record)| {
            let mut record = record.clone();
            record["sessionId"] = json!("s");
            (record["uuid"], record["parentUuid"]) = (json!(id), json!(parent));
            record
        })));
        sketch(&events).contains(&"back to ask".to_owned())
    };
    assert!(rewinds(&[("edit", "note", prompt("B"))]));
    assert!(rewinds(&[("edit", "reply", prompt("B"))]));
    assert!(rewinds(&[("resumed", "reply", note()), ("edit", "resumed", prompt("B"))]));
    assert!(!rewinds(&[("later", "ask", note()), ("next", "later", prompt("B"))]));
    assert!(!rewinds(&[("late", "note", result("a", "", false))]));
}
