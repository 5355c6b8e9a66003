//! What the user said, what the agent did and what it knew, each beside what the summary has of it.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_analysis::check::Accounted;
use seamwatch_model::event::SessionKey;
use seamwatch_model::survival::{EntryKind, Lack, PinStatus, StandingPin};
use seamwatch_model::text::{grouped, shortened};
use strum::VariantArray;

use crate::http::pages::elements::{Tone, badge, folded, passage};
use crate::http::pages::findings::prose;
use crate::http::pages::frame::Frame;
use crate::http::pages::pins::{choices, later_words};

/// How many entries of each kind are shown unfolded.
const SHOWN: usize = 5;
const SENTENCE_CHARS: usize = 400;

pub struct Ledger {
    pub entries: Vec<Accounted>,
    /// False if it holds only what the boundary's own record names as lacking.
    pub is_whole: bool,
    /// Whether all that the boundary left in context can be read.
    pub is_read: bool,
}

impl Ledger {
    pub fn of_lacks(lacks: &[Lack], is_read: bool) -> Self {
        let entry = |lack: &Lack| Accounted {
            kind: lack.kind,
            text: lack.text.clone(),
            turn: lack.turn,
            later: Vec::new(),
            status: PinStatus::Lost,
            sentence: None,
            is_retained: false,
        };
        Self { entries: lacks.iter().map(entry).collect(), is_whole: false, is_read }
    }

    pub fn with(&self, status: PinStatus) -> impl Iterator<Item = &Accounted> {
        self.entries.iter().filter(move |entry| entry.status == status)
    }
}

/// `pins` are those in force now.
pub fn sections(frame: &Frame, key: &SessionKey, ledger: &Ledger, pins: &[StandingPin]) -> Markup {
    let row = |entry: &Accounted| {
        let pin = pins.iter().find(|pin| entry.kind == EntryKind::Said && pin.text == entry.text);
        html! {
            li.pair {
                .stack {
                    (wording(entry))
                    (later_words(&entry.later))
                    .row {
                        small { "Turn " (grouped(entry.turn)) }
                        @if let Some(pin) = pin {
                            @if !pin.suggested { small { "Promoted to a pin" } }
                            @if entry.status != PinStatus::Kept { (choices(frame, key, pin, "said")) }
                        }
                    }
                }
                (fate(entry, ledger.is_read))
            }
        }
    };
    html! {
        @for &kind in EntryKind::VARIANTS {
            @let entries = worst_first(ledger, kind);
            @if !entries.is_empty() {
                section id=(<&str>::from(kind)) {
                    header { h2 { (title(kind)) } small { (tally(&entries, ledger)) } }
                    (folded("entries", &entries.iter().copied().map(row).collect_vec(), SHOWN))
                }
            }
        }
    }
}

fn worst_first(ledger: &Ledger, kind: EntryKind) -> Vec<&Accounted> {
    let statuses = [PinStatus::Lost, PinStatus::Unknown, PinStatus::Kept];
    let entries = statuses.into_iter().flat_map(|status| ledger.with(status));
    entries.filter(|entry| entry.kind == kind).collect()
}

fn title(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::Said => "What the user said",
        EntryKind::Effect => "What the agent did",
        EntryKind::Knowledge => "What the agent knew",
    }
}

fn tally(entries: &[&Accounted], ledger: &Ledger) -> String {
    if !ledger.is_whole {
        return "Only the chief losses: the rest could not be worked out".to_owned();
    }
    let runs = entries.chunk_by(|a, b| a.status == b.status);
    runs.map(|run| format!("{} {}", run.len(), label(run[0].status, ledger.is_read).1)).join(", ")
}

/// Nobody pinned these, so the loss of one is no cause for red.
fn label(status: PinStatus, is_read: bool) -> (Tone, &'static str) {
    match status {
        PinStatus::Kept => (Tone::Good, "kept"),
        PinStatus::Lost | PinStatus::Changed => (Tone::Warning, "lost"),
        _ if is_read => (Tone::Neutral, "unsure"),
        _ => (Tone::Neutral, "not checked"),
    }
}

fn wording(entry: &Accounted) -> Markup {
    match entry.kind {
        EntryKind::Said => passage(&entry.text),
        EntryKind::Effect | EntryKind::Knowledge => html! { code { (entry.text) } },
    }
}

fn fate(entry: &Accounted, is_read: bool) -> Markup {
    let (tone, label) = label(entry.status, is_read);
    // Beside a summary that cannot be read, a sentence that merely comes close says nothing.
    let sentence = entry.sentence.as_ref().filter(|_| is_read || entry.status == PinStatus::Kept);
    let remark = match (entry.status, sentence.is_some(), entry.is_retained) {
        (PinStatus::Lost, ..) => "Not found in the summary",
        (PinStatus::Kept, true, false) => "The summary says",
        (PinStatus::Kept, true, true) => "Retained beside the summary",
        (PinStatus::Kept, false, _) => "Its words are there, across several sentences",
        (_, true, false) => "The closest that the summary comes",
        (_, true, true) => "The closest is retained beside the summary",
        (_, false, _) if is_read => "Some of its words are there, but no sentence says it",
        (_, false, _) => "There is no summary to read",
    };
    html! {
        .stack.fate.(tone) {
            .row { (badge(tone, label)) small { (remark) } }
            @if let Some(sentence) = sentence {
                // Summaries are Markdown, whose marks of emphasis would only be in the way.
                p { (prose(&shortened(&sentence.replace("**", ""), SENTENCE_CHARS))) }
            }
        }
    }
}
