//! The messages and records that a boundary let go of.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::event::Compaction;
use seamwatch_model::forgetting::{Deletion, Dropped, Records};
use seamwatch_model::text::{counted, grouped, shortened};

use crate::http::error::Result;
use crate::http::pages::frame::Frame;
use crate::http::pages::links;

const LISTED: usize = 24;
const NAME_CHARS: usize = 120;

pub async fn section(
    frame: &Frame,
    boundary: &Boundary,
    compaction: Option<&Compaction>,
) -> Result<Markup> {
    let (items, has_more) = if boundary.audit.forget_trail.is_some() {
        let limit = frame.listing(LISTED, None, None).limit;
        let page = frame.service.dropped(boundary, None, limit).await?;
        (page.items, page.next.is_some())
    } else {
        // With no forgets to find, the log need not be searched.
        let ids = compaction.map_or(&[][..], |compaction| &compaction.dropped_ids);
        let listed = ids.iter().take(LISTED).map(|id| Dropped::Message { id: id.clone() });
        (listed.collect(), ids.len() > LISTED)
    };
    let amounts = amounts(boundary, compaction);
    let unexplained = boundary.audit.forgetting.unexplained;
    let deletion = boundary.audit.deletion.as_ref();
    Ok(html! {
        @if !amounts.is_empty() || !items.is_empty() {
            section {
                h2 { "What was dropped" }
                .card.stack {
                    @if !amounts.is_empty() { h3 { (amounts.join(" · ")) } }
                    @if unexplained > 0 && !boundary.audit.is_by_id() {
                        p.error {
                            "No forget accounts for " (counted(unexplained, "record"))
                            ", so what went is not known."
                        }
                    }
                    @if let Some(Deletion { vanished, stayed, .. }) = deletion {
                        (amiss("Vanished with no forget", vanished))
                        (amiss("Announced as forgotten, and still there", stayed))
                    }
                    (groups(&items, boundary.audit.is_by_id()))
                    @if has_more {
                        p.note {
                            "These are the first " (LISTED) ". "
                            a href={ "/v1" (links::boundary(&boundary.id)) "/dropped" } {
                                "The API lists them all."
                            }
                        }
                    }
                }
            }
        }
    })
}

fn amounts(boundary: &Boundary, compaction: Option<&Compaction>) -> Vec<String> {
    let fall = |before: Option<u64>, after: Option<u64>| before?.checked_sub(after?);
    let messages = compaction.and_then(|cut| {
        (cut.dropped_message_count)
            .or(fall(cut.pre_compaction_message_count, cut.post_compaction_message_count))
    });
    let tokens = compaction.and_then(|cut| {
        (cut.dropped_token_count)
            .or(fall(cut.pre_compaction_token_count, cut.post_compaction_token_count))
    });
    // Where some stayed, the compaction's own count is only what it claimed.
    let shown = boundary.audit.deletion.as_ref().filter(|deletion| deletion.stayed.count > 0);
    let records = match shown {
        Some(deletion) => Some(deletion.gone.saturating_add(deletion.vanished.count)),
        None => boundary.audit.forgetting.record_delta.and_then(|delta| delta.try_into().ok()),
    };
    [(messages, "message"), (tokens, "token"), (records, "record")]
        .into_iter()
        .filter_map(|(count, noun)| Some(counted(count?, noun)))
        .collect()
}

fn amiss(title: &str, records: &Records) -> Markup {
    let named = records.ids.iter().take(LISTED);
    let others = records.count.saturating_sub(named.len() as u64);
    html! {
        @if !records.ids.is_empty() {
            small.error { (title) }
            ul.terms.amiss aria-label=(title) {
                @for id in named { li { (shortened(id, NAME_CHARS)) } }
                @if others > 0 { li { "and " (grouped(others)) " more" } }
            }
        }
    }
}

/// The ids of messages, then those of records by the reason that they went.
fn groups(items: &[Dropped], is_by_id: bool) -> Markup {
    let records = if is_by_id { "Gone as announced" } else { "Announced as forgotten" };
    let described = |item: &Dropped| match item {
        Dropped::Message { id } => ("Messages".to_owned(), id.clone()),
        Dropped::Record { id, count, reason, .. } => (
            format!("{records}: {}", reason.as_deref().unwrap_or("no reason given")),
            id.clone().unwrap_or_else(|| counted(*count, "unnamed record")),
        ),
    };
    let mut items = items.iter().map(described).collect_vec();
    items.sort_by(|a, b| a.0.cmp(&b.0));
    html! {
        @for group in items.chunk_by(|a, b| a.0 == b.0) {
            small { (shortened(&group[0].0, NAME_CHARS)) }
            ul.terms.before { @for (_, name) in group { li { (shortened(name, NAME_CHARS)) } } }
        }
    }
}
