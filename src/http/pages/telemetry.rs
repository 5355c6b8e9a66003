//! What became of OpenTelemetry's records, where some gave no event.

use maud::{Markup, html};
use seamwatch_model::query::Agents;
use seamwatch_model::text::grouped;

use super::frame::Frame;

pub fn note(frame: &Frame) -> Markup {
    let [read, ignored, rejected] =
        ["mapped", "ignored", "rejected"].map(|outcome| frame.service.metrics.otlp_total(outcome));
    html! {
        @if ignored + rejected > 0 && frame.caller.agents == Agents::All {
            p.note {
                "OpenTelemetry spans and log records since this server started: "
                (grouped(read)) " read, " (grouped(ignored)) " passed over, "
                (grouped(rejected)) " rejected."
            }
        }
    }
}
