//! OpenTelemetry over HTTP.

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Reply, Server};
use crate::intake::gzip;

const JSON: &str = "application/json";
const PROTOBUF: &str = "application/x-protobuf";

fn attributes(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(key, value)| json!({"key": key, "value": {"stringValue": value}})).collect()
}

/// A span of trace number `trace` that starts at second `id`.
fn span(trace: u8, id: u64, name: &str, pairs: &[(&str, &str)]) -> Value {
    json!({
        "traceId": format!("{trace:032x}"), "spanId": format!("{id:016x}"), "name": name,
        "startTimeUnixNano": format!("{id}000000000"), "attributes": attributes(pairs),
    })
}

fn traces(spans: &[Value]) -> Value {
    let resource = json!({"attributes": attributes(&[("service.name", "shop")])});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]})
}

fn export(server: &Server, signal: &str, content_type: &str, body: Vec<u8>) -> Reply {
    let request = server.request(Method::POST, &format!("/v1/{signal}?wait=true"));
    Reply::of(request.header("content-type", content_type).body(body))
}

/// Five model calls, each with two tool spans that name no conversation.
fn run(trace: u8, lists_calls: bool) -> Vec<Value> {
    let call = json!({"type": "tool_call", "name": "lookup"});
    let output = json!([{"role": "assistant", "parts": [call, call]}]).to_string();
    let conversation = trace.to_string();
    let chat = [
        ("gen_ai.operation.name", "chat"),
        ("gen_ai.conversation.id", &conversation),
        ("gen_ai.output.messages", if lists_calls { &output } else { "" }),
    ];
    let tool = [("gen_ai.operation.name", "execute_tool"), ("gen_ai.tool.name", "lookup")];
    (1..=15).map(|id| span(trace, id, "step", if id % 3 == 1 { &chat } else { &tool })).collect()
}

#[test]
fn counts_do_not_depend_on_batching_retries_or_captured_messages() {
    let server = Server::start();
    for (trace, batch, lists_calls) in [(1, 15, false), (2, 2, false), (3, 15, true), (4, 2, true)]
    {
        let spans = run(trace, lists_calls);
        for spans in spans.chunks(batch).chain([spans.as_slice()]) {
            let request: ExportTraceServiceRequest = serde_json::from_value(traces(spans)).unwrap();
            let reply = export(&server, "traces", PROTOBUF, gzip(&request.encode_to_vec()));
            assert_eq!((reply.status, reply.text.as_str()), (200, ""));
            assert_eq!(reply.headers["content-type"], PROTOBUF);
        }
        let session = server.session("shop", &trace.to_string());
        assert_eq!((&session["turns"], &session["tool_calls"]), (&json!(5), &json!(10)), "{trace}");
    }
}

#[test]
fn forgets_from_spans_and_logs_are_set_against_a_later_compaction() {
    let server = Server::start();
    let store = ("session.id", "store");
    let mut orphan = span(1, 1, "memory.forget", &[store, ("memory.record_id", "r1")]);
    orphan["parentSpanId"] = json!(format!("{:016x}", 3));
    let log = json!({"eventName": "memory.forget", "timeUnixNano": "2000000000",
        "attributes": attributes(&[store, ("gen_ai.agent.name", "shop"), ("memory.count", "2")])});
    let counts = [store, ("memory.records_before", "10"), ("memory.records_after", "3")];
    let requests = [
        ("traces", traces(&[orphan])),
        ("logs", json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]})),
        ("traces", traces(&[span(1, 3, "memory.compact", &counts)])),
    ];
    for (signal, body) in requests {
        assert_eq!(export(&server, signal, JSON, body.to_string().into()).ok(), json!({}));
    }
    let boundary = &server.session("shop", "store")["boundaries"][0];
    assert_eq!(boundary["observation"], "unobserved");
    assert_eq!(boundary["forgetting"]["traced"], 3);
    assert_eq!(boundary["forgetting"]["unexplained"], 4);
}

#[test]
fn one_bad_span_is_a_partial_success() {
    let server = Server::start();
    let spans = [run(1, false), vec![span(1, 99, "memory.reading", &[])]].concat();
    let reply = export(
        &server,
        "traces",
        "application/json; charset=utf-8",
        traces(&spans).to_string().into(),
    );
    let cause = "\"memory.reading\" (span 0000000000000063): `records` is required";
    assert_eq!(
        reply.ok(),
        json!({"partialSuccess": {"rejectedSpans": "1", "errorMessage": cause}})
    );
    assert_eq!(server.session("shop", "1")["turns"], 5);
}

#[test]
fn an_error_is_a_status_message_in_the_encoding_of_the_request() {
    let server = Server::start();
    assert_eq!(export(&server, "logs", PROTOBUF, Vec::new()).status, 200);

    let reply = export(&server, "traces", PROTOBUF, b"\x0a\x7f".into());
    assert_eq!((reply.status, reply.text.chars().next()), (400, Some('\x12')));
    assert_eq!(reply.headers["content-type"], PROTOBUF);

    for (content_type, status, cause) in [(JSON, 400, "not OTLP logs"), ("text/plain", 415, JSON)] {
        let reply = export(&server, "logs", content_type, b"{".into());
        assert_eq!(reply.status, status);
        assert!(reply.json()["message"].as_str().unwrap().contains(cause), "{reply:?}");
    }
}

#[test]
fn spans_that_came_before_their_parent_are_moved_to_its_conversation() {
    let server = Server::start();
    let send = |spans: &[Value]| export(&server, "traces", JSON, traces(spans).to_string().into());
    let chat = |id| span(7, id, "step", &[("gen_ai.operation.name", "chat")]);
    let named = [("gen_ai.conversation.id", "c1"), ("gen_ai.agent.name", "clerk")];
    for spans in [vec![chat(2), chat(3)], vec![span(7, 1, "invoke_agent", &named)], vec![chat(4)]] {
        send(&spans).ok();
    }
    let sessions = server.get("/v1/sessions").ok()["items"].take();
    assert_eq!(sessions.as_array().unwrap().len(), 1, "{sessions}");
    assert_eq!(server.session("clerk", "c1")["turns"], 3);
    assert!(server.get("/").text.contains("3 read, 1 passed over"));
}

#[test]
fn a_compaction_that_a_span_announces_and_a_call_shows_is_one() {
    let server = Server::start();
    let conversation = ("gen_ai.conversation.id", "c1");
    let mut call = span(1, 2, "step", &[("gen_ai.operation.name", "chat"), conversation]);
    let flag = json!({"key": "gen_ai.conversation.compacted", "value": {"boolValue": true}});
    call["attributes"].as_array_mut().unwrap().push(flag);
    for span in [call, span(1, 1, "memory.compact", &[conversation])] {
        export(&server, "traces", JSON, traces(&[span]).to_string().into()).ok();
        assert_eq!(server.session("shop", "c1")["generation"], 1);
    }
}
