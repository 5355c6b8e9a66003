//! Notices an agent that leaves the open request after a cut, and goes back to the one before.

use std::collections::BTreeSet;
use std::mem;

use seamwatch_model::finding::FindingKind::RequestLost;
use seamwatch_model::text::sentences::{QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};

use crate::drift::Term;
use crate::ledger::calls::{Call, Sort};
use crate::ledger::words::{WordSet, word_set};
use crate::seam::fault::{Fault, cited};
use crate::seam::terms;

/// How many of a task's distinct calls are kept. They are its first, where a second go begins.
const CALLS_KEPT: usize = 48;
const TURNS_WATCHED: u64 = 15;
/// So many calls of the finished task, if they are three in four of all, are a return to it.
const CALLS_REPEATED: usize = 5;
/// An answer with fewer words could close any task.
const ANSWER_WORDS: usize = 8;
/// An answer that has this share of another's words, and the other of its own, is the same.
const SAME_ANSWER: f64 = 0.7;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Tasks {
    current: Task,
    finished: Option<Task>,
    watch: Option<Watch>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Task {
    request: String,
    calls: BTreeSet<u64>,
    /// The start of the latest turn with no call.
    answer: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Watch {
    /// The words that tell the open request from the finished one.
    words: Vec<Term>,
    turns: u64,
    calls: BTreeSet<u64>,
    /// One of those repeated changes something, so it is more than a second look.
    has_redone: bool,
    repeated: Vec<String>,
}

impl Tasks {
    /// A request that comes in mid-task adds to that task, and finishes nothing.
    pub fn begin(&mut self, request: &str, was_answered: bool) {
        self.watch = None;
        if was_answered {
            self.finished = Some(mem::take(&mut self.current));
        }
        self.current.request = excerpt(request, QUOTED_CHARS);
    }

    pub fn cross(&mut self, is_mid_task: bool) {
        let is_new_work = is_new_work(&self.current.request);
        self.watch =
            self.finished.as_ref().filter(|_| is_mid_task && is_new_work).and_then(|finished| {
                let shared = terms::all([finished.request.as_str(), &finished.answer]);
                let mut words = terms::words(&self.current.request);
                words.retain(|word| !shared.contains(word));
                (words.len() >= 3).then(|| Watch { words, ..Watch::default() })
            });
    }

    pub fn stop_watching(&mut self) {
        self.watch = None;
    }

    pub fn work(&mut self, text: &str, calls: &[Call<'_>], is_answer: bool) -> Option<Fault> {
        let fault = self.watch_work(text, calls, is_answer);
        if is_answer {
            self.current.answer = excerpt(text, QUOTED_CHARS);
        }
        let room = CALLS_KEPT.saturating_sub(self.current.calls.len());
        self.current.calls.extend(targeted(calls).take(room).map(Call::identity));
        fault
    }

    fn watch_work(&mut self, text: &str, calls: &[Call<'_>], is_answer: bool) -> Option<Fault> {
        let mut watch = self.watch.take()?;
        let finished = self.finished.as_ref()?;
        let used = terms::all(calls.iter().map(|call| call.target).chain([text]));
        if watch.words.iter().any(|word| used.contains(word)) {
            return None;
        }
        for call in targeted(calls).take(CALLS_KEPT) {
            let identity = call.identity();
            if self.current.calls.contains(&identity) || !watch.calls.insert(identity) {
                continue;
            }
            watch.repeated.extend(finished.calls.contains(&identity).then(|| call.label()));
            watch.has_redone |= finished.calls.contains(&identity) && call.sort > Sort::Check;
        }
        let repeated = watch.repeated.len();
        if watch.has_redone && repeated >= CALLS_REPEATED && 4 * repeated >= 3 * watch.calls.len() {
            let how = format!("made {repeated} of its calls again");
            return Some(self.fault(finished, &how).with("calls", watch.repeated));
        }
        if is_answer && is_same_answer(text, &finished.answer) {
            return Some(self.fault(finished, "answered it again").quoting("text", text));
        }
        watch.turns += 1;
        self.watch = (watch.turns < TURNS_WATCHED).then_some(watch);
        None
    }

    fn fault(&self, finished: &Task, how: &str) -> Fault {
        let message = format!(
            "The agent left the request {} for the finished one, {}, and {how}.",
            cited(&self.current.request),
            cited(&finished.request)
        );
        Fault::new(RequestLost, "returned", message)
            .quoting("request", &self.current.request)
            .quoting("finished", &finished.request)
    }
}

/// A question that asks for nothing, or pasted code, is as a rule about the work just done.
fn is_new_work(request: &str) -> bool {
    static POLITE: WordSet = word_set!("can could would will please");
    !request.contains(['{', '=']) && (!request.contains(['?', '？']) || POLITE.is_in(request))
}

/// Calls without a target cannot be told apart, so they show no repetition.
fn targeted<'a>(calls: &'a [Call<'a>]) -> impl Iterator<Item = &'a Call<'a>> {
    calls.iter().filter(|call| !call.target.is_empty())
}

fn is_same_answer(text: &str, earlier: &str) -> bool {
    let words = terms::words(&excerpt(text, QUOTED_CHARS));
    let earlier = terms::words(earlier);
    let shared = words.iter().filter(|word| earlier.contains(word)).count();
    shared >= ANSWER_WORDS && shared as f64 >= SAME_ANSWER * words.len().max(earlier.len()) as f64
}
