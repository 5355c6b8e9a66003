//! What each harness's records come to.

use itertools::Itertools;
use serde_json::json;

use super::*;

/// The records of a fixture, each after `change`.
fn rewritten(fixture: &str, mut change: impl FnMut(usize, &mut Value)) -> String {
    lines(fixture.lines().enumerate().map(|(index, line)| {
        let mut record = serde_json::from_str(line).unwrap();
        change(index, &mut record);
        record
    }))
}

fn sessions(events: &[Event]) -> Vec<&str> {
    events.iter().map(|event| event.key.session.as_str()).unique().collect()
}

fn claude_says(uuid: &str, parent: Option<&str>, message_id: &str) -> Value {
    let message = json!({"id": message_id, "content": [{"type": "text", "text": uuid}]});
    json!({"type": "assistant", "sessionId": "s", "uuid": uuid, "parentUuid": parent, "message": message})
}

#[test]
fn claude_code() {
    insta::assert_snapshot!(outline(&events(CLAUDE_CODE)));
}

#[test]
fn codex() {
    insta::assert_snapshot!(outline(&events(CODEX)));
}

#[test]
fn pi() {
    insta::assert_snapshot!(outline(&events(PI)));
}

#[test]
fn opencode() {
    insta::assert_snapshot!(outline(&events(OPENCODE)));
}

#[test]
fn opencode_2() {
    let events = events(OPENCODE_2);
    insta::assert_snapshot!(outline(&events));
    let parents = events.iter().map(|event| event.inherited_from.as_deref()).dedup_with_count();
    assert_eq!(parents.collect_vec(), [(3, Some("ses_fleece")), (4, None)]);
}

#[test]
fn copilot() {
    insta::assert_snapshot!(outline(&events(COPILOT)));
}

#[test]
fn openhands() {
    insta::assert_snapshot!(outline(&events(OPENHANDS)));
}

#[test]
fn within_a_session_ids_differ_and_time_follows_the_file() {
    for file in [CLAUDE_CODE, CODEX, PI, OPENCODE, OPENCODE_2, COPILOT, OPENHANDS] {
        for session in events(file).into_iter().into_group_map_by(|it| it.key.clone()).values() {
            assert!(session.iter().map(|event| &event.id).all_unique());
            assert!(session.iter().map(|event| event.timestamp.unwrap()).is_sorted());
        }
    }
}

#[test]
fn a_resumed_claude_code_session_keeps_its_history_and_takes_the_name_of_its_file() {
    const NAME: &str = "0badcafe-0000-4000-8000-000000000002";
    let resumed = rewritten(CLAUDE_CODE, |index, record| {
        record["sessionId"] = json!(if index < 15 { "earlier" } else { NAME });
    });
    let events = read_named(&format!("{NAME}.jsonl"), resumed).unwrap().events;
    assert_eq!(sessions(&events), [NAME, "earlier.agent-a7"]);
}

#[test]
fn a_sub_agent_has_the_same_ids_in_its_own_file_as_in_its_parents() {
    let own_file = lines(CLAUDE_CODE.lines().filter_map(|line| {
        let record: Value = serde_json::from_str(line).unwrap();
        let mut message = record.get("data")?["message"].clone();
        message["sessionId"] = record["sessionId"].clone();
        (message["isSidechain"], message["agentId"]) = (json!(true), json!("a7"));
        Some(message)
    }));
    let mut nested = events(CLAUDE_CODE);
    nested.retain(|event| event.parent_session.is_some());
    assert_eq!(nested.len(), 2);
    assert_eq!(events(own_file), nested);
}

#[test]
fn sub_agents_without_ids_are_told_apart_by_their_links() {
    let records = [("a", None), ("b", None), ("a2", Some("a")), ("b2", Some("b"))];
    let events = events(lines(records.map(|(uuid, parent)| {
        let mut record = claude_says(uuid, parent, uuid.to_uppercase().as_str());
        record["isSidechain"] = json!(true);
        record
    })));
    let owned = |event: &Event| format!("{} {}", event.key.session, event.id.as_ref().unwrap());
    assert_eq!(
        events.iter().map(owned).sorted().collect_vec(),
        ["s.agent-a A", "s.agent-a A2", "s.agent-b B", "s.agent-b B2"]
    );
}

#[test]
fn a_message_id_that_is_used_again_loses_no_response() {
    let read = |last_prompt: u64| {
        let responses = [("a", "same", 900), ("b", "other", 950), ("c", "same", last_prompt)];
        sketch(&events(lines(responses.map(|(uuid, id, prompt)| {
            let mut record = claude_says(uuid, None, id);
            record["message"]["usage"] = json!({"input_tokens": prompt});
            record
        }))))
    };
    assert_eq!(read(990), ["turn a", "turn b", "turn c"]);
    // The same prompt was answered, so this is a late line of the first response.
    assert_eq!(read(900), ["turn a\nc", "turn b"]);
}

#[test]
fn a_pause_releases_a_response_only_if_it_has_acted_and_lacks_no_result() {
    // The fixture's first response thinks on line 3, calls on line 5 and has its result on line 6.
    for (line_count, released) in [(3, 0), (5, 0), (6, 1)] {
        let (mut reader, mut output) = (Reader::default(), output());
        for piece in Records::new(CLAUDE_CODE.as_bytes()).take(line_count) {
            reader.read(piece.unwrap(), &mut output).unwrap();
        }
        reader.settle(&mut output);
        assert_eq!(turns(&output.events), released, "after {line_count} lines");
    }
}

#[test]
fn a_response_that_goes_on_after_a_pause_is_counted_and_billed_once() {
    let bills = |events: &[Event]| {
        let is_billed =
            |event: &&Event| matches!(&event.payload, Payload::Turn(turn) if turn.usage.is_some());
        events.iter().filter(is_billed).count()
    };
    let (mut reader, mut output) = (Reader::default(), Output::new(Timestamp::MAX));
    for piece in Records::new(CLAUDE_CODE.as_bytes()) {
        reader.read(piece.unwrap(), &mut output).unwrap();
        reader.settle(&mut output);
    }
    reader.finish(&mut output).unwrap();
    let unpaused = events(CLAUDE_CODE);
    assert_eq!(turns(&output.events), turns(&unpaused));
    assert_eq!(bills(&output.events), bills(&unpaused));
}

#[test]
fn a_codex_file_that_starts_mid_run_waits_for_its_header() {
    let (header, rest) = (CODEX.lines().nth(1).unwrap(), CODEX.lines().skip(2).join("\n"));
    let late = events(format!("{rest}\n{header}"));
    assert_eq!((sessions(&late), turns(&late)), (vec!["orchard-1"], 3));

    const NAME: &str = "0badcafe-0000-7000-8000-000000000003";
    let named = read_named(&format!("rollout-2026-03-02T09-00-00-{NAME}.jsonl"), &rest).unwrap();
    assert_eq!(sessions(&named.events), [NAME]);
    assert!(sessions(&events(rest))[0].starts_with("unnamed-"));
}

#[test]
fn codex_responses_stay_apart_when_the_provider_counts_no_tokens() {
    let uncounted = CODEX.lines().filter(|line| !line.contains("token_count")).join("\n");
    assert_eq!(turns(&events(uncounted)), turns(&events(CODEX)));
}

#[test]
fn an_old_pi_file_finds_its_kept_tail_by_index_and_keeps_its_ids_when_migrated() {
    let old = events(rewritten(PI, |_, record| {
        let record = record.as_object_mut().unwrap();
        if record.remove("parentId").is_some() {
            record.remove("id");
        }
        if record.remove("firstKeptEntryId").is_some() {
            record.insert("firstKeptEntryIndex".into(), json!(7));
        }
    }));
    let Payload::Compaction(compaction) = &old.last().unwrap().payload else { panic!("{old:?}") };
    assert_eq!(compaction.retained_text.as_deref(), Some("Fire to cone 6.\n\nCone 6 it is."));
    let migrated = events(PI);
    assert!(old.iter().all(|event| migrated.iter().any(|other| other.id == event.id)));
}

#[test]
fn a_pi_response_with_nothing_in_it_is_a_turn_if_it_failed() {
    let ends = [("error", "400 too long"), ("aborted", "Aborted"), ("error", "")];
    let events = events(lines(ends.map(|(reason, error)| {
        let message = json!({"role": "assistant", "stopReason": reason, "errorMessage": error});
        json!({"type": "message", "message": message})
    })));
    assert_eq!(
        events.iter().map(|event| json!(event.payload)).collect_vec(),
        ["400 too long", "failed"].map(|error| json!({"type": "turn", "error": error}))
    );
}

#[test]
fn a_session_id_stays_one_word_in_a_rollback_command() {
    let events = events(PI.replace("kiln-1", "x'; reboot"));
    let Payload::Checkpoint(checkpoint) = &events[0].payload else { panic!("{events:?}") };
    assert!(checkpoint.command.as_ref().unwrap().starts_with(r"pi --session 'x'\''; reboot', "));
}

#[test]
fn a_clock_that_jumps_far_ahead_gives_no_time_that_a_server_refuses() {
    let events = events(PI.replace("2026-03-02T09:00:20", "2999-03-02T09:00:20"));
    assert!(events.iter().all(|event| event.timestamp < Some(output().now + FUTURE)));
}

#[test]
fn the_contents_of_calls_are_read_only_on_request_and_never_saved() {
    let contents = |events: &[Event]| {
        let calls = events.iter().flat_map(|event| match &event.payload {
            Payload::Turn(turn) => turn.tools.as_slice(),
            _ => &[],
        });
        calls.filter_map(|call| call.contents.clone()).collect_vec()
    };
    for file in [CLAUDE_CODE, CODEX, PI, OPENCODE] {
        let (mut reader, mut output) = (Reader::new(Detail::Contents), output());
        read_into(&mut reader, file.as_bytes(), &mut output).unwrap();
        let read = contents(&output.events);
        assert!(read.iter().any(|call| call.output.as_ref().is_some_and(|it| !it.is_empty())));
        assert!(read.iter().all(|call| !call.arguments.is_empty()));
        assert_eq!(json!(output.events), json!(events(file)));
        assert_eq!(contents(&events(file)), []);
    }
}
