//! Checks what a summary quotes the user as saying against what the user said.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::finding::FindingKind::SummaryInvented;
use seamwatch_model::text::sentences::{QUOTED_CHARS, opening};

use super::claims::Claims;
use super::tasks::{MOST_KNOWN, taken_up};
use crate::pattern::pattern;
use crate::seam::fault::{Fault, cited};
use crate::seam::proof::Proof;
use crate::seam::record::{Record, Source};
use crate::seam::terms;

/// A quotation with fewer pairs of words could be anyone's.
const FEWEST_PAIRS: usize = 4;
/// A text is not the user's if the user said less than this share of its pairs of words.
const FAITHFUL: f64 = 0.4;
/// More unknown quotations than this show a gap in the events.
const MOST_INVENTED: usize = 2;

/// Words that give a quotation to the user, and the quotation.
static ATTRIBUTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?: \b(?:user|customer|human)
               (?: (?:\ [a-z]+)?\ (?: said | says | wrote | asked | stated | replied | requested | instructed
                                     | confirmed | added | told\ (?:me|us) )
                 | (?:['’]s)?\ (?:[a-z]+\ ){0,2}(?:message|request|words|instruction)(?:\ was|\ is|\ were)? | [*]*: )
             | (?: usuari[oa] | usuário | utilisateur | utente | nutzer | пользователь | 用户 | ユーザー ) [^"“«„「\n.。]{0,24} )
           [\ *:,]* ["“«„「] ([^"“”»」\n]+) ["”“»」]"#,
    )
});

static MESSAGES_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[^a-z\n]*(?:all\ )?(?:the\ )?user(?:['’]s)?\ messages[^a-z\n]*$")
});

/// A list item that opens with a quotation.
static QUOTED_ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*(?:[-*]|[0-9]+\.)\s+["“]([^"“”]+)["”]"#));

pub fn quotations(summary: &str) -> impl Iterator<Item = &str> {
    let listed = MESSAGES_HEADING.find(summary).into_iter().flat_map(|heading| {
        let lines = summary[heading.end()..].lines().skip_while(|line| line.trim().is_empty());
        lines
            .take_while(|line| !line.trim().is_empty())
            .filter_map(|line| QUOTED_ITEM.captures(line))
    });
    ATTRIBUTED.captures_iter(summary).chain(listed).filter_map(|found| Some(found.get(1)?.as_str()))
}

/// Not every harness records what the user types while the agent works. A summary that has several
/// such messages, or a question, is more likely right than the events are complete.
pub fn shows_a_gap(quotations: &[String], record: &Record) -> bool {
    let unheard = unheard(quotations, record).take(MOST_INVENTED + 1).collect_vec();
    unheard.len() > MOST_INVENTED || unheard.iter().any(|quoted| quoted.contains(['?', '？', '[']))
}

/// A message that only the recording lacks was still read by the agent, whose turns then share its
/// words. So a quotation is firm if its subject is new and has become a task. On a known subject
/// it counts only if the agent goes on to do something on the strength of it.
pub fn misquoted(quotations: &[String], claims: &Claims<'_>, record: &Record) -> Option<Fault> {
    let faults = unheard(quotations, record).map(|quoted| {
        let message = format!(
            "The summary quotes the user as saying {}, which no user event holds.",
            cited(quoted)
        );
        let fault = Fault::new(SummaryInvented, "quotation", message).quoting("quotation", quoted);
        let words = terms::words(opening(quoted, QUOTED_CHARS));
        let new = words.iter().filter(|word| !record.knows(**word)).collect_vec();
        if new.len() < 2 || 2 * new.len() < words.len() {
            let mut never_called = words.clone();
            never_called.retain(|word| !record.has(Source::Call, *word));
            return fault.suspected_until(Proof::CarriedOut { words, never_called });
        }
        let task = claims.pending.iter().filter(|task| !task.contains(quoted)).find(|task| {
            let task = terms::all([**task]);
            new.iter().filter(|word| task.contains(word)).count() >= 2
        });
        if let Some(task) = task {
            return fault.quoting("task", task);
        }
        let fault = fault.doubtful_until(taken_up(&words, record));
        // On a subject that is half known, it may only be missing from the recording.
        let is_strange = terms::share(&words, |word| record.knows(word)) <= MOST_KNOWN;
        if is_strange { fault.worth_a_retry() } else { fault }
    });
    faults.max_by_key(Fault::weight)
}

pub fn is_in_the_users_words(text: &str, record: &Record) -> bool {
    let said = record.pairs_said(text);
    said.iter().filter(|said| **said).count() as f64 >= FAITHFUL * said.len() as f64
}

fn unheard<'a>(quotations: &'a [String], record: &Record) -> impl Iterator<Item = &'a str> {
    quotations.iter().map(String::as_str).unique().filter(|quoted| {
        record.pairs_said(quoted).len() >= FEWEST_PAIRS && !is_in_the_users_words(quoted, record)
    })
}
