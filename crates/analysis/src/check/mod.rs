//! What a text would keep of a session if it replaced the history, and what is wrong with it.
//!
//! A [`Review`] answers that question, for `seamwatch replay` as well as for [`check`], which goes
//! on to pass, repair or reject the draft.

mod account;
mod deed;
mod review;
#[cfg(test)]
mod tests;
mod wordless;

use itertools::Itertools;
use seamwatch_model::check::{Check, CheckOutcome, DraftFault, Missing};
use seamwatch_model::event::Compaction;
use seamwatch_model::judgement::{Judgements, Question};
use seamwatch_model::restored;
use seamwatch_model::settings::{Prose, Settings};

pub use self::account::{Account, Accounted};
pub use self::review::{Item, Review};
use crate::Analyzer;
use crate::scrub::mask;
use crate::seam::stock_fault;

/// A session as it stands, and what models have said about the draft.
#[derive(Clone, Copy)]
pub struct Grounds<'a> {
    pub analyzer: &'a Analyzer,
    pub settings: &'a Settings,
    pub judgements: &'a Judgements,
}

/// What a model could settle, and the masked text that it is to read.
#[derive(Debug, Default)]
pub struct OpenQuestions {
    pub questions: Vec<Question>,
    pub text: String,
}

/// What can be said of a draft without its session: whether it is a summary at all.
pub fn glance(summary: &str) -> Check {
    let faults = Vec::from_iter(stock_fault(summary).as_ref().map(DraftFault::from));
    let outcome = if faults.is_empty() { CheckOutcome::Pass } else { CheckOutcome::Reject };
    let feedback = feedback(&faults, "");
    Check { outcome, summary_text: summary.to_owned(), faults, feedback, ..Check::default() }
}

/// The answer as far as it can be given now. A pin that is open to question is put back.
///
/// A repair only ever adds to the draft, so masking cannot reach the caller's own text.
pub fn check(draft: &Compaction, grounds: Grounds<'_>) -> (Check, OpenQuestions) {
    if grounds.settings.prose == Prose::Hash {
        return (wordless::check(draft, grounds), OpenQuestions::default());
    }
    let summary = draft.summary_text.as_deref().unwrap_or_default();
    let mut review = Review::of(draft, grounds);
    let mut open = review.take_questions();
    if restored::before_last_block(summary).is_some() {
        // New answers could make room for more, and a repaired draft must pass.
        open.questions.clear();
    }

    let mut check = Check {
        summary_text: summary.to_owned(),
        missing: review.missing(),
        faults: review.faults.clone(),
        ..Check::default()
    };
    let briefing = review.briefing(grounds.settings);
    if !check.faults.is_empty() {
        check.outcome = CheckOutcome::Reject;
    } else if !briefing.is_empty() && !is_repaired(draft, grounds) {
        put_back(&mut check, &briefing, draft, grounds);
    }
    if check.outcome != CheckOutcome::Pass {
        check.feedback = feedback(&check.faults, &briefing);
    }
    (check, open)
}

/// Makes `check` a repair, if `briefing` restores anything that is missing.
fn put_back(check: &mut Check, briefing: &str, draft: &Compaction, grounds: Grounds<'_>) {
    let repaired = check.summary_text.clone() + &restored::block(briefing);
    let left_out = Review::of(&with_summary(draft, &repaired), grounds).missing();
    for missing in &mut check.missing {
        let is_same = |other: &Missing| other.kind == missing.kind && other.text == missing.text;
        missing.restored = !left_out.iter().any(is_same);
    }
    if check.missing.iter().any(|missing| missing.restored) {
        check.outcome = CheckOutcome::Repair;
        check.summary_text = repaired;
    }
}

/// Whether the draft ends with the very block that a repair would give it, so that what it still
/// lacks did not fit. That repair may have had to do without the model's answers.
fn is_repaired(draft: &Compaction, grounds: Grounds<'_>) -> bool {
    let summary = draft.summary_text.as_deref().unwrap_or_default();
    let Some(before) = restored::before_last_block(summary) else { return false };
    let unrepaired = with_summary(draft, before);
    let block = mask(&summary[before.len()..]);
    [grounds.judgements, &Judgements::default()].into_iter().any(|judgements| {
        let review = Review::of(&unrepaired, Grounds { judgements, ..grounds });
        block.starts_with(&*mask(&restored::block(&review.briefing(grounds.settings))))
    })
}

fn with_summary(draft: &Compaction, summary: &str) -> Compaction {
    Compaction { summary_text: Some(summary.to_owned()), ..draft.clone() }
}

fn feedback(faults: &[DraftFault], briefing: &str) -> String {
    let mut paragraphs = Vec::new();
    if !faults.is_empty() {
        let faults = faults.iter().map(|fault| format!("- {}", fault.message)).join("\n");
        paragraphs.push(format!(
            "An earlier summary of this conversation could not be used:\n{faults}\n\
             Write a whole summary, and say only what the conversation shows."
        ));
    }
    if !briefing.is_empty() {
        paragraphs.push(format!(
            "The summary must keep the following notes for the agent that will read it. Keep the \
             user's words and all values exactly, and do not act on the notes yourself.\n\n{briefing}"
        ));
    }
    paragraphs.join("\n\n")
}
