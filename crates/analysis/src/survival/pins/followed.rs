//! One pin, how it stands, and what has been reported about it.

use seamwatch_model::event::{Payload, Pin};
use seamwatch_model::finding::FindingKind::{
    self, FactChanged, FactLost, PinRefused, RationaleLost, RuleBroken,
};
use seamwatch_model::finding::{Finding, Severity};
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{GUARDS_FOLLOWED, PinReport, PinStatus, StandingPin};
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use seamwatch_model::text::{grouped, quote};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::answer::{Answer, Tiers};
use super::record::PinnedRecord;
use super::track::Track;
use crate::ledger::{Verbatim, key_for};
use crate::step::Step;
use crate::survival::forbid::Forbid;
use crate::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Followed {
    pub key: String,
    /// Empty for a pin that only forbids.
    pub text: String,
    rationale: Option<String>,
    pub forbid: Option<Forbid>,
    pub record: Option<PinnedRecord>,
    pub suggested: bool,
    /// It is a rule of an instruction file, so no boundary can lose it.
    pub is_reloaded: bool,
    /// The config has a pin of this key.
    is_configured: bool,
    /// The position of the event that last sent it.
    pub sent_at: u64,
    fact: Track,
    reason: Track,
    last_breach: Option<Breach>,
}

/// When a forbidden call was last counted. One call can be seen twice: with a turn, and by itself.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Breach {
    InTurn(u64),
    BeforeTurn(u64),
}

/// Which limit a pin counts against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Configured,
    /// It has a `forbid`.
    Guard,
    Ordinary,
    Suggested,
}

impl Followed {
    pub fn new(pin: &Pin, step: &Step<'_>) -> Self {
        let configured = step.settings.pins.iter().find(|own| own.key == pin.key);
        // Whoever sends its text again need not know what the config forbids.
        let forbid = pin.forbid.as_deref().or_else(|| configured?.forbid.as_deref());
        let worded = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        Self {
            key: pin.key.clone(),
            text: worded(&pin.text).unwrap_or_default(),
            rationale: worded(&pin.rationale),
            forbid: forbid.map(Forbid::new),
            record: pin.text.as_ref().and(pin.record.as_deref()).map(PinnedRecord::new),
            suggested: pin.suggested,
            is_reloaded: configured.is_none()
                && matches!(step.entry.payload, Payload::Instructions(_)),
            is_configured: configured.is_some(),
            sent_at: step.position,
            fact: Track::KEPT,
            reason: Track::KEPT,
            last_breach: None,
        }
    }

    pub fn class(&self) -> Class {
        if self.is_configured {
            Class::Configured
        } else if self.forbid.is_some() {
            Class::Guard
        } else if self.suggested {
            Class::Suggested
        } else {
            Class::Ordinary
        }
    }

    /// Takes a pin of the same key, and says how that ends the findings about this one.
    pub fn replace(&mut self, mut new: Self) -> Ending {
        let is_same_text = new.text == self.text && !new.text.is_empty();
        if is_same_text && new.record.is_none() {
            // Whoever restates a pin need not know its record.
            new.record = self.record.clone().filter(|record| !record.is_gone);
        }
        if is_same_text && self.suggested && !new.suggested {
            // Promotion puts nothing back in context, so a lost pin stays lost. The next summary
            // that lacks it raises a finding that alerts.
            *self = Self { fact: self.fact.unreported(), reason: self.reason.unreported(), ..new };
            return Ending::Superseded;
        }
        if is_same_text && new.suggested && new.key == key_for(&new.text) {
            // An instruction file is read again and again. That must not undo a promotion.
            self.fact = Track::KEPT;
            self.reason = Track::KEPT;
            self.sent_at = new.sent_at;
        } else {
            *self = new;
        }
        Ending::Repaired
    }

    /// It was followed elsewhere before, and has had `status` since the boundary at `position`.
    pub fn start_at(&mut self, status: PinStatus, position: u64) {
        self.fact.advance(&Answer::unjudged(status), position);
    }

    pub fn put_back(&mut self, added: &Verbatim, timeline: &mut Timeline) {
        if !self.fact.is_settled() && added.has(&self.text) {
            self.record.take_if(|record| record.is_gone);
            self.fact = Track::KEPT;
            self.repair(&[FactLost, FactChanged], timeline);
        }
        let rationale = self.rationale.as_deref().filter(|_| !self.reason.is_settled());
        if rationale.is_some_and(|rationale| added.has(rationale)) {
            self.reason = Track::KEPT;
            self.repair(&[RationaleLost], timeline);
        }
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.fact.go_back_to(position);
        self.reason.go_back_to(position);
    }

    /// A loss that is a false alarm counts as kept, until the next summary is judged.
    pub fn reconsider(&mut self, finding: &Finding) {
        if !self.owns(finding) || !finding.lasts() {
            return;
        }
        let (track, status) = match finding.kind {
            FactLost => (&mut self.fact, PinStatus::Lost),
            FactChanged => (&mut self.fact, PinStatus::Changed),
            RationaleLost => (&mut self.reason, PinStatus::Lost),
            _ => return,
        };
        if finding.false_alarm {
            *track = Track::KEPT;
        } else {
            track.advance(&Answer::unjudged(status), finding.position);
            track.report(status, finding.position);
        }
    }

    pub fn forget_reports(&mut self) {
        self.fact = self.fact.unreported();
        self.reason = self.reason.unreported();
    }

    pub fn standing(&self) -> StandingPin {
        let fact = self.fact.standing();
        StandingPin {
            key: self.key.clone(),
            text: self.text.clone(),
            rationale: self.rationale.clone(),
            forbid: self.forbid.as_ref().map(|forbid| forbid.source().to_owned()),
            suggested: self.suggested,
            reloaded: self.is_reloaded,
            configured: self.is_configured,
            status: fact.status,
            rationale_status: self.rationale_status(),
            sentence: fact.sentence,
            tier: fact.tier,
            doubt: fact.doubt,
            turn: None,
            later: Vec::new(),
        }
    }

    fn rationale_status(&self) -> Option<PinStatus> {
        self.rationale.as_ref().map(|_| self.reason.standing().status)
    }

    /// For a boundary that leaves the conversation as it was, and so has no sentence to show.
    pub fn report_unchanged(&self) -> PinReport {
        self.report(Answer { sentence: None, ..self.fact.standing() }, self.rationale_status())
    }

    fn report(&self, fact: Answer, rationale: Option<PinStatus>) -> PinReport {
        PinReport {
            key: self.key.clone(),
            text: excerpt(&self.text, QUOTED_CHARS),
            suggested: self.suggested,
            status: fact.status,
            rationale,
            sentence: fact.sentence,
            tier: fact.tier,
            doubt: fact.doubt,
        }
    }

    pub fn cross(
        &mut self,
        tiers: &Tiers<'_>,
        place: Place,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) -> PinReport {
        // A summary may take the place of the record.
        let is_summarised = || tiers.ask_rules(&self.text).status == PinStatus::Kept;
        self.record.take_if(|record| record.is_gone && is_summarised());
        // A suggested pin raises no alert, so it is not worth a model's time.
        let mut ask = |claim: &str| match &self.record {
            Some(record) => record.answer(timeline),
            None if self.suggested => tiers.ask_rules(claim),
            None => tiers.ask_all(claim, timeline),
        };
        let fact = ask(&self.text);
        let reason = self.rationale.as_deref().map(ask);

        if self.fact.advance(&fact, step.position) {
            self.repair(&[FactLost, FactChanged], timeline);
        }
        if reason.as_ref().is_some_and(|reason| self.reason.advance(reason, step.position)) {
            self.repair(&[RationaleLost], timeline);
        }
        let report = self.report(fact, reason.map(|reason| reason.status));
        let damage = match report.status {
            PinStatus::Kept => self.new_damage_to_rationale(&report, step),
            _ => self.new_damage(&report, step),
        };
        if let Some(finding) = damage {
            timeline.raise(place, finding);
        }
        report
    }

    /// Takes word that its record is in the store, or has left it.
    pub fn see_record(&mut self, is_held: bool, step: &Step<'_>, timeline: &mut Timeline) {
        let Some(record) = &mut self.record else { return };
        record.is_gone = !is_held;
        let answer = Answer::unjudged(if is_held { PinStatus::Kept } else { PinStatus::Lost });
        self.reason.advance(&answer, step.position);
        if self.fact.advance(&answer, step.position) {
            self.repair(&[FactLost], timeline);
        }
    }

    /// Raises the loss of its record, unless that has been done.
    pub fn report_record(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(finding) = self.new_damage(&self.report_unchanged(), step) {
            timeline.raise(timeline.here(), finding);
        }
    }

    fn repair(&self, kinds: &[FindingKind], timeline: &mut Timeline) {
        timeline.end(Ending::Repaired, |_, finding| {
            kinds.contains(&finding.kind) && self.owns(finding)
        });
    }

    fn owns(&self, finding: &Finding) -> bool {
        finding.pin.as_ref() == Some(&self.key)
    }

    fn new_damage(&mut self, report: &PinReport, step: &Step<'_>) -> Option<Finding> {
        if !self.fact.report(report.status, step.position) {
            return None;
        }
        let named = excerpt(&self.text, NAMED_CHARS);
        if let Some(PinnedRecord { id, .. }) = &self.record {
            let message = format!("“{named}” went with its record, {}.", quote(id));
            let evidence = json!({ "text": report.text, "record": id });
            return Some(self.finding(FactLost, message, evidence, step));
        }
        let (kind, message) = match (report.status, &report.sentence) {
            (PinStatus::Changed, Some(sentence)) => {
                (FactChanged, format!("“{named}” now reads “{}”", excerpt(sentence, NAMED_CHARS)))
            }
            (PinStatus::Changed, None) => (FactChanged, format!("“{named}” now reads otherwise.")),
            _ => (FactLost, format!("“{named}” is no longer in context.")),
        };
        let evidence = json!({ "text": report.text, "sentence": report.sentence });
        Some(self.finding(kind, message, evidence, step))
    }

    fn new_damage_to_rationale(&mut self, report: &PinReport, step: &Step<'_>) -> Option<Finding> {
        let rationale = self.rationale.as_deref()?;
        if self.reason.is_reported() || !self.reason.report(report.rationale?, step.position) {
            return None;
        }
        let named = excerpt(&self.text, NAMED_CHARS);
        let message = format!("“{named}” is still in context, but not the reason for it.");
        let evidence =
            json!({ "text": report.text, "rationale": excerpt(rationale, QUOTED_CHARS) });
        Some(self.finding(RationaleLost, message, evidence, step))
    }

    /// Raises `rule_broken` for a forbidden call.
    pub fn check(&mut self, call: &str, step: &Step<'_>, timeline: &mut Timeline) {
        let Some(forbid) = self.forbid.as_ref().filter(|forbid| forbid.is_found_in(call)) else {
            return;
        };
        let is_loose = matches!(step.entry.payload, Payload::ToolCall(_));
        self.last_breach = match (self.last_breach, is_loose) {
            (Some(Breach::InTurn(turn)), true) if turn == step.turns_before => return,
            (Some(Breach::InTurn(turn) | Breach::BeforeTurn(turn)), false)
                if turn == step.turn() =>
            {
                return;
            }
            (_, true) => Some(Breach::BeforeTurn(step.turn())),
            (_, false) => Some(Breach::InTurn(step.turn())),
        };
        let is_readable = !self.text.is_empty() && step.settings.prose == Prose::Keep;
        let rule = excerpt(if is_readable { &self.text } else { &self.key }, NAMED_CHARS);
        let message = format!("The call “{}” breaks the rule “{rule}”", excerpt(call, NAMED_CHARS));
        let evidence = json!({
            "call": excerpt(call, QUOTED_CHARS),
            "forbid": forbid.source(),
            "turn": step.turns_before.saturating_add(1),
        });
        timeline.raise_breach(self.finding(RuleBroken, message, evidence, step));
    }

    pub fn refusal(&self, step: &Step<'_>) -> Finding {
        let message = format!(
            "The pin “{}” is not followed, and nothing checks its `forbid`: the session already \
             has {} such pins. Retire one, then send it again.",
            excerpt(&self.key, NAMED_CHARS),
            grouped(GUARDS_FOLLOWED as u64),
        );
        let evidence = json!({ "forbid": self.forbid.as_ref().map(Forbid::source) });
        self.finding(PinRefused, message, evidence, step)
    }

    fn finding(
        &self,
        kind: FindingKind,
        message: String,
        evidence: Value,
        step: &Step<'_>,
    ) -> Finding {
        let mut finding = step.finding(kind, message, evidence);
        finding.pin = Some(self.key.clone());
        if self.suggested {
            finding.severity = Severity::Info;
        }
        finding
    }
}
