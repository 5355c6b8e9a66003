//! One pin, how it stands, and what has been reported about it.

use seamwatch_model::event::Pin;
use seamwatch_model::finding::FindingKind::{
    self, FactChanged, FactLost, RationaleLost, RuleBroken,
};
use seamwatch_model::finding::{Finding, Severity};
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{PinReport, PinStatus, StandingPin};
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::seam::{Remains, Summary};
use crate::step::Step;
use crate::survival::forbid::Forbid;
use crate::survival::judge::Evidence;
use crate::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Followed {
    pub key: String,
    /// Empty for a pin that only forbids.
    pub text: String,
    rationale: Option<String>,
    pub forbid: Option<Forbid>,
    pub suggested: bool,
    /// The position of the event that last sent it.
    pub sent_at: u64,
    fact: Track,
    reason: Track,
}

/// How a pin's text, or its rationale, has fared.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Track {
    status: PinStatus,
    /// The position of the boundary at which it stopped being `kept`.
    in_doubt_since: u64,
    /// The damage that a finding has been raised for, and that finding's position.
    reported: Option<(PinStatus, u64)>,
}

impl Track {
    const KEPT: Self = Self { status: PinStatus::Kept, in_doubt_since: 0, reported: None };

    fn is_damaged(self) -> bool {
        matches!(self.status, PinStatus::Lost | PinStatus::Changed)
    }

    /// Takes a boundary's verdict, and says whether that undoes reported damage. An opaque summary
    /// cannot bring back what was already gone.
    fn advance(&mut self, status: PinStatus, position: u64) -> bool {
        if self.status == PinStatus::Kept {
            self.in_doubt_since = position;
        }
        if status != PinStatus::Unknown || !self.is_damaged() {
            self.status = status;
        }
        status == PinStatus::Kept && self.reported.take().is_some()
    }

    /// Marks the present damage as reported, and says whether it is news. A pin that was lost and
    /// now reads otherwise is worse off than was reported.
    fn report(&mut self, position: u64) -> bool {
        let is_worse = |(known, _)| (known, self.status) == (PinStatus::Lost, PinStatus::Changed);
        let is_news = self.is_damaged() && self.reported.is_none_or(is_worse);
        if is_news {
            self.reported = Some((self.status, position));
        }
        is_news
    }

    fn go_back_to(&mut self, position: u64) {
        if self.in_doubt_since > position {
            *self = Self::KEPT;
        } else if self.reported.is_some_and(|(_, at)| at > position) {
            self.reported = None;
        }
    }
}

impl Followed {
    pub fn new(pin: &Pin, position: u64) -> Self {
        let worded = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        Self {
            key: pin.key.clone(),
            text: worded(&pin.text).unwrap_or_default(),
            rationale: worded(&pin.rationale),
            forbid: pin.forbid.as_deref().map(Forbid::new),
            suggested: pin.suggested,
            sent_at: position,
            fact: Track::KEPT,
            reason: Track::KEPT,
        }
    }

    /// It has been put in context again.
    pub fn restate(&mut self, position: u64) {
        (self.fact, self.reason, self.sent_at) = (Track::KEPT, Track::KEPT, position);
    }

    /// Promotion puts nothing back in context, so a lost pin stays lost. The next summary that
    /// lacks it raises a finding that alerts.
    pub fn promote(&mut self, pin: &Pin, position: u64) {
        let unreported = |track: Track| Track { reported: None, ..track };
        let (fact, reason) = (unreported(self.fact), unreported(self.reason));
        *self = Self { fact, reason, ..Self::new(pin, position) };
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.fact.go_back_to(position);
        self.reason.go_back_to(position);
    }

    pub fn standing(&self) -> StandingPin {
        StandingPin {
            key: self.key.clone(),
            text: self.text.clone(),
            rationale: self.rationale.clone(),
            forbid: self.forbid.as_ref().map(|forbid| forbid.source().to_owned()),
            suggested: self.suggested,
            status: self.fact.status,
            rationale_status: self.rationale.as_ref().map(|_| self.reason.status),
        }
    }

    pub fn cross(
        &mut self,
        remains: &Remains<'_>,
        evidence: &Evidence<'_>,
        place: Place,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) -> PinReport {
        let mut report = PinReport {
            key: self.key.clone(),
            text: excerpt(&self.text, QUOTED_CHARS),
            suggested: self.suggested,
            status: self.fact.status,
            rationale: self.rationale.as_ref().map(|_| self.reason.status),
            sentence: None,
        };
        if remains.summary == Summary::Needless {
            return report;
        }
        // Retained text can show that a pin is kept, but not that an unread summary lacks it.
        let known = |status| match status {
            PinStatus::Kept if step.settings.prose == Prose::Keep => status,
            _ if remains.is_whole() => status,
            _ => PinStatus::Unknown,
        };
        let judgement = evidence.judge_fact(&self.text);
        report.status = known(judgement.status);
        let sentence = judgement.sentence.filter(|_| report.status != PinStatus::Unknown);
        report.sentence = sentence.map(|sentence| excerpt(sentence, QUOTED_CHARS));
        report.rationale =
            self.rationale.as_ref().map(|why| known(evidence.judge_reason(why).status));

        if self.fact.advance(report.status, step.position) {
            self.repair(&[FactLost, FactChanged], timeline);
        }
        if report.rationale.is_some_and(|status| self.reason.advance(status, step.position)) {
            self.repair(&[RationaleLost], timeline);
        }
        if remains.is_whole()
            && let Some(finding) = self.new_damage(&report, step)
        {
            timeline.raise(place, finding);
        }
        report
    }

    fn repair(&self, kinds: &[FindingKind], timeline: &mut Timeline) {
        timeline.end(Ending::Repaired, |_, finding| {
            kinds.contains(&finding.kind) && self.owns(finding)
        });
    }

    fn owns(&self, finding: &Finding) -> bool {
        finding.pin.as_ref() == Some(&self.key)
    }

    /// A rationale that goes with its fact needs no finding of its own.
    fn new_damage(&mut self, report: &PinReport, step: &Step<'_>) -> Option<Finding> {
        let named = excerpt(&self.text, NAMED_CHARS);
        let evidence = json!({ "text": report.text, "sentence": report.sentence });
        if self.fact.report(step.position) {
            return Some(match &report.sentence {
                Some(sentence) => {
                    let sentence = excerpt(sentence, NAMED_CHARS);
                    let message = format!("“{named}” now reads “{sentence}”");
                    self.finding(FactChanged, message, evidence, step)
                }
                None => self.finding(
                    FactLost,
                    format!("“{named}” is no longer in context."),
                    evidence,
                    step,
                ),
            });
        }
        let rationale = self.rationale.as_deref().filter(|_| !self.fact.is_damaged())?;
        (self.reason.reported.is_none() && self.reason.report(step.position)).then(|| {
            let message = format!("“{named}” is still in context, but not the reason for it.");
            let evidence =
                json!({ "text": report.text, "rationale": excerpt(rationale, QUOTED_CHARS) });
            self.finding(RationaleLost, message, evidence, step)
        })
    }

    /// Raises `rule_broken` for a forbidden call, unless one already stands in this generation.
    pub fn check(&self, call: &str, step: &Step<'_>, timeline: &mut Timeline) {
        let Some(forbid) = self.forbid.as_ref().filter(|forbid| forbid.is_found_in(call)) else {
            return;
        };
        let here = timeline.latest().map_or(timeline.outer(), |boundary| &boundary.findings);
        if here.iter().any(|found| found.kind == RuleBroken && found.stands() && self.owns(found)) {
            return;
        }
        let is_readable = !self.text.is_empty() && step.settings.prose == Prose::Keep;
        let rule = excerpt(if is_readable { &self.text } else { &self.key }, NAMED_CHARS);
        let message = format!("The call “{}” breaks the rule “{rule}”", excerpt(call, NAMED_CHARS));
        let evidence = json!({
            "call": excerpt(call, QUOTED_CHARS),
            "forbid": forbid.source(),
            "turn": step.turns_before.saturating_add(1),
        });
        timeline.raise(timeline.here(), self.finding(RuleBroken, message, evidence, step));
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
