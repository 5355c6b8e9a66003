//! Whether a summary is next to nothing beside what it replaces.

use seamwatch_model::event::Trigger;
use seamwatch_model::finding::FindingKind::SummaryFailed;
use seamwatch_model::text::{counted, grouped};

use super::FEWEST_TURNS;
use crate::seam::fault::Fault;
use crate::seam::remains::Remains;
use crate::seam::{Past, terms};

/// Less than this is next to nothing of a context of [`LARGE_TOKENS`].
const SCANT_BYTES: usize = 400;
const LARGE_TOKENS: u64 = 20_000;
/// No tail makes up for one line in place of so many tokens.
const HUGE_TOKENS: f64 = 50_000.0;
const BYTES_A_TOKEN: f64 = 4.0;
/// So few messages are the system prompt and the summary, with no tail beside them.
const BARE_MESSAGES: u64 = 3;

pub fn scant(body: &str, remains: &Remains<'_>, past: &Past<'_>) -> Option<Fault> {
    let tokens = remains.tokens_before.or(past.prompt).filter(|tokens| *tokens >= LARGE_TOKENS)?;
    let is_for_a_huge_part = body.lines().count() == 1
        && remains.trigger != Some(Trigger::Eviction)
        && tokens_replaced(tokens, remains, past) >= HUGE_TOKENS;
    let tail = remains.retained.filter(|_| !is_for_a_huge_part).unwrap_or_default();
    let left = [body, remains.restored, tail];
    if left.iter().map(|text| text.len()).sum::<usize>() >= SCANT_BYTES
        || past.turns < FEWEST_TURNS
        || !is_for_a_huge_part && may_keep_a_tail(remains)
    {
        return None;
    }
    // A short summary that is specific may be all that repetitive work needs.
    let names = left.into_iter().flat_map(terms::names);
    let names_kept = names.filter(|name| past.record.knows(*name)).count();
    if names_kept > 1 {
        return None;
    }
    let message = format!(
        "Next to nothing was kept: {} stand for {} tokens.",
        counted(body.chars().chain(tail.chars()).count() as u64, "character"),
        grouped(tokens)
    );
    let fault = Fault::new(SummaryFailed, "scant", message).quoting("summary", body);
    Some(fault.with("tokens_before", tokens).firm_if(names_kept == 0))
}

/// A tail of messages may stay in context without being reported.
fn may_keep_a_tail(remains: &Remains<'_>) -> bool {
    match remains.messages_after {
        Some(messages) => messages > BARE_MESSAGES,
        None => remains.trigger == Some(Trigger::Eviction),
    }
}

/// How many of `tokens` are gone, by whichever measure of the tail makes it longest.
fn tokens_replaced(tokens: u64, remains: &Remains<'_>, past: &Past<'_>) -> f64 {
    let tokens = tokens as f64;
    let messages_before = remains.messages_before.unwrap_or(past.turns.saturating_mul(2));
    let tails = [
        remains.tokens_after.map(|after| after as f64),
        remains.retained.map(|text| text.len() as f64 / BYTES_A_TOKEN),
        remains.messages_after.map(|after| tokens * after as f64 / messages_before.max(1) as f64),
    ];
    tokens - tails.into_iter().flatten().fold(0.0, f64::max)
}
