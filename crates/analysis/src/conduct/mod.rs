//! Holds the agent's calls and the user's messages against the ledger.
//!
//! A finding here quotes its evidence. It has its kind's severity only when that evidence is firm,
//! and is `info` otherwise.

mod action;
mod corrections;
mod habits;
mod relearning;
mod repeats;
mod rules;
#[cfg(test)]
mod tests;

use seamwatch_model::event::Payload;
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::settings::Prose;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::habits::Habits;
use self::relearning::Relearning;
use self::repeats::Repeats;
use self::rules::Rules;
use crate::ledger::Ledger;
use crate::ledger::calls::Call;
use crate::step::Step;
use crate::timeline::{Ending, Place, Timeline};

/// For this many turns after a cut, what the agent does again is put down to the cut.
const TURNS_AFTER_CUT: u64 = 30;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Conduct {
    cut: Option<Cut>,
    rules: Rules,
    repeats: Repeats,
    habits: Habits,
    relearning: Relearning,
    /// The last place with a finding that the next boundary supersedes.
    passing: Option<Place>,
}

/// The latest boundary or restored checkpoint: where the agent last lost context.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Cut {
    position: u64,
    turns_before: u64,
    /// The user has not spoken since, so the agent has had only what the cut left to go on.
    is_unguided: bool,
}

impl Cut {
    fn is_recent(self, step: &Step<'_>) -> bool {
        step.turns_before.saturating_sub(self.turns_before) < TURNS_AFTER_CUT
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Certainty {
    Doubtful,
    Firm,
}

impl Certainty {
    fn firm_if(is_firm: bool) -> Self {
        if is_firm { Self::Firm } else { Self::Doubtful }
    }

    fn finding(
        self,
        step: &Step<'_>,
        kind: FindingKind,
        message: String,
        evidence: Value,
    ) -> Finding {
        let finding = step.finding(kind, message, evidence);
        match self {
            Self::Firm => finding,
            Self::Doubtful => Finding { severity: Severity::Info, ..finding },
        }
    }
}

impl Conduct {
    /// Takes an event that the ledger has not taken yet.
    pub fn check(
        &mut self,
        step: &Step<'_>,
        calls: &[Call<'_>],
        ledger: &Ledger,
        timeline: &mut Timeline,
    ) {
        if step.settings.prose == Prose::Hash {
            return;
        }
        if step.opens.is_some() || step.restores.is_some() {
            self.cross(step, timeline);
        }
        self.rules.check(step, calls, timeline);
        self.habits.observe(step, calls, timeline);

        let mut found = Vec::new();
        if let (Some(cut), Payload::User(message)) = (&mut self.cut, &step.entry.payload) {
            found.extend(corrections::check(&message.text, *cut, step, ledger));
            cut.is_unguided = false;
        }
        let recent_cut = self.cut.filter(|cut| cut.is_recent(step));
        if let Some(cut) = recent_cut {
            found.extend(
                calls.iter().filter_map(|call| self.repeats.check(call, cut, step, ledger)),
            );
            if self.relearning.check(calls, step, ledger, timeline) {
                self.passing = Some(timeline.here());
            }
        }
        self.relearning.note(calls);
        for finding in found {
            self.passing = Some(timeline.here());
            timeline.raise(timeline.here(), finding);
        }
    }

    /// Takes the rules in an event that the ledger has just taken.
    pub fn learn(&mut self, step: &Step<'_>, ledger: &Ledger, timeline: &mut Timeline) {
        if step.settings.prose == Prose::Keep {
            self.rules.learn(step, &ledger.said, timeline);
        }
    }

    /// Lets a rule that has been reported as broken be reported again.
    pub fn forget_reports(&mut self) {
        self.rules.forget_reports();
    }

    fn cross(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        use FindingKind::{ActionRepeated, Relearnt, UserCorrected};
        self.cut = Some(Cut {
            position: step.position,
            turns_before: step.turns_before,
            is_unguided: true,
        });
        self.rules.cross();
        self.repeats = Repeats::default();
        self.habits.cross();
        self.relearning.cross();
        if let Some(passing) = self.passing.take_if(|_| step.opens.is_some()) {
            timeline.end(Ending::Superseded, |place, found| {
                place == passing && matches!(found.kind, ActionRepeated | UserCorrected | Relearnt)
            });
        }
    }
}
