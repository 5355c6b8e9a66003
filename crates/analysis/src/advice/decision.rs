//! Which action the findings that stand call for.

use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::recommendation::Action;

use super::history::{History, Mark};
use crate::timeline::{Place, Timeline};

pub struct Decision<'a> {
    pub action: Action,
    /// Where to go back to, for a rollback.
    pub mark: Option<&'a Mark>,
    /// The findings that stand and alert: those that ask the most first, then the newest.
    pub grounds: Vec<(Place, &'a Finding)>,
}

impl<'a> Decision<'a> {
    /// `None` when nothing calls for any action.
    pub fn take(timeline: &'a Timeline, history: &'a History) -> Option<Self> {
        let mut grounds: Vec<_> = timeline.findings().filter(|(_, found)| counts(found)).collect();
        grounds.sort_by_key(|(place, found)| (calls_for(found.kind), *place, found.position));
        grounds.reverse();
        let (place, gravest) = *grounds.first()?;
        let (action, mark) = match calls_for(gravest.kind) {
            Action::Rollback => match history.last_mark_before(onset(place, gravest, timeline)) {
                Some(mark) => (Action::Rollback, Some(mark)),
                None => (Action::Reinject, None),
            },
            action => (action, None),
        };
        Some(Self { action, mark, grounds })
    }
}

fn counts(finding: &Finding) -> bool {
    finding.stands() && finding.alerts()
}

/// The action that a kind of finding asks for, given a checkpoint to go back to.
fn calls_for(kind: FindingKind) -> Action {
    use FindingKind::*;
    match kind {
        Thrash => Action::Restart,
        ToolShift | TopicShift | RepeatedWork | Loop | ErrorSpike | RuleBroken | SummaryFailed => {
            Action::Rollback
        }
        VocabularyShift | LanguageSwitch | FactLost | FactChanged | RationaleLost
        | HabitDropped | UserCorrected | Relearnt => Action::Reinject,
        ActionRepeated | ModelChanged | RequestLost | SummaryInvented | Stalled
        | UnobservedForgetting | DuplicateForget | UnannouncedDrop | CacheCollapse | TailGrowth
        | PinRefused | VersionRegression => Action::Investigate,
    }
}

fn is_damage(finding: &Finding) -> bool {
    counts(finding) && calls_for(finding.kind) == Action::Rollback
}

/// The position at which the damage began that `latest` is part of: the earliest boundary of an
/// unbroken run of damaged ones, or the first damage that belongs to no boundary.
fn onset(place: Place, latest: &Finding, timeline: &Timeline) -> u64 {
    let position = match place {
        Place::Session => {
            timeline.outer().iter().find(|found| is_damage(found)).map(|found| found.position)
        }
        Place::Boundary(generation) => (timeline.recent().rev())
            .skip_while(|boundary| boundary.generation > generation)
            .take_while(|boundary| boundary.findings.iter().any(is_damage))
            .last()
            .map(|boundary| boundary.position),
    };
    position.unwrap_or(latest.position)
}
