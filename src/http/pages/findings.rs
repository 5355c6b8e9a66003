//! What went wrong, and what to do about it.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::alert::worst_standing;
use seamwatch_model::finding::Finding;
use seamwatch_model::recommendation::{Action, Recommendation};
use seamwatch_model::text::{counted, grouped, shortened};
use serde_json::Value;

use super::elements::{Tone, badge, copyable, state};
use super::phrases::spaced;

const LISTED: usize = 50;
const EVIDENCE_CHARS: usize = 500;

/// Those that stand come first, the gravest ahead.
pub fn ranked(findings: &[Finding]) -> Vec<&Finding> {
    findings.iter().sorted_by_key(|found| Reverse((found.stands(), found.severity))).collect()
}

/// The gravest finding that still calls for attention.
pub fn gravest(findings: &[Finding]) -> Option<&Finding> {
    worst_standing(findings).filter(|found| found.alerts())
}

pub fn list(findings: &[Finding]) -> Markup {
    html! {
        ul.card.list {
            @for finding in ranked(findings).into_iter().take(LISTED) { (item(finding)) }
            @if findings.len() > LISTED {
                li.note { "And " (counted((findings.len() - LISTED) as u64, "more finding")) }
            }
        }
    }
}

fn item(finding: &Finding) -> Markup {
    let tone = if finding.stands() { finding.severity.into() } else { Tone::Neutral };
    html! {
        li.(tone) {
            .row {
                h3 { (finding.kind.headline()) }
                @if finding.false_alarm {
                    (badge(Tone::Neutral, "false alarm"))
                } @else if finding.repaired {
                    (badge(Tone::Good, "repaired"))
                } @else if finding.superseded {
                    (badge(Tone::Neutral, "superseded"))
                } @else {
                    (state(finding.severity))
                }
            }
            p { (prose(&finding.message)) }
            @if !is_blank(&finding.evidence) {
                details { summary { "Evidence" } (evidence(&finding.evidence)) }
            }
        }
    }
}

/// A message, with what it quotes between backticks set as code.
pub fn prose(message: &str) -> Markup {
    let is_balanced = message.matches('`').count().is_multiple_of(2) && !message.contains("``");
    html! {
        @if is_balanced {
            @for (index, part) in message.split('`').enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
        } @else {
            (message)
        }
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        _ => false,
    }
}

fn evidence(value: &Value) -> Markup {
    html! {
        @match value {
            Value::Object(fields) => dl.facts {
                @for (name, value) in fields.iter().filter(|(_, value)| !is_blank(value)) {
                    dt { (spaced(name)) }
                    dd { (evidence(value)) }
                }
            },
            Value::Array(items) => ul { @for item in items { li { (evidence(item)) } } },
            Value::String(text) => code { (shortened(text, EVIDENCE_CHARS)) },
            Value::Number(number) => @match (number.as_u64(), number.as_f64()) {
                (Some(count), _) => (grouped(count)),
                (_, Some(real)) => ((real * 1e4).round() / 1e4),
                _ => (number),
            },
            Value::Bool(is_so) => @if *is_so { "yes" } @else { "no" },
            Value::Null => "none",
        }
    }
}

pub fn order(action: Action) -> &'static str {
    match action {
        Action::None => "Nothing to do",
        Action::Investigate => "Investigate",
        Action::Reinject => "Reinject context",
        Action::Rollback => "Roll back",
        Action::Restart => "Restart the session",
    }
}

pub fn advice(recommendation: &Recommendation) -> Markup {
    let Recommendation { action, checkpoint, prompt, command, reason, text, .. } = recommendation;
    let label = match action {
        Action::Restart => "Handover for the new session",
        _ => "Text for the agent's context",
    };
    html! {
        .card.stack.advice {
            h3 {
                (order(*action))
                @if let Some(prompt) = prompt { " to “" (prompt) "”" }
                @else if let Some(checkpoint) = checkpoint { " to " code { (checkpoint) } }
            }
            p { (prose(reason)) }
            @if let Some(command) = command { (copyable("recover", "To recover, run", command)) }
            @if !text.is_empty() { (copyable("advice", label, text)) }
        }
    }
}
