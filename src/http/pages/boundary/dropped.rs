//! The messages and records that a boundary let go of.

use maud::{Markup, html};

use crate::analysis::advice::wording::{counted, grouped};
use crate::http::error::Result;
use crate::http::pages::elements::table;
use crate::http::pages::frame::Frame;
use crate::http::pages::links;
use crate::http::pages::phrases::shortened;
use crate::model::boundary::Boundary;
use crate::model::event::Compaction;
use crate::model::forgetting::Dropped;
use crate::model::query::Page;

const LISTED: usize = 10;
const REASON_CHARS: usize = 200;

pub async fn section(
    frame: &Frame,
    boundary: &Boundary,
    compaction: Option<&Compaction>,
) -> Result<Markup> {
    let names_messages = compaction.is_some_and(|compaction| !compaction.dropped_ids.is_empty());
    let mut items = None;
    if names_messages || boundary.audit.forget_trail.is_some() {
        let limit = frame.listing(LISTED, None, None).limit;
        items = Some(frame.service.dropped(boundary, None, limit).await?);
    }
    let amounts = amounts(boundary, compaction);
    let forgetting = &boundary.audit.forgetting;
    Ok(html! {
        @if !amounts.is_empty() || items.is_some() {
            section {
                h2 { "What was dropped" }
                p {
                    @if !amounts.is_empty() { (amounts.join(" · ")) ". " }
                    @if forgetting.unexplained > 0 {
                        strong.error {
                            "No forget accounts for " (counted(forgetting.unexplained, "record"))
                            ", so what went is not known."
                        }
                    }
                }
                @if let Some(items) = &items { (list(boundary, items)) }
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
    let records = boundary.audit.forgetting.record_delta.and_then(|delta| delta.try_into().ok());
    [(messages, "message"), (tokens, "token"), (records, "record")]
        .into_iter()
        .filter_map(|(count, noun)| Some(counted(count?, noun)))
        .collect()
}

fn list(boundary: &Boundary, page: &Page<Dropped>) -> Markup {
    let rows = html! {
        @for item in &page.items {
            tr {
                @match item {
                    Dropped::Message { id } => { td { "Message" } td.text { code { (id) } } td {} },
                    Dropped::Record { id, count, reason, .. } => {
                        td { "Record" }
                        td.text {
                            @match id {
                                Some(id) => code { (id) },
                                None => { (grouped(*count)) " without ids" },
                            }
                        }
                        td.text { (shortened(reason.as_deref().unwrap_or_default(), REASON_CHARS)) }
                    },
                }
            }
        }
    };
    html! {
        (table("What was dropped", &html! { th { "Kind" } th { "Id" } th { "Reason" } }, &rows))
        @if page.next.is_some() {
            p.note {
                "These are the first " (LISTED) ". "
                a href={ "/v1" (links::boundary(&boundary.id)) "/dropped" } { "The API lists them all." }
            }
        }
    }
}
