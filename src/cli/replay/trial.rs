//! Has both sides summarise each cut, and reviews what they write.

use std::sync::{Mutex, PoisonError};
use std::{panic, thread};

use itertools::Itertools;
use seamwatch_analysis::check::{Grounds, Item, OpenQuestions, Review, glance};
use seamwatch_judge::Judge;
use seamwatch_model::check::DraftFault;
use seamwatch_model::event::{Compaction, SessionKey};
use seamwatch_model::judgement::{Doubt, Judgements};
use seamwatch_model::survival::PinStatus;
use seamwatch_model::text::shortened;
use serde::Serialize;
use serde_json::Value;

use super::cache::{Cache, Key};
use super::cuts::{Cut, Cuts};
use super::history::{Format, Message};
use super::summariser::Summariser;
use crate::cli::input::progress_bar;
use crate::cli::terminal::tell;

/// How much of a summary a report repeats.
const SUMMARY_CHARS: usize = 50_000;

pub struct Bench {
    pub candidate: Summariser,
    /// Without one, the recorded summaries stand in.
    pub baseline: Option<Summariser>,
    pub judge: Option<Judge>,
    pub cache: Cache,
    pub format: Format,
    pub generations: usize,
}

/// What came of one cut.
pub struct Trial {
    pub key: SessionKey,
    pub turn: u64,
    pub history_chars: usize,
    /// The pins and entries that the history holds. No summariser could keep the others.
    pub items: Vec<Item>,
    /// One for each generation, up to the first that failed.
    pub candidate: Vec<Attempt>,
    /// Empty if there is nothing to compare with.
    pub baseline: Vec<Attempt>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Attempt {
    Reviewed(Reviewed),
    Failed { error: String },
}

#[derive(Serialize)]
pub struct Reviewed {
    pub summary: String,
    pub chars: usize,
    pub cached: bool,
    pub faults: Vec<DraftFault>,
    /// Of each of the trial's items.
    #[serde(skip)]
    pub statuses: Vec<PinStatus>,
}

impl Attempt {
    pub fn reviewed(&self) -> Option<&Reviewed> {
        match self {
            Self::Reviewed(reviewed) => Some(reviewed),
            Self::Failed { .. } => None,
        }
    }
}

impl Bench {
    /// The trials, in the order of the cuts.
    pub fn try_all(&self, cuts: Cuts, jobs: usize) -> anyhow::Result<Vec<Trial>> {
        let total = cuts.left;
        let progress = progress_bar("Summarising {bar:24} {pos}/{len} cuts, {elapsed}", total);
        progress.tick();
        let queue = Mutex::new(cuts.enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = || -> anyhow::Result<Vec<(usize, Trial)>> {
            let mut done = Vec::new();
            while let Some((number, cut)) = next() {
                done.push((number, self.try_cut(&cut?)));
                progress.inc(1);
                // The log of a long job in CI would be silent.
                if progress.is_hidden() {
                    tell(format_args!("Summarised {} of {total} cuts.", progress.position()));
                }
            }
            Ok(done)
        };
        let done: Vec<_> = thread::scope(|scope| {
            let workers = (0..jobs).map(|_| scope.spawn(work)).collect_vec().into_iter();
            let results = workers.map(|it| it.join().unwrap_or_else(|it| panic::resume_unwind(it)));
            results.flatten_ok().try_collect()
        })?;
        Ok(done.into_iter().sorted_by_key(|(number, _)| *number).map(|(_, it)| it).collect())
    }

    fn try_cut(&self, cut: &Cut) -> Trial {
        let history = self.format.write(&cut.history);
        let mut reviewer = Reviewer::new(self, cut, &history);
        let baseline = match (&self.baseline, &cut.recorded.summary_text) {
            (Some(baseline), _) => self.generations_of(baseline, &history, &mut reviewer),
            (None, Some(recorded)) => vec![Attempt::Reviewed(reviewer.measure(recorded))],
            (None, None) => Vec::new(),
        };
        Trial {
            key: cut.key.clone(),
            turn: cut.turn,
            history_chars: history.chars().count(),
            candidate: self.generations_of(&self.candidate, &history, &mut reviewer),
            baseline,
            items: reviewer.items,
        }
    }

    fn generations_of(
        &self,
        summariser: &Summariser,
        history: &str,
        reviewer: &mut Reviewer<'_>,
    ) -> Vec<Attempt> {
        let mut attempts = Vec::new();
        let mut history = history.to_owned();
        while attempts.len() < self.generations {
            match summariser.summarise(&history, &self.cache) {
                Ok(written) => {
                    let reviewed = reviewer.measure(&written.text);
                    let cached = written.is_cached;
                    attempts.push(Attempt::Reviewed(Reviewed { cached, ..reviewed }));
                    history = self.format.write(&[Message::Summary(as_prose(&written.text))]);
                }
                Err(error) => {
                    attempts.push(Attempt::Failed { error });
                    break;
                }
            }
        }
        attempts
    }
}

/// Holds summaries of one cut against its history.
struct Reviewer<'a> {
    bench: &'a Bench,
    cut: &'a Cut,
    judgements: Judgements,
    items: Vec<Item>,
    /// What the checks find in the history itself is no summariser's doing.
    own_faults: Vec<DraftFault>,
}

impl<'a> Reviewer<'a> {
    fn new(bench: &'a Bench, cut: &'a Cut, history: &str) -> Self {
        let judgements = Judgements { may_ask: bench.judge.is_some(), ..Judgements::default() };
        let mut reviewer = Self { bench, cut, judgements, items: vec![], own_faults: vec![] };
        let Review { items, faults, .. } = reviewer.review(history);
        reviewer.items = items.into_iter().filter(|item| !item.status.is_damage()).collect();
        reviewer.own_faults = faults;
        reviewer
    }

    fn measure(&mut self, summary: &str) -> Reviewed {
        let Review { items, mut faults, .. } = self.review(summary);
        let status_of = |held: &Item| {
            let is_same = |it: &&Item| it.kind == held.kind && it.text == held.text;
            items.iter().find(is_same).map_or(PinStatus::Lost, |item| item.status)
        };
        faults.retain(|fault| !self.own_faults.iter().any(|own| excuses(own, fault)));
        Reviewed {
            summary: shortened(summary, SUMMARY_CHARS).into_owned(),
            chars: summary.chars().count(),
            cached: false,
            faults,
            statuses: self.items.iter().map(status_of).collect(),
        }
    }

    fn review(&mut self, text: &str) -> Review {
        let Cut { recorded, analyzer, settings, .. } = self.cut;
        let draft = Compaction { summary_text: Some(as_prose(text)), ..recorded.clone() };
        let under = |judgements: &Judgements| {
            Review::of(&draft, Grounds { analyzer, settings, judgements })
        };
        let mut review = under(&self.judgements);
        let open = review.take_questions();
        match &self.bench.judge {
            Some(judge) if !open.questions.is_empty() => {
                self.consult(judge, open);
                under(&self.judgements)
            }
            _ => review,
        }
    }

    fn consult(&mut self, judge: &Judge, open: OpenQuestions) {
        let cache = &self.bench.cache;
        let key = |question: &str| Key::of(&["judgement", &judge.id(), question]);
        let mut new = Vec::new();
        for question in open.questions {
            match cache.read(&key(&question.key)) {
                Some(judgement) => _ = self.judgements.answers.insert(question.key, judgement),
                None => new.push(question),
            }
        }
        if new.is_empty() {
            return;
        }
        let claims = new.iter().map(|question| &*question.claim).collect_vec();
        let judgements = judge.judge(&claims, &open.text);
        for (question, judgement) in new.into_iter().zip(judgements) {
            if judgement.doubt != Some(Doubt::ModelUnavailable) {
                cache.write(&key(&question.key), &judgement);
            }
            self.judgements.answers.insert(question.key, judgement);
        }
    }
}

/// Whether a fault of the history explains one of its summary. Most histories end in some tool's
/// output, with no full stop, which excuses only a summary that ends in the same words.
fn excuses(own: &DraftFault, fault: &DraftFault) -> bool {
    own.sign == fault.sign && (own.sign != "cut_off" || own.message == fault.message)
}

/// A summary in JSON is read for its strings, whose escapes would otherwise garble words.
fn as_prose(text: &str) -> String {
    fn strings(value: &Value) -> Vec<&str> {
        match value {
            Value::String(text) => vec![text],
            Value::Array(values) => values.iter().flat_map(strings).collect(),
            Value::Object(fields) => fields.values().flat_map(strings).collect(),
            _ => Vec::new(),
        }
    }
    // An error or a tool call is told by its keys.
    let is_no_summary = !glance(text).faults.is_empty();
    match serde_json::from_str::<Value>(text) {
        Ok(value) if value.is_array() || !is_no_summary => strings(&value).join("\n\n"),
        _ => text.trim().to_owned(),
    }
}
