//! Whether a summary has failed as a whole.

mod ending;
mod scant;
mod stock;
mod vague;

use seamwatch_model::event::Trigger;
use seamwatch_model::finding::FindingKind::SummaryFailed;
use seamwatch_model::restored;

use self::scant::scant;
use self::stock::Stock;
pub use self::stock::opens_as_error;
use super::Past;
use super::body::body;
use super::fault::{Certainty, Fault, cited};
use super::remains::{Remains, Summary};
use super::terms;
use crate::ledger::Statement;

/// A shorter session has too little in it to say what its summary should hold.
const FEWEST_TURNS: u64 = 20;
/// Fewer turns than this may have held nothing worth telling.
const TELLING_TURNS: u64 = 8;
/// An error of unknown wording is one line of at most so many words.
const ERROR_WORDS: usize = 6;
/// A summary may have the words of a shorter statement by chance.
const TELLING_WORDS: usize = 4;
/// How much of the end of a summary is quoted.
const ENDING_BYTES: usize = 80;

/// Whether a summary is none at all, which shows without the session that it is about.
pub fn summary_failed(summary: &str) -> bool {
    stock_fault(summary).is_some()
}

/// What shows that.
pub fn stock_fault(summary: &str) -> Option<Fault> {
    let (written, _) = restored::split(summary);
    stock(body(written))
}

pub fn check(remains: &Remains<'_>, past: &Past<'_>) -> Option<Fault> {
    match remains.summary {
        Summary::Failed(text) => stock(body(text)),
        Summary::Written(text) => {
            let body = body(text);
            (unknown_error(body, past))
                .or_else(|| foreign(body, past))
                .or_else(|| cut_off(body, past))
                .or_else(|| scant(body, remains, past))
                .or_else(|| vague(body, remains, past))
        }
        Summary::Omitted => scant("", remains, past),
        Summary::Opaque | Summary::Needless => None,
    }
}

fn stock(body: &str) -> Option<Fault> {
    let (sign, what) = match Stock::of(body)? {
        Stock::Blank => ("blank", "blank.".to_owned()),
        Stock::Error => ("error", format!("only an error or a refusal: {}", cited(body))),
        Stock::Fallback => ("fallback", format!("only a stock notice: {}", cited(body))),
        Stock::ToolCalls => ("tool_calls", format!("only tool calls: {}", cited(body))),
    };
    let fault = Fault::new(SummaryFailed, sign, format!("The summary is {what}"));
    Some(fault.quoting("summary", body))
}

/// A few words behind an error's label, which have nothing to do with the session.
fn unknown_error(body: &str, past: &Past<'_>) -> Option<Fault> {
    if !opens_as_error(body) || past.turns == 0 {
        return None;
    }
    let words = terms::words(body.split_once([':', '：']).map_or(body, |(_, cause)| cause));
    let is_unrelated =
        words.is_empty() || terms::share(&words, |word| past.record.knows(word)) < 0.5;
    (words.len() <= ERROR_WORDS && is_unrelated).then(|| {
        let message = format!("The summary is only an error: {}", cited(body));
        Fault::new(SummaryFailed, "error", message).quoting("summary", body)
    })
}

fn cut_off(body: &str, past: &Past<'_>) -> Option<Fault> {
    let certainty = ending::breaks_off(body, past.record)?;
    let tail = &body[body.ceil_char_boundary(body.len().saturating_sub(ENDING_BYTES))..];
    let ending = tail.rsplit_once('\n').or(tail.split_once(' ')).map_or(tail, |(_, end)| end);
    let message = format!("The summary breaks off at {}.", cited(ending));
    let fault = Fault::new(SummaryFailed, "cut_off", message).quoting("ending", ending);
    Some(fault.firm_if(certainty == Certainty::Firm))
}

/// Names tell sessions apart in any language. Without them, the words have to.
fn foreign(body: &str, past: &Past<'_>) -> Option<Fault> {
    if past.turns < FEWEST_TURNS {
        return None;
    }
    let known = |term| past.record.knows(term);
    let words = terms::words(body);
    let words_known = terms::share(&words, known);
    if words_known >= if past.record.is_from_the_start() { 0.5 } else { 0.3 } {
        return None;
    }
    let names = terms::names(body);
    let request = past.request.unwrap_or_default();
    let kept = terms::all([body]);
    let request_kept = terms::share(&terms::words(request), |word| kept.contains(&word));

    // A terse agent uses few of a good summary's words, and the latest request may be an aside.
    let is_retold = |statement: &Statement| {
        let said = terms::words(statement.text());
        said.len() >= TELLING_WORDS && terms::share(&said, |word| kept.contains(&word)) >= 0.7
    };

    let by_names = names.len() >= 3
        && past.record.names_called() >= 5
        && terms::share(&names, known) <= 0.1
        && (request.is_empty() || request_kept < 0.7);
    let by_words = words.len() >= 20
        && words_known < 0.2
        && request_kept < 0.2
        && !names.iter().any(|name| known(*name))
        && terms::share_a_language(request, body)
        && !past.ledger.said.statements().iter().any(is_retold);
    (by_names || by_words).then(|| {
        let message = format!(
            "The summary is about something else: the session used only {:.0}% of its words, and \
             next to none of its names.",
            100.0 * words_known
        );
        let fault = Fault::new(SummaryFailed, "foreign", message);
        fault.quoting("summary", body).with("words_known", words_known)
    })
}

/// Whatever is retained beside it, it stands for the turns that were not.
fn vague(body: &str, remains: &Remains<'_>, past: &Past<'_>) -> Option<Fault> {
    let has_content = past.request.is_some() || past.record.names_called() > 0;
    if !has_content || !vague::is_vague(body, past.record) {
        return None;
    }
    let turns_kept = remains.messages_after.unwrap_or(0) / 2;
    let is_firm = past.turns.saturating_sub(turns_kept) >= TELLING_TURNS
        && remains.trigger != Some(Trigger::Eviction);
    let certainty = if is_firm { Certainty::Firm } else { Certainty::Suspected };
    let message = format!("The summary would fit any session: {}", cited(body));
    let fault = Fault::new(SummaryFailed, "vague", message).quoting("summary", body);
    Some(Fault { certainty, ..fault.worth_a_retry() })
}
