use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceResponse;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use seamwatch_model::limits::OTLP_MESSAGES;
use serde_json::{Value, json};

use super::*;

const TRACE: &str = "5b8efff798038103d269b633813fc60c";

fn any_value(value: &Value) -> Value {
    match value {
        Value::Bool(_) => json!({"boolValue": value}),
        Value::Number(number) => json!({"intValue": number.to_string()}),
        Value::Array(items) => {
            json!({"arrayValue": {"values": Value::from_iter(items.iter().map(any_value))}})
        }
        Value::Object(_) => json!({"kvlistValue": {"values": pairs(value)}}),
        _ => json!({"stringValue": value}),
    }
}

fn pairs(object: &Value) -> Value {
    let members = object.as_object().unwrap().iter();
    members.map(|(key, value)| json!({"key": key, "value": any_value(value)})).collect()
}

/// Span number `id`, which starts at second `id` and lasts for half of it.
fn span(id: u64, name: &str, attributes: Value) -> Value {
    json!({
        "traceId": TRACE, "spanId": format!("{id:016x}"), "name": name,
        "startTimeUnixNano": format!("{id}000000000"), "endTimeUnixNano": format!("{id}500000000"),
        "attributes": pairs(&attributes),
    })
}

fn with(mut object: Value, field: &str, value: Value) -> Value {
    object[field] = value;
    object
}

fn inside(parent: u64, span: Value) -> Value {
    with(span, "parentSpanId", json!(format!("{parent:016x}")))
}

fn chat(id: u64, attributes: Value) -> Value {
    span(id, "chat small", with(attributes, "gen_ai.operation.name", json!("chat")))
}

fn tool(id: u64) -> Value {
    span(id, "execute_tool lookup", json!({"gen_ai.operation.name": "execute_tool"}))
}

fn resource() -> Value {
    json!({"attributes": pairs(&json!({"service.name": "shop", "service.version": "2"}))})
}

fn traces(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"resource": resource(), "scopeSpans": [{"spans": spans}]}]})
}

fn protobuf(traces: Value) -> Vec<u8> {
    serde_json::from_value::<ExportTraceServiceRequest>(traces).unwrap().encode_to_vec()
}

fn send(
    signal: Signal,
    encoding: Encoding,
    body: &[u8],
) -> Result<(Vec<Event>, RecordCounts), BatchError> {
    let latest = Timestamp::from_micros(1_000_000_000);
    let export = read(Request { signal, encoding, body }, &Conversations::default(), latest)?;
    Ok((export.events, export.counts))
}

/// The events of `spans`, which must be the same in both encodings.
fn mapped(spans: &[Value]) -> (Vec<Event>, RecordCounts) {
    let json = send(Signal::Traces, Encoding::Json, traces(spans).to_string().as_bytes()).unwrap();
    assert_eq!(send(Signal::Traces, Encoding::Protobuf, &protobuf(traces(spans))).unwrap(), json);
    json
}

fn payloads(events: &[Event]) -> Value {
    events.iter().map(|event| json!(event.payload)).collect()
}

/// The session of each event, when each of `requests` is sent in turn.
fn sessions(requests: &[&[Value]]) -> Vec<String> {
    let conversations = Conversations::default();
    let events = requests.iter().flat_map(|spans| {
        let body = &protobuf(traces(spans));
        let request = Request { signal: Signal::Traces, encoding: Encoding::Protobuf, body };
        read(request, &conversations, Timestamp::MAX).unwrap().events
    });
    events.map(|event| event.key.to_string()).collect()
}

fn captured_call() -> Value {
    let text = |content| json!({"type": "text", "content": content});
    let input = json!([
        {"role": "user", "parts": [{"type": "compaction", "content": "Order 7 is late."}]},
        {"role": "user", "parts": [text("An old question")]},
        {"role": "assistant", "parts": [text("An old answer")]},
        {"role": "user", "parts": [text("Where is it now?")]},
    ]);
    let call = json!({"type": "tool_call", "name": "lookup", "arguments": r#"{"order": 7}"#});
    json!({
        "gen_ai.operation.name": "chat", "gen_ai.conversation.id": "c1",
        "gen_ai.conversation.compacted": true,
        "gen_ai.request.model": "small", "gen_ai.response.model": "small-2",
        "gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 20,
        "gen_ai.usage.cache_read.input_tokens": 700, "gen_ai.usage.cache_write.input_tokens": 200,
        "gen_ai.input.messages": input.to_string(),
        "gen_ai.output.messages": [{"role": "assistant", "parts": [text("Looking."), call]}],
    })
}

#[test]
fn a_model_call_gives_its_compaction_its_question_and_its_turn() {
    let (events, counts) = mapped(&[chat(1, captured_call())]);
    assert_eq!(
        payloads(&events),
        json!([
            {"type": "compaction", "summary_text": "Order 7 is late.", "restated": true},
            {"type": "user", "text": "Where is it now?"},
            {"type": "turn", "text": "Looking.", "model": "small-2",
                "tools": [{"name": "lookup", "kind": "other", "target": "7"}],
                "usage": {"input_tokens": 100, "cache_read_tokens": 700,
                    "cache_write_tokens": 200, "output_tokens": 20}},
        ])
    );
    let turn = &events[2];
    assert_eq!((turn.key.to_string().as_str(), turn.version.as_deref()), ("shop/c1", Some("2")));
    assert_eq!(turn.timestamp, Some(Timestamp::from_micros(1_000_000)));
    assert_eq!(counts, RecordCounts { mapped: 1, ..RecordCounts::default() });
}

#[test]
fn a_state_that_every_call_repeats_keeps_one_id() {
    for attributes in [captured_call(), json!({"gen_ai.conversation.compacted": true})] {
        let (events, _) = mapped(&[chat(1, attributes.clone()), chat(2, attributes)]);
        let (first, second) = events.split_at(events.len() / 2);
        assert_eq!(json!(first[0])["type"], "compaction");
        assert_eq!(first[0].id, second[0].id);
        assert_ne!(first[1].id, second[1].id);
    }
}

#[test]
fn a_log_record_and_its_span_are_one_turn() {
    let log = json!({"traceId": TRACE, "spanId": format!("{:016x}", 1), "timeUnixNano": 1_000_000_000,
        "eventName": "gen_ai.client.inference.operation.details", "attributes": pairs(&captured_call())});
    let noise = json!({"body": {"stringValue": "cache warmed"}});
    let logs = json!({"resourceLogs": [{"resource": resource(), "scopeLogs": [{"logRecords": [log, noise]}]}]});
    let (events, counts) = send(Signal::Logs, Encoding::Json, logs.to_string().as_bytes()).unwrap();
    assert_eq!(events, mapped(&[chat(1, captured_call())]).0);
    assert_eq!((counts.mapped, counts.ignored), (1, 1));
}

#[test]
fn failed_calls_are_kept_and_other_work_is_ignored() {
    let failed = |span| with(span, "status", json!({"code": 2, "message": "400 Too long"}));
    let asked = json!([{"role": "user", "parts": [{"type": "text", "content": "Well?"}]}]);
    let agent = json!({"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.output_tokens": 9});
    let (events, counts) = mapped(&[
        failed(tool(1)),
        failed(chat(2, json!({"gen_ai.input.messages": asked, "error.type": "400"}))),
        span(3, "GET /orders", json!({})),
        span(4, "invoke_agent", agent),
        failed(span(5, "memory.forget", json!({}))),
    ]);
    let expected = json!([{"type": "tool_call", "name": "lookup", "kind": "other", "error": true},
        {"type": "turn", "error": "400 Too long"}]);
    assert_eq!((payloads(&events), counts.ignored), (expected, 3));
}

#[test]
fn forgets_name_the_compaction_around_them_and_orphans_are_kept() {
    let counts = json!({"memory.records_before": 10, "memory.records_after": 5});
    let noted = json!([{"name": "memory.forget", "timeUnixNano": "3100000000",
        "attributes": pairs(&json!({"memory.count": 3}))}]);
    let (events, _) = mapped(&[
        inside(
            3,
            span(1, "memory.forget", json!({"memory.record_id": 41, "memory.reason": "old"})),
        ),
        inside(9, span(2, "memory.forget", json!({}))),
        with(span(3, "memory.compact", counts), "events", noted),
        span(4, "memory.reading", json!({"memory.records": 5})),
    ]);
    assert_eq!(
        payloads(&events),
        json!([
            {"type": "forget", "record": "41", "reason": "old", "compaction": events[3].id},
            {"type": "forget", "count": 1},
            {"type": "forget", "count": 3, "compaction": events[3].id},
            {"type": "compaction", "records_before": 10, "records_after": 5},
            {"type": "memory", "records": 5},
        ])
    );
}

#[test]
fn a_span_that_names_no_conversation_follows_its_trace() {
    let named = json!({"gen_ai.conversation.id": "c1", "gen_ai.agent.name": "clerk"});
    let parent = span(9, "invoke_agent", named.clone());
    assert_eq!(sessions(&[&[chat(1, named)], &[tool(2)]]), ["clerk/c1"; 2]);
    assert_eq!(sessions(&[&[inside(9, tool(1)), parent.clone()]]), ["clerk/c1"]);

    assert_eq!(sessions(&[&[parent], &[inside(9, tool(1))]]), ["clerk/c1"]);
    assert_eq!(sessions(&[&[inside(9, tool(1))]]), [format!("shop/{TRACE}")]);
}

#[test]
fn an_agent_that_is_named_on_only_some_spans_has_one_session() {
    let unnamed = json!({"gen_ai.conversation.id": "c1"});
    let named = |agent| with(unnamed.clone(), "gen_ai.agent.name", json!(agent));
    let call = |attributes| span(2, "run", with(attributes, "gen_ai.tool.name", json!("lookup")));
    let apart = |span| with(span, "traceId", json!("7".repeat(32)));

    let spans = [chat(1, unnamed.clone()), call(named("clerk")), chat(3, unnamed.clone())];
    assert_eq!(sessions(&[&spans]), ["shop/c1"; 3]);
    let spans = [chat(1, named("clerk")), apart(call(unnamed.clone()))];
    assert_eq!(sessions(&[&spans]), ["clerk/c1"; 2]);
    let spans = [chat(1, named("clerk")), call(named("porter"))];
    assert_eq!(sessions(&[&spans]), ["clerk/c1", "porter/c1"]);
}

#[test]
fn spans_that_are_each_others_parent_are_still_read() {
    assert_eq!(mapped(&[inside(2, tool(1)), inside(1, tool(2))]).0.len(), 2);
}

#[test]
fn a_bad_span_is_rejected_alone_with_its_cause() {
    let cases = [
        (span(2, "memory.compact", json!({"memory.records_after": -1})), "`records_after` must be"),
        (chat(2, json!({"gen_ai.usage.input_tokens": "many"})), "`usage.input_tokens` must be"),
        (chat(2, json!({"gen_ai.conversation.id": "x".repeat(600)})), "at most 512 bytes"),
        (with(tool(2), "traceId", json!("")), "to name a session"),
        (tool(5_000), "too far ahead"),
    ];
    for (bad, cause) in cases {
        let (events, counts) = mapped(&[tool(1), bad]);
        assert_eq!((events.len(), counts.rejected), (1, 1));
        assert!(counts.cause.as_ref().unwrap().contains(cause), "{counts:?}");
    }
}

#[test]
fn replies_follow_the_specification() {
    let partial =
        || RecordCounts { rejected: 2, cause: Some("why".into()), ..RecordCounts::default() };
    assert_eq!(Encoding::Protobuf.success(Signal::Traces, RecordCounts::default()), b"");
    assert_eq!(Encoding::Json.success(Signal::Traces, RecordCounts::default()), b"{}");
    assert_eq!(
        serde_json::from_slice::<Value>(&Encoding::Json.success(Signal::Logs, partial())).unwrap(),
        json!({"partialSuccess": {"rejectedLogRecords": "2", "errorMessage": "why"}})
    );
    let reply = Encoding::Protobuf.success(Signal::Logs, partial());
    let reply =
        ExportLogsServiceResponse::decode(reply.as_slice()).unwrap().partial_success.unwrap();
    assert_eq!((reply.rejected_log_records, reply.error_message.as_str()), (2, "why"));
    assert_eq!(Encoding::Protobuf.failure("no".into()), b"\x12\x02no");
}

#[test]
fn a_flood_of_empty_messages_is_refused_before_it_is_decoded() {
    let floods = [
        (Encoding::Protobuf, b"\x0a\x00".repeat(OTLP_MESSAGES + 1)),
        (Encoding::Json, b"{},".repeat(OTLP_MESSAGES + 1)),
    ];
    for (encoding, body) in floods {
        assert!(matches!(send(Signal::Traces, encoding, &body), Err(BatchError::TooLarge(_))));
    }
}

#[test]
fn any_spelling_that_the_mapping_to_json_allows_is_read() {
    let mut odd = with(tool(1), "status", json!({"code": "STATUS_CODE_ERROR"}));
    for (field, value) in [("kind", json!("SPAN_KIND_CLIENT")), ("parentSpanId", json!(null))] {
        odd[field] = value;
    }
    let values = json!([{"arrayValue": {}}, {"kvlistValue": {"values": null}}, {}, null,
        {"doubleValue": "NaN"}, {"doubleValue": "-Infinity"}, {"intValue": 1e3}, {"bytesValue": "-_"}]);
    let unread = values.as_array().unwrap().iter().map(|value| json!({"key": "x", "value": value}));
    odd["attributes"].as_array_mut().unwrap().extend(unread);
    let body = traces(&[odd]).to_string();
    let (events, _) = send(Signal::Traces, Encoding::Json, body.as_bytes()).unwrap();
    assert_eq!(events, mapped(&[with(tool(1), "status", json!({"code": 2}))]).0);
}

const LOGS: &str = include_str!("../../fixtures/otlp-logs.json");
const TRACES: &str = include_str!("../../fixtures/otlp-traces.json");

fn export(signal: Signal, body: &str, conversations: &Conversations) -> Export {
    let request = Request { signal, encoding: Encoding::Json, body: body.as_bytes() };
    read(request, conversations, Timestamp::MAX).unwrap()
}

fn outline(export: Export) -> String {
    assert_eq!(export.counts.cause, None);
    export.events.iter().map(|event| format!("{} {}\n", event.key, json!(event.payload))).collect()
}

#[test]
fn each_senders_logs() {
    insta::assert_snapshot!(outline(export(Signal::Logs, LOGS, &Conversations::default())));
}

#[test]
fn each_senders_spans() {
    insta::assert_snapshot!(outline(export(Signal::Traces, TRACES, &Conversations::default())));
}

#[test]
fn work_that_a_harness_has_logged_is_not_counted_again_from_its_spans() {
    let conversations = Conversations::default();
    export(Signal::Logs, LOGS, &conversations);
    let mut events = export(Signal::Traces, TRACES, &conversations).events;
    events.retain(|event| !["inference", "shop"].contains(&&*event.key.agent));
    assert_eq!(payloads(&events), json!([{"type": "compaction", "trigger": "auto"}]));
}

#[test]
fn a_request_that_gives_nothing_says_so() {
    let (_, counts) = mapped(&[span(1, "GET /orders", json!({}))]);
    let reply = String::from_utf8(Encoding::Json.success(Signal::Traces, counts)).unwrap();
    assert!(reply.contains(r#"passed over 1 record, such as \"GET /orders\""#), "{reply}");
    let (_, counts) = mapped(&[span(1, "GET /orders", json!({})), tool(2)]);
    assert_eq!(Encoding::Json.success(Signal::Traces, counts), b"{}");
}
