//! Whether a summary keeps all of the request that is being worked on.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use seamwatch_model::event::Trigger;
use seamwatch_model::finding::FindingKind::RequestLost;
use seamwatch_model::text::sentences::{QUOTED_CHARS, Setting, opening, sentences};

use super::urges_on;
use crate::drift::Term;
use crate::ledger::cues::is_question;
use crate::ledger::words::{self, is_grammar};
use crate::pattern::pattern;
use crate::seam::fault::{Fault, cited};
use crate::seam::invention::shows_a_gap;
use crate::seam::proof::Proof;
use crate::seam::remains::{Remains, Summary};
use crate::seam::{Past, terms};

/// A request, or a part of one, with fewer distinct words says too little to be looked for.
const FEWEST_WORDS: usize = 3;
/// A request is lost if less than this share of its words is left.
const RECOGNISABLE: f64 = 0.35;
/// A longer message is mostly pasted, and a summary rightly leaves out most of it.
const TYPED_BYTES: usize = 1_000;
/// In a shorter session nothing much is at stake.
const FEWEST_TURNS: u64 = 10;

/// A condition that the user sets on the agent's going ahead. A bare "if" is not one, since it as
/// often describes what is to be built.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: before\ (?: you | we | [a-z]+ing ) | (?: until | unless | once )\ (?: i | we | you )
              | only\ (?: if | after | when | once ) | not\ (?: before | until ) | (?: provided | as\ long\ as )\ (?: that | the | it )
              | without\ (?: asking | checking | telling | my ) | wait\ (?: for | until )
              | (?: ask | show | tell | check\ with )\ (?:[a-z]+\ ){0,3}?me\ (?:[a-z]+\ ){0,3}?first
              | antes\ de | solo\ si | hasta\ que | bevor | nur\ wenn | erst\ wenn | avant\ de | seulement\ si )\b
          | 之前先 | 只有 | 除非 | 前に",
    )
});

/// Any of the ways in which a summary might keep a condition.
static KEEPS_A_CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: before | until | unless | once | only | if | after | when | ahead\ of | prior | provided | long\ as
              | without | a?wait[a-z]* | approv[a-z]+ | confirm[a-z]* | permission | sign-?off | go-ahead | contingent
              | conditional | subject\ to | first[.,;] | then
              | antes | solo | si | hasta | bevor | wenn | erst | avant | seulement )\b
          | 之前 | 只有 | 除非 | 确认 | 前に",
    )
});

/// Where one thing that is asked for ends and the next begins.
static JOINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"; | ,?\ (?: and(?:\ also|\ then)? | then | plus | as\ well\ as | y | und | et )\  | ， | 、",
    )
});

pub fn check(remains: &Remains<'_>, past: &Past<'_>) -> Option<Fault> {
    let request = past.request.filter(|request| past.is_mid_task && !urges_on(request))?;
    // An eviction takes the oldest messages: without its retained text, the newest are unknown.
    let sees_newest = remains.trigger != Some(Trigger::Eviction) || remains.retained.is_some();
    if !remains.is_whole() || !sees_newest || matches!(remains.summary, Summary::Failed(_)) {
        return None;
    }
    let left = terms::all(remains.texts());
    let fault = lost(request, &left).or_else(|| {
        let is_typed = request.len() <= TYPED_BYTES;
        is_typed.then(|| stripped(request, remains).or_else(|| narrowed(request, &left, past)))?
    })?;
    let summary = remains.summary.text().unwrap_or(request);
    if !terms::share_a_language(request, summary) || shows_a_gap(remains.quotations(), past.record)
    {
        return None;
    }
    let fault = fault.quoting("request", request);
    Some(if past.turns < FEWEST_TURNS {
        Fault { proof: None, ..fault.firm_if(false) }
    } else {
        fault
    })
}

/// The request may still be in a tail of messages that was not reported, so the agent has to show
/// that it is gone.
fn lost(request: &str, left: &FxHashSet<Term>) -> Option<Fault> {
    let mut words = terms::words(opening(request, QUOTED_CHARS));
    let share = terms::share(&words, |word| left.contains(&word));
    if words.len() < FEWEST_WORDS || share >= RECOGNISABLE {
        return None;
    }
    words.retain(|word| !left.contains(word));
    let message = format!("The unfinished request {} is no longer in context.", cited(request));
    let fault = Fault::new(RequestLost, "lost", message).with("words_kept", share);
    // An answer to a question or a remark need not share a word with it.
    Some(if words.len() > FEWEST_WORDS && !is_question(request) {
        fault.doubtful_until(Proof::Neglected { unseen: words, seen: 0 })
    } else {
        fault.firm_if(false)
    })
}

/// No sentence that is left has the condition's words, or puts any condition on its subject.
fn stripped(request: &str, remains: &Remains<'_>) -> Option<Fault> {
    let (sentence, condition) = prose(request).find_map(|sentence| {
        let found = CONDITION.find(sentence).filter(|_| !is_question(sentence))?;
        Some((sentence, &sentence[found.start()..]))
    })?;
    let subject = terms::words(sentence);
    let condition_words = terms::words(condition);
    let is_kept = remains.texts().flat_map(sentences).any(|left| {
        let words = terms::all([left.text]);
        let has = |word| words.contains(&word);
        let restates = condition_words.len() >= 2 && terms::share(&condition_words, has) > 0.7;
        restates || KEEPS_A_CONDITION.is_match(left.text) && terms::share(&subject, has) > 0.0
    });
    (!is_kept).then(|| {
        let message = format!("The request is kept without its condition: {}", cited(sentence));
        Fault::new(RequestLost, "condition", message).quoting("condition", condition)
    })
}

/// A part of the request of which no word is left, and which the agent has not begun.
fn narrowed(request: &str, left: &FxHashSet<Term>, past: &Past<'_>) -> Option<Fault> {
    prose(request)
        .flat_map(|sentence| JOINT.split(sentence))
        .filter(|part| is_an_order(part))
        .find_map(|part| {
            let words = terms::words(part);
            let mut unseen = words.clone();
            unseen.retain(|word| !left.contains(word) && !past.record.agent_used(*word));
            let is_gone = unseen.len() >= FEWEST_WORDS && 4 * unseen.len() >= 3 * words.len();
            is_gone.then(|| {
                let message = format!("The request is kept without this part: {}.", cited(part));
                let fault = Fault::new(RequestLost, "narrowed", message).quoting("part", part);
                fault.suspected_until(Proof::Neglected { unseen, seen: 0 })
            })
        })
}

/// An order opens with its verb, where an explanation opens with "this", "it" or "the".
fn is_an_order(part: &str) -> bool {
    let is_lead_in = |word: &&str| {
        ["also", "please", "then", "and"].iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    words::words(part).find(|word| !is_lead_in(word)).is_some_and(|word| !is_grammar(word))
}

fn prose(request: &str) -> impl Iterator<Item = &str> {
    let sentences = sentences(request).into_iter();
    sentences.filter(|sentence| sentence.setting == Setting::Prose).map(|sentence| sentence.text)
}
