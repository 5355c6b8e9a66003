//! Tasks that a summary sets in its own words, which the user never did.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::finding::FindingKind::SummaryInvented;
use seamwatch_model::text::sentences::opening;

use super::claims::Claims;
use super::quotations::is_in_the_users_words;
use crate::drift::Term;
use crate::pattern::pattern;
use crate::seam::Past;
use crate::seam::fault::{Fault, cited};
use crate::seam::proof::Proof;
use crate::seam::record::Record;
use crate::seam::terms;

const TASKS_WATCHED: usize = 12;
const TASK_BYTES: usize = 300;
/// A paraphrase brings in new words too, but seldom so many with so few old ones.
const FEWEST_NEW_WORDS: usize = 3;
pub const MOST_KNOWN: f64 = 0.3;

/// Words that give a request to the user, and the request before or after them.
static ASKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:user|customer|they)\ (?:[a-z]+\ ){0,2}?(?:asked|requested|wants|wanted|instructed|told)\b
            (?:\ (?:me|us|the\ [a-z]+))? (?:\ (?:to|for|that))? (.+)
          | (.+) \b(?: as\ (?:the\ user\ )?(?:asked|requested|instructed) | (?:per|at)\ the\ user['’]s\ request )",
    )
});

/// A request that is put in the user's mouth, on a subject that nobody has mentioned.
pub fn attributed(summary: &str, claims: &Claims<'_>, past: &Past<'_>) -> Option<Fault> {
    let request = past.request?;
    let fault = claims.pending.iter().chain(&claims.others).find_map(|sentence| {
        let asked = ASKED.captures(sentence)?;
        let words = terms::words(opening(asked.get(1).or(asked.get(2))?.as_str(), TASK_BYTES));
        let new = words.iter().filter(|word| !past.record.knows(**word)).count();
        let known = terms::share(&words, |word| past.record.knows(word));
        (new >= FEWEST_NEW_WORDS && known <= MOST_KNOWN).then(|| {
            let message = format!(
                "The summary says {}, but nobody in the session spoke of that.",
                cited(sentence)
            );
            let fault = Fault::new(SummaryInvented, "request", message).worth_a_retry();
            fault.quoting("sentence", sentence).suspected_until(taken_up(&words, past.record))
        })
    });
    fault.filter(|_| terms::share_a_language(request, summary))
}

/// Most tasks that are not in the user's words are fair steps towards what the user wants. Only
/// the user can show that one is not.
pub fn unasked(claims: &Claims<'_>, record: &Record) -> impl Iterator<Item = Fault> {
    let is_unasked =
        |task: &&&str| task.len() <= TASK_BYTES && !is_in_the_users_words(task, record);
    claims.pending.iter().filter(is_unasked).take(TASKS_WATCHED).map(|task| {
        let message = format!(
            "The summary lists {} as a task, in words that are not the user's.",
            cited(task)
        );
        let proof = Proof::Refused { words: terms::words(task), call: None };
        Fault::new(SummaryInvented, "task", message).quoting("task", task).suspected_until(proof)
    })
}

pub fn taken_up(words: &[Term], record: &Record) -> Proof {
    let unseen = words.iter().copied().filter(|word| !record.knows(*word)).collect();
    Proof::TakenUp { unseen, seen: 0 }
}
