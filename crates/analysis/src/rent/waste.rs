//! Raises and ends the findings about cost, of which a session has one of a kind at a time.

use seamwatch_model::finding::FindingKind;
use seamwatch_model::rent::{Price, Remedy};
use seamwatch_model::text::grouped;
use serde_json::{Value, json};

use super::bill::Bill;
use crate::step::Step;
use crate::timeline::{Ending, Place, Timeline};

/// Tokens that are paid for needlessly, and what would spare them.
pub struct Waste {
    pub kind: FindingKind,
    /// What was seen, as a sentence.
    pub symptom: String,
    pub evidence: Value,
    pub remedy: Remedy,
    /// The tokens that the remedy would take out of a turn's tail.
    pub spared_tokens: u64,
}

impl Waste {
    pub fn raise(mut self, bill: &Bill, step: &Step<'_>, timeline: &mut Timeline) {
        let saving = |price: Price| price.saving(&bill.usage, self.spared_tokens);
        self.evidence["remedy"] = json!(self.remedy);
        self.evidence["ladder_step"] = json!(self.remedy.step());
        self.evidence["saving_per_turn"] = json!({
            "tail_tokens": self.spared_tokens,
            "cost_tokens": saving(Price::IN_TOKENS).round(),
            "cost": bill.price.map(saving),
        });
        let (advice, spared) = (self.remedy.advice(), grouped(self.spared_tokens));
        let message =
            format!("{} {advice}: that saves about {spared} uncached tokens a turn.", self.symptom);
        timeline.raise(Place::Session, step.finding(self.kind, message, self.evidence));
    }
}

pub fn stands(kind: FindingKind, timeline: &Timeline) -> bool {
    timeline.outer().iter().any(|found| found.kind == kind && found.lasts())
}

pub fn repair(kind: FindingKind, timeline: &mut Timeline) {
    timeline.end(Ending::Repaired, |_, found| found.kind == kind);
}
