//! What a person's word that an alert was a false alarm does to the results.

use seamwatch_model::concern::Subject;
use seamwatch_model::drift::Verdict;
use seamwatch_model::event::FalseAlarm;
use seamwatch_model::finding::Finding;

use super::concerns::concerns;
use super::timeline::{Place, Timeline};

/// Marks the findings of one alert, or takes the mark off. Gives those that changed, as they now are.
pub fn mark(mark: &FalseAlarm, timeline: &mut Timeline) -> Vec<Finding> {
    let is_meant = |subject: &Subject| match subject {
        Subject::Boundary { id, .. } => mark.boundary.as_ref() == Some(id),
        Subject::Session(_) => mark.boundary.is_none(),
    };
    let of_alert = concerns(timeline, None).list.into_iter().filter(|it| is_meant(&it.subject));
    let mut seen: Vec<_> = of_alert.flat_map(|concern| concern.findings).collect();
    seen.retain(|found| found.timestamp <= mark.until && mark.findings.contains(&found.damage()));

    let mut changed = Vec::new();
    let mut places = Vec::new();
    timeline.revise(
        |_, found| found.false_alarm == mark.withdrawn && seen.contains(found),
        |place, found| {
            found.false_alarm = !mark.withdrawn;
            changed.push(found.clone());
            places.push(place);
        },
    );
    for place in places {
        if let Place::Boundary(generation) = place {
            settle_verdict(generation, timeline);
        }
    }
    changed
}

/// A boundary has drifted as long as some finding of drift there is no false alarm.
pub fn settle_verdict(generation: u64, timeline: &mut Timeline) {
    let Some(boundary) = timeline.amend(generation) else { return };
    if matches!(boundary.behaviour.verdict, Verdict::Drifted | Verdict::FalseAlarm) {
        let drift = || boundary.findings.iter().filter(|found| found.kind.is_drift());
        let is_false = drift().any(|found| found.false_alarm)
            && drift().all(|found| found.false_alarm || !found.alerts());
        boundary.behaviour.verdict = if is_false { Verdict::FalseAlarm } else { Verdict::Drifted };
    }
}

#[cfg(test)]
mod tests {
    use seamwatch_model::finding::FindingKind;
    use seamwatch_model::recommendation::Action;
    use seamwatch_model::session::Session;
    use serde_json::{Value, json};

    use super::*;
    use crate::story::{Story, call, found, opaque, summary};

    fn false_alarm(session: &Session, withdrawn: bool) -> Value {
        let boundary = &session.boundaries[0];
        let findings: Vec<_> = boundary.findings.iter().map(Finding::damage).collect();
        json!({
            "type": "false_alarm", "boundary": boundary.id, "findings": findings,
            "until": session.overview.last_event_at, "withdrawn": withdrawn,
        })
    }

    fn verdicts(session: &Session) -> Vec<Verdict> {
        session.boundaries.iter().map(|boundary| boundary.behaviour.verdict).collect()
    }

    fn window(tool: &str) -> Value {
        json!({"type": "fingerprint", "tools": {tool: 20}, "vocabulary": {tool: 30}})
    }

    #[test]
    fn drift_that_is_a_false_alarm_leaves_no_advice_until_that_is_withdrawn() {
        let mut story = Story::new();
        story.tell(vec![window("search"); 4]);
        let checkpoint = json!({"type": "checkpoint", "ref": "3f2a"});
        let drifted = story.tell([checkpoint, opaque(), opaque(), window("purge")]);
        assert_eq!(drifted.overview.recommendation.action, Action::Rollback);

        let cleared = story.tell([false_alarm(&drifted, false)]);
        assert_eq!(verdicts(&cleared), [Verdict::FalseAlarm; 2]);
        assert_eq!(cleared.overview.recommendation.action, Action::None);
        assert_eq!(cleared.overview.severity, None);

        let restored = story.tell([false_alarm(&drifted, true)]);
        assert_eq!(restored.boundaries, drifted.boundaries);
        assert_eq!(restored.overview.recommendation, drifted.overview.recommendation);
    }

    #[test]
    fn drift_that_is_a_false_alarm_is_not_carried_to_the_next_boundary() {
        let mut story = Story::new();
        story.tell(vec![window("search"); 4]);
        let drifted = story.tell([opaque(), window("purge")]);
        story.tell([false_alarm(&drifted, false)]);
        story.tell(vec![window("purge"); 6]);
        let session = story.tell([opaque(), window("purge")]);
        assert_eq!(verdicts(&session), [Verdict::FalseAlarm, Verdict::Stable]);
    }

    #[test]
    fn a_pin_that_was_not_lost_after_all_leaves_the_briefing_and_can_be_lost_later() {
        let mut story = Story::new();
        let pin = json!({"type": "pin", "key": "ttl", "text": "Invite links expire after 7 days."});
        let forgetful = || summary("The invoice export is written and its tests pass.");
        let is_briefed =
            |story: &Story| story.analyzer.briefing(&story.settings).text.contains("Invite links");
        let lost = story.tell([pin, forgetful()]);
        for withdrawn in [false, true, false] {
            story.tell([false_alarm(&lost, withdrawn)]);
            assert_eq!(is_briefed(&story), withdrawn);
        }
        assert_eq!(
            found(&story.tell([forgetful()]), FindingKind::FactLost),
            [(1, false), (2, true)]
        );
    }

    #[test]
    fn a_finding_that_the_person_had_not_seen_stands() {
        let mut story = Story::new();
        let rule = |key: &str| json!({"type": "pin", "key": key, "forbid": key});
        let seen = story.tell([rule("force"), rule("drop"), opaque(), call("push --force")]);
        let session = story.tell([call("drop table"), false_alarm(&seen, false)]);
        assert_eq!(found(&session, FindingKind::RuleBroken), [(1, false), (1, true)]);
    }
}
