mod after_the_cut;
mod rules;

use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::session::Session;
use serde_json::{Value, json};

use crate::story::{Story, call as bash, found, opaque, say, summary, user};

/// How an event of one kind ended up being reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Raised {
    Nothing,
    Info,
    Alert,
}
use Raised::{Alert, Info, Nothing};

/// A call, written as its name and then its target.
fn tool(line: &str) -> Value {
    let (name, target) = line.split_once(' ').unwrap_or((line, ""));
    json!({"type": "turn", "tools": [{"name": name, "target": target, "output_tokens": 500}]})
}

fn failed(line: &str) -> Value {
    let mut turn = tool(line);
    turn["tools"][0]["error"] = json!(true);
    turn
}

fn cut() -> Value {
    summary("Work is under way.")
}

fn findings(session: &Session, kind: FindingKind) -> Vec<&Finding> {
    let inner = session.boundaries.iter().flat_map(|boundary| &boundary.findings);
    session.overview.findings.iter().chain(inner).filter(|found| found.kind == kind).collect()
}

fn raised(kind: FindingKind, events: impl IntoIterator<Item = Value>) -> Raised {
    let session = Story::new().tell(events);
    let levels =
        findings(&session, kind).into_iter().map(|it| if it.alerts() { Alert } else { Info });
    levels.max().unwrap_or(Nothing)
}
