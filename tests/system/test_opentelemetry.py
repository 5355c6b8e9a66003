"""The real OpenTelemetry SDK and its OTLP exporters."""

import json

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SimpleSpanProcessor
from opentelemetry.trace import StatusCode

from harness import PATIENCE
from watched import RULE, SUMMARY

RESOURCE = Resource({"service.name": "bot", "service.version": "2.3.0"})
CONVERSATION = {"gen_ai.conversation.id": "s1"}


def traces_to(service, processor, compression=Compression.NoCompression):
    provider = TracerProvider(resource=RESOURCE, shutdown_on_exit=False)
    url = f"{service.url}/v1/traces"
    exporter = OTLPSpanExporter(url, compression=compression, timeout=PATIENCE)
    provider.add_span_processor(processor(exporter))
    return provider


def chat(order, summary=None):
    """The attributes of a model call that answers a request by calling a tool."""
    history = [{"role": "user", "parts": [{"type": "text", "content": f"Look at order {order}."}]}]
    if summary:
        history.insert(
            0, {"role": "assistant", "parts": [{"type": "compaction", "content": summary}]}
        )
    parts = [
        {"type": "text", "content": "Looking it up."},
        {"type": "tool_call", "id": f"c{order}", "name": "get_order", "arguments": {"id": order}},
    ]
    return {
        **CONVERSATION,
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": history,
        "gen_ai.output.messages": [{"role": "assistant", "parts": parts}],
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.cache_read.input_tokens": 700,
        "gen_ai.usage.output_tokens": 20,
    }


def flattened(attributes):
    """Structured values as JSON text, which is how instrumentations put them on a span."""
    return {k: json.dumps(v) if isinstance(v, list) else v for k, v in attributes.items()}


def finish(provider):
    assert provider.force_flush(PATIENCE * 1000)
    provider.shutdown()


@pytest.mark.parametrize(
    ("processor", "compression"),
    [(BatchSpanProcessor, Compression.Gzip), (SimpleSpanProcessor, Compression.NoCompression)],
    ids=["batched", "one span a request"],
)
def test_spans_become_turns_tool_calls_and_a_boundary(service, watched, processor, compression):
    watched.session.pin("refund-limit", RULE)
    watched.client.flush()
    provider = traces_to(service, processor, compression)
    tracer = provider.get_tracer("agent")
    with tracer.start_as_current_span("invoke_agent bot", attributes=CONVERSATION):
        for order in range(6):
            attributes = flattened(chat(order, SUMMARY if order >= 4 else None))
            with tracer.start_as_current_span("chat", attributes=attributes):
                tracer.start_span("POST").end()
            tool = {
                **CONVERSATION,
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": "get_order",
                "gen_ai.tool.call.id": f"c{order}",
            }
            with tracer.start_as_current_span("execute_tool get_order", attributes=tool) as span:
                span.set_status(StatusCode.ERROR if order == 1 else StatusCode.OK)
    finish(provider)

    results = watched.results()
    assert (results["turns"], results["tool_calls"]) == (6, 6)
    assert (results["rent"]["prompt_tokens"], results["rent"]["tail_tokens"]) == (6000, 1800)
    (boundary,) = results["boundaries"]
    assert (boundary["turn"], boundary["version"]) == (4, "2.3.0")
    assert watched.cuts() == [(None, None, SUMMARY)]
    assert watched.alarms() == [("fact_lost", False)]
    assert len(watched.events("user")) == 6


@pytest.mark.parametrize("processor", [BatchSpanProcessor, SimpleSpanProcessor])
@pytest.mark.parametrize(("traced", "observation"), [(30, "observed"), (12, "unobserved")])
def test_memory_spans_feed_the_audit(service, watched, processor, traced, observation):
    provider = traces_to(service, processor)
    tracer = provider.get_tracer("memory")
    counts = {"memory.records_before": 100, "memory.records_after": 70}
    with tracer.start_as_current_span("memory.compact", attributes={**CONVERSATION, **counts}):
        for record in range(traced):
            attributes = {**CONVERSATION, "memory.record_id": f"note-{record}"}
            tracer.start_span("memory.forget", attributes=attributes).end()
    finish(provider)

    (boundary,) = watched.results()["boundaries"]
    assert (boundary["observation"], boundary["barrier"]) == (observation, "unproven")
    assert boundary["forgetting"] == {
        "record_delta": 30,
        "traced": traced,
        "unexplained": 30 - traced,
    }


def test_a_span_whose_parent_never_comes_is_kept(service, watched):
    provider = traces_to(service, BatchSpanProcessor)
    tracer = provider.get_tracer("agent")
    with tracer.start_as_current_span("invoke_agent bot", end_on_exit=False):
        tracer.start_span("chat", attributes=flattened(chat(0))).end()
    finish(provider)
    assert watched.results()["turns"] == 1


def test_log_records_become_turns_and_a_boundary(service, watched):
    provider = LoggerProvider(resource=RESOURCE, shutdown_on_exit=False)
    exporter = OTLPLogExporter(
        f"{service.url}/v1/logs", compression=Compression.Gzip, timeout=PATIENCE
    )
    provider.add_log_record_processor(BatchLogRecordProcessor(exporter))
    log = provider.get_logger("agent")
    for order in range(3):
        log.emit(event_name="gen_ai.client.inference.operation.details", attributes=chat(order))
    log.emit(body="an ordinary line", attributes=CONVERSATION)
    log.emit(event_name="memory.forget", attributes={**CONVERSATION, "memory.count": 30})
    counts = {"memory.records_before": 100, "memory.records_after": 70, "memory.summary": SUMMARY}
    log.emit(event_name="memory.compact", attributes={**CONVERSATION, **counts})
    finish(provider)

    results = watched.results()
    assert (results["turns"], results["tool_calls"]) == (3, 3)
    assert [(each["turn"], each["observation"]) for each in results["boundaries"]] == [
        (3, "observed")
    ]
    assert watched.cuts() == [(None, None, SUMMARY)]
