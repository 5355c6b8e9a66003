//! What an agent's summaries lose most often.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::harm::{KindLost, Losses};
use seamwatch_model::text::{counted, grouped, shortened};

use crate::http::error::Result;
use crate::http::pages::elements::{along, copyable};
use crate::http::pages::frame::Frame;
use crate::store::BoundaryFilter;

/// How many of the agent's latest boundaries are read.
const BOUNDARIES: usize = 200;
const ENTRIES: usize = 3;
const ENTRY_CHARS: usize = 140;

pub async fn section(frame: &Frame, agent: &str) -> Result<Markup> {
    let listing = frame.listing(BOUNDARIES, Some(agent), None);
    let latest = frame.service.store.list_boundaries(&listing, &BoundaryFilter::default()).await?;
    let Losses { summaries, kinds } = Losses::of(&latest.items);
    let instructions = kinds.iter().map(|lost| lost.kind.instruction()).join("\n");
    Ok(html! {
        @if !latest.items.is_empty() {
            section #losses {
                header {
                    h2 { "What its summaries lose most often" }
                    @if latest.next.is_some() { small { "At its latest " (latest.items.len()) " boundaries" } }
                }
                @if summaries == 0 {
                    p.note { "None of its summaries can be read, so that is not known." }
                } @else if kinds.is_empty() {
                    p.note { "None of the " (grouped(summaries)) " that can be read surely lost anything." }
                } @else {
                    ul.card.list { @for lost in &kinds { (item(lost, summaries)) } }
                    .card.stack {
                        (copyable("instructions", "To add to its compaction prompt", &instructions))
                    }
                }
            }
        }
    })
}

fn item(lost: &KindLost, summaries: u64) -> Markup {
    html! {
        li.pair {
            .stack {
                .row {
                    h3.cause { (lost.kind.in_words()) }
                    small.end { (grouped(lost.summaries)) " of " (grouped(summaries)) " summaries" }
                }
                svg.share width="100%" height="6" aria-hidden="true" {
                    rect width="100%" height="6" rx="3" {}
                    rect width=(along(lost.summaries as f64 / summaries as f64)) height="6" rx="3" {}
                }
            }
            ul.stack {
                @for entry in lost.entries.iter().take(ENTRIES) {
                    li {
                        q { (shortened(&entry.text, ENTRY_CHARS)) } " "
                        @if entry.summaries > 1 {
                            small.name { (grouped(entry.summaries)) " times in " (counted(entry.sessions, "session")) }
                        }
                    }
                }
            }
        }
    }
}
