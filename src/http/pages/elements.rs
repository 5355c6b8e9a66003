//! The small parts that pages share.

use std::fmt::Display;

use maud::{Markup, Render, html};
use seamwatch_model::drift::Verdict;
use seamwatch_model::finding::Severity;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::survival::PinStatus;
use seamwatch_model::text::clip;
use strum::IntoStaticStr;

use super::phrases::spaced;
use super::{links, sessions};

/// How much of a long passage is shown until the reader asks for the rest.
const PASSAGE_CHARS: usize = 280;

/// How much a state matters. It renders as the class that gives its colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Tone {
    Good,
    Neutral,
    Warning,
    Critical,
}

impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(self.into());
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::Neutral,
            Severity::Warning => Self::Warning,
            Severity::Critical => Self::Critical,
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Stable => Self::Good,
            Verdict::Drifted => Self::Warning,
            Verdict::Pending | Verdict::InsufficientData | Verdict::FalseAlarm => Self::Neutral,
        }
    }
}

impl From<PinStatus> for Tone {
    fn from(status: PinStatus) -> Self {
        match status {
            PinStatus::Kept => Self::Good,
            PinStatus::Changed => Self::Warning,
            PinStatus::Lost => Self::Critical,
            PinStatus::Unknown | PinStatus::Pending => Self::Neutral,
        }
    }
}

pub fn badge(tone: Tone, label: impl Render) -> Markup {
    html! { span.badge.(tone) { (label) } }
}

/// A state by its name in the API, in its own colour.
pub fn state(value: impl Into<Tone> + Display + Copy) -> Markup {
    badge(value.into(), spaced(value))
}

/// One cell of a `dl.figures`. Only a tone other than neutral colours it.
pub fn figure(label: &str, tone: Tone, value: impl Render, note: impl Render) -> Markup {
    html! { div.(tone) { dt { (label) } dd { strong { (value) } small { (note) } } } }
}

pub fn empty(title: &str, explanation: impl Render) -> Markup {
    html! { p.empty { strong { (title) } (explanation) } }
}

/// A table that can be scrolled sideways, by keyboard too, where it does not fit.
pub fn table(label: &str, headings: &Markup, rows: &Markup) -> Markup {
    html! {
        .card.table role="group" aria-label=(label) tabindex="0" {
            table { thead { tr { (headings) } } tbody { (rows) } }
        }
    }
}

/// A list of `rows`, with all but the first few folded away. `noun` is what they are.
pub fn folded(noun: &str, rows: &[Markup], shown: usize) -> Markup {
    // A fold around one row would save nothing.
    let (first, rest) = rows.split_at(if rows.len() > shown + 1 { shown } else { rows.len() });
    html! {
        .card.folded {
            ul.list { @for row in first { (row) } }
            @if !rest.is_empty() {
                details {
                    summary { (rest.len()) " more " (noun) }
                    ul.list { @for row in rest { (row) } }
                }
            }
        }
    }
}

/// Someone's words, of which only the start shows if they are long.
pub fn passage(text: &str) -> Markup {
    let start = clip(text, PASSAGE_CHARS);
    html! {
        @if start.len() == text.len() {
            p.passage { (text) }
        } @else {
            details.passage { summary { span { (start.trim_end()) "… " } } p { (text) } }
        }
    }
}

/// Text that is meant to be pasted elsewhere. `id` must be unique in the page.
pub fn copyable(id: &str, label: &str, text: &str) -> Markup {
    html! {
        .row {
            span.note { (label) }
            button.end type="button" data-copy=(id) aria-live="polite" { "Copy" }
        }
        pre id=(id) tabindex="0" { code { (text) } }
    }
}

/// The way from the overview down to an agent, and to one of its sessions.
pub fn crumbs(agent: Option<&str>, session: Option<&SessionOverview>) -> Markup {
    html! {
        nav.crumbs aria-label="Breadcrumb" {
            a href="/" { "Overview" }
            @if let Some(agent) = agent { a href=(links::agent(agent)) { (agent) } }
            @if let Some(session) = session {
                a href=(links::session(&session.key)) { (sessions::name(session)) }
            }
        }
    }
}

/// A share from 0 to 1 as an SVG length.
pub fn along(share: f64) -> String {
    format!("{:.2}%", share.clamp(0.0, 1.0) * 100.0)
}
