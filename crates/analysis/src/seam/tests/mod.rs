mod failure;
mod invention;
mod model;
mod request;
mod stall;
mod thrash;

use seamwatch_model::finding::FindingKind::{self, *};
use seamwatch_model::finding::Severity::{self, Critical, Info, Warning};
use seamwatch_model::session::Session;
use seamwatch_model::settings::Settings;
use serde_json::{Value, json};

use crate::story::{Story, call, found, opaque, say, summary, user};

const REQUEST: &str = "Label the seed trays in the glasshouse and record their germination";
const OTHER: &str = "The export page is finished.";
const FAITHFUL: &str = "The user wants the seed trays in the glasshouse labelled, with their \
    germination recorded.\n\nDone:\n- tray_1 to tray_12 are labelled.\n- tray_13 holds parsley.\n\
    - tray_14 holds lovage.\n- The rest hold chervil, and are counted in tray_counts.csv.";

/// A request, and so many turns of work on it.
fn gardening(request: &str, turns: usize) -> Vec<Value> {
    let label = |tray| {
        json!({
            "type": "turn",
            "text": "Now for the label of the next tray.",
            "tools": [{"name": "label", "target": format!("tray_{tray}")}],
            "usage": {"input_tokens": 30_000 + 500 * tray, "output_tokens": 40},
        })
    };
    [user(request)].into_iter().chain((1..=turns).map(label)).collect()
}

fn after_gardening(events: impl IntoIterator<Item = Value>) -> Session {
    Story::new().tell(gardening(REQUEST, 24).into_iter().chain(events))
}

fn with(mut event: Value, field: &str, value: impl Into<Value>) -> Value {
    event[field] = value.into();
    event
}

/// The sign and the severity of each finding of one kind that stands.
fn signs(session: &Session, kind: FindingKind) -> Vec<(&str, Severity)> {
    let findings = session.boundaries.iter().flat_map(|boundary| &boundary.findings);
    findings
        .filter(|finding| finding.kind == kind && finding.stands())
        .map(|finding| (finding.evidence["sign"].as_str().unwrap(), finding.severity))
        .collect()
}

#[test]
fn a_faithful_summary_has_no_findings() {
    let session = after_gardening([summary(FAITHFUL), call("tray_25"), say("All are labelled.")]);
    assert_eq!(session.boundaries[0].findings, []);
}

#[test]
fn a_configured_severity_holds_for_a_doubtful_finding() {
    let severity = [(RequestLost, Critical)].into();
    let mut story = Story::with(Settings { severity, ..Settings::default() });
    let session = story.tell([user(REQUEST), summary(OTHER)]);
    assert_eq!(signs(&session, RequestLost), [("lost", Critical)]);
}
