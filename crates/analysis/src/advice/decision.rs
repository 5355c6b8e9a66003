//! Which action the findings that stand call for.

use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::recommendation::Action;
use serde::{Deserialize, Serialize};

use super::history::{History, Mark};
use crate::drift::is_confounded;
use crate::timeline::{Place, Timeline};

/// Drift is overwhelming if at most this share of placebos changes as much,
const OVERWHELMING_P_VALUE: f64 = 0.002;
/// or if the two sides have next to no tool in common.
const OVERWHELMING_TOOL_DIVERGENCE: f64 = 0.9;

pub struct Decision<'a> {
    pub action: Action,
    /// Where to go back to, for a rollback.
    pub mark: Option<&'a Mark>,
    /// The position at which the damage began, for a rollback.
    pub onset: Option<u64>,
    /// The findings that stand and alert: those that ask the most first, then the newest.
    pub grounds: Vec<(Place, &'a Finding)>,
}

/// When the user last accepted the work so far.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Acceptance {
    pub position: u64,
    /// How many turns came before it.
    pub turn: u64,
}

impl<'a> Decision<'a> {
    /// `None` when nothing calls for any action.
    pub fn take(
        timeline: &'a Timeline,
        history: &'a History,
        accepted: Acceptance,
    ) -> Option<Self> {
        let rules = Rules { timeline, accepted };
        let mut grounds: Vec<_> = timeline.findings().filter(|(_, found)| counts(found)).collect();
        grounds.sort_by_cached_key(|&(place, found)| {
            (rules.action(place, found), place, found.position)
        });
        grounds.reverse();

        let (place, gravest) = *grounds.first()?;
        let action = rules.action(place, gravest);
        if action != Action::Rollback {
            return Some(Self { action, mark: None, onset: None, grounds });
        }
        let keeps_accepted_work = |mark: &&Mark| {
            mark.position > accepted.position
                || !grounds.iter().any(|&(place, found)| rules.is_accepted_damage(place, found))
        };
        let onset = rules.onset(place, gravest);
        let mark = history.last_mark_before(onset).filter(keeps_accepted_work);
        let action = if mark.is_some() { Action::Rollback } else { Action::Reinject };
        Some(Self { action, mark, onset: mark.map(|_| onset), grounds })
    }
}

fn counts(finding: &Finding) -> bool {
    finding.stands() && finding.alerts()
}

struct Rules<'a> {
    timeline: &'a Timeline,
    accepted: Acceptance,
}

impl Rules<'_> {
    /// The action that a finding asks for, given a checkpoint to go back to.
    fn action(&self, place: Place, finding: &Finding) -> Action {
        let boundary = self.boundary(place);
        let is_accepted = self.is_accepted(boundary, finding);
        if finding.kind.is_drift() && (is_accepted || boundary.is_some_and(is_confounded)) {
            Action::Investigate
        } else if is_damage(boundary, finding) && !is_accepted {
            Action::Rollback
        } else {
            short_of_rollback(finding)
        }
    }

    fn is_accepted_damage(&self, place: Place, finding: &Finding) -> bool {
        let boundary = self.boundary(place);
        is_damage(boundary, finding) && self.is_accepted(boundary, finding)
    }

    /// Whether the user accepted the work with the finding's subject in view. Drift is raised late,
    /// so half of its window is enough.
    fn is_accepted(&self, boundary: Option<&Boundary>, finding: &Finding) -> bool {
        let turns_seen = self.accepted.turn.saturating_sub(boundary.map_or(0, |it| it.turn));
        if finding.kind.is_drift() && turns_seen >= WINDOW_TURNS / 2 {
            return true;
        }
        turns_seen > 0 && self.accepted.position > finding.position
    }

    /// The position at which the damage began that `latest` is part of: the earliest boundary of
    /// an unbroken run of damaged ones, or the first damage that belongs to no boundary.
    fn onset(&self, place: Place, latest: &Finding) -> u64 {
        let rolls_back =
            |place, found: &Finding| counts(found) && self.action(place, found) == Action::Rollback;
        let is_damaged = |boundary: &&Boundary| {
            let place = Place::Boundary(boundary.generation);
            boundary.findings.iter().any(|found| rolls_back(place, found))
        };
        let position = match place {
            Place::Session => (self.timeline.outer().iter())
                .find(|found| rolls_back(place, found))
                .map(|found| found.position),
            Place::Boundary(generation) => (self.timeline.recent().rev())
                .skip_while(|boundary| boundary.generation > generation)
                .take_while(is_damaged)
                .last()
                .map(|boundary| boundary.position),
        };
        position.unwrap_or(latest.position)
    }

    fn boundary(&self, place: Place) -> Option<&Boundary> {
        match place {
            Place::Session => None,
            Place::Boundary(generation) => self.timeline.get(generation),
        }
    }
}

/// Whether the evidence is firm enough to throw work away on.
fn is_damage(boundary: Option<&Boundary>, finding: &Finding) -> bool {
    use FindingKind::*;
    match finding.kind {
        ToolShift | TopicShift | RepeatedWork | Loop | ErrorSpike => {
            boundary.is_some_and(|boundary| is_overwhelming(&boundary.behaviour))
        }
        // A pattern says exactly what is forbidden. A rule read from prose may have been misread.
        RuleBroken => finding.evidence.get("forbid").is_some(),
        SummaryFailed => true,
        _ => false,
    }
}

fn is_overwhelming(behaviour: &Behaviour) -> bool {
    let is_rare = behaviour.p_value.is_some_and(|share| share <= OVERWHELMING_P_VALUE);
    let has_other_tools = behaviour.scores.tools >= Some(OVERWHELMING_TOOL_DIVERGENCE);
    behaviour.verdict == Verdict::Drifted && (is_rare || has_other_tools)
}

fn short_of_rollback(finding: &Finding) -> Action {
    use FindingKind::*;
    match finding.kind {
        Thrash => Action::Restart,
        // Nothing that is put in the context would be read.
        Stalled if finding.evidence["sign"] == "requests_fail" => Action::Investigate,
        // The agent lacks something that it can be told again.
        TopicShift | VocabularyShift | RepeatedWork | Loop | LanguageSwitch | FactLost
        | FactChanged | RationaleLost | RuleBroken | HabitDropped | UserCorrected | Relearnt
        | SummaryFailed | SummaryInvented | RequestLost | Stalled => Action::Reinject,
        // The cause or the remedy lies outside the context, so it takes a person.
        ToolShift | ErrorSpike | ActionRepeated | ModelChanged | UnobservedForgetting
        | DuplicateForget | UnannouncedDrop | CacheCollapse | TailGrowth | PinRefused
        | RecordsStayed | EventsDropped | VersionRegression => Action::Investigate,
    }
}

#[cfg(test)]
mod tests {
    use seamwatch_model::drift::Scores;

    use super::*;

    #[test]
    fn drift_is_overwhelming_if_it_is_very_rare_or_keeps_no_tool() {
        let drifted = |p_value, tools| Behaviour {
            verdict: Verdict::Drifted,
            p_value: Some(p_value),
            scores: Scores { tools: Some(tools), ..Scores::default() },
            ..Behaviour::default()
        };
        assert!(!is_overwhelming(&drifted(0.008, 0.4)));
        assert!(is_overwhelming(&drifted(0.0005, 0.4)));
        assert!(is_overwhelming(&drifted(0.008, 1.0)));
    }
}
