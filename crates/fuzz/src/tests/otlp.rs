//! OTLP's two encodings, and every sender's attributes.

use opentelemetry_proto::tonic::collector::logs::v1::ExportLogsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use prost::Message;
use seamwatch_model::time::Timestamp;
use seamwatch_sources::otlp::{Conversations, Encoding, Request, Signal, read};
use serde_json::from_str;

use super::events::assert_reads_back;
use crate::{Mutator, fuzz};

const TRACES: &str = include_str!("../../../sources/fixtures/otlp-traces.json");
const LOGS: &str = include_str!("../../../sources/fixtures/otlp-logs.json");

fn body(mutator: &mut Mutator) -> Vec<u8> {
    let sample = *mutator.pick(&[TRACES, LOGS]);
    match mutator.below(6) {
        0 => mutator.bytes(&from_str::<ExportTraceServiceRequest>(TRACES).unwrap().encode_to_vec()),
        1 => mutator.bytes(&from_str::<ExportLogsServiceRequest>(LOGS).unwrap().encode_to_vec()),
        2 => mutator.bytes(sample.as_bytes()),
        _ => mutator.json(&from_str(sample).unwrap()).to_string().into(),
    }
}

#[test]
fn fuzz_a_request_gives_only_valid_events_with_ids() {
    fuzz(300, body, |body| {
        let conversations = Conversations::default();
        for signal in [Signal::Traces, Signal::Logs] {
            for encoding in [Encoding::Protobuf, Encoding::Json] {
                let request = Request { signal, encoding, body };
                let Ok(export) = read(request, &conversations, Timestamp::MAX) else { continue };
                assert_eq!(export.counts.cause.is_some(), export.counts.rejected > 0);
                assert!(export.events.iter().all(|event| event.id.is_some()));
                assert_reads_back(&export.events);
            }
        }
    });
}
