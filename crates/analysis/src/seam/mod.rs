//! What goes wrong at the cut itself: in the summary, and in how the session carries on.
//!
//! The checks of a summary ([`failure`], [`invention`] and [`request`]) change nothing and return
//! [`Fault`]s, so they can be put to a draft as well. A fault that is not firm may name a [`proof`],
//! which [`suspicion`] then looks for in what follows.

mod body;
mod failure;
mod fault;
mod filter;
mod invention;
mod model;
mod proof;
mod record;
mod remains;
mod request;
mod stall;
mod suspicion;
mod terms;
#[cfg(test)]
mod tests;
mod thrash;

use seamwatch_model::finding::FindingKind::{RequestLost, SummaryFailed};
use seamwatch_model::settings::Prose;
use serde::{Deserialize, Serialize};

pub use self::failure::{stock_fault, summary_failed};
pub use self::fault::{Certainty, Fault, cited};
use self::model::ModelWatch;
use self::record::Record;
pub use self::remains::{Remains, Summary};
use self::request::{Progress, RequestWatch};
use self::stall::Stall;
use self::suspicion::Suspicions;
use self::thrash::Thrash;
use super::ledger::Ledger;
use super::ledger::calls::Call;
use super::step::Step;
use super::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Inspector {
    record: Record,
    request: RequestWatch,
    suspicions: Suspicions,
    stall: Stall,
    thrash: Thrash,
    model: ModelWatch,
}

/// The session so far, as a summary is checked against it.
struct Past<'a> {
    record: &'a Record,
    ledger: &'a Ledger,
    request: Option<&'a str>,
    is_mid_task: bool,
    turns: u64,
    /// The size of the latest prompt.
    prompt: Option<u64>,
}

impl Inspector {
    /// The ledger has not taken the event yet.
    pub fn observe(
        &mut self,
        step: &Step<'_>,
        calls: &[Call<'_>],
        ledger: &Ledger,
        timeline: &mut Timeline,
    ) {
        if let Some(position) = step.restores {
            self.request.go_back_to(position);
            self.thrash.go_back_to(position);
            self.stall.stop_watching();
            self.suspicions = Suspicions::default();
        }
        // An inferred boundary lies before the turn that reveals it, so it is crossed first.
        if let Some(generation) = step.opens {
            self.cross(generation, step, ledger, timeline);
        }
        self.thrash.observe(step, calls, timeline);
        self.model.observe(step, timeline);
        self.stall.observe(step, timeline);
        if step.settings.prose == Prose::Keep {
            self.suspicions.observe(step, calls, timeline);
            self.request.observe(step, calls, &ledger.said, timeline);
            self.record.observe(step, calls);
        }
    }

    /// What would be wrong if a cut after `turns` turns left only `remains`.
    pub fn check(&self, remains: &Remains<'_>, ledger: &Ledger, turns: u64) -> Vec<Fault> {
        let past = Past {
            record: &self.record,
            ledger,
            request: ledger.said.latest_request().map(|request| request.text.as_str()),
            is_mid_task: self.request.progress() != Progress::Answered,
            turns,
            prompt: self.thrash.last_prompt(),
        };
        let mut faults = Vec::from_iter(failure::check(remains, &past));
        // All else that is wrong with a failed summary follows from that.
        if faults.iter().all(|fault| fault.certainty < Certainty::Firm) {
            faults.extend(request::check(remains, &past));
            faults.extend(invention::check(remains, &past));
        }
        faults
    }

    fn cross(
        &mut self,
        generation: u64,
        step: &Step<'_>,
        ledger: &Ledger,
        timeline: &mut Timeline,
    ) {
        let remains = Remains::after(step);
        if remains.summary == Summary::Needless {
            return;
        }
        let mut faults = self.check(&remains, ledger, step.turns_before);
        faults.retain(|fault| fault.kind != RequestLost || self.request.note_loss(step.position));
        let has_failed = faults.iter().any(|fault| fault.kind == SummaryFailed);
        if matches!(remains.summary, Summary::Written(_)) && !has_failed {
            timeline.end(Ending::Repaired, |_, found| found.kind == SummaryFailed);
        }
        for fault in faults.iter().filter(|fault| fault.certainty > Certainty::Suspected) {
            timeline.raise(Place::Boundary(generation), fault.finding(step));
        }
        self.suspicions = Suspicions::new(faults, generation, step);
        self.stall.cross(self.request.progress());
        self.request.cross();
        if !has_failed {
            self.record.inherit(&remains);
        }
    }
}
