//! Which findings share an alert.

use std::collections::BTreeMap;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::concern::{Concern, Concerns, Subject};
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::finding::Finding;

use super::timeline::{Place, Timeline};

/// One concern for each boundary with findings that alert, and one for each such kind outside a
/// boundary. Drift seen from boundaries whose windows overlap goes to the first of them.
pub fn concerns(timeline: &Timeline, version: Option<&str>) -> Concerns {
    let reach = timeline.reach();
    let mut grouped = BTreeMap::new();
    let mut add = |order, subject, version: Option<&str>, place, finding: &Finding| {
        let concern = grouped.entry(order).or_insert_with(|| Concern {
            subject,
            findings: Vec::new(),
            version: version.map(str::to_owned),
            notify: false,
        });
        concern.notify |= timeline.is_live(place, finding.kind);
        concern.findings.push(finding.clone());
    };

    for finding in timeline.outer().iter().filter(|finding| finding.alerts()) {
        let order = (Place::Session, Some(finding.kind));
        add(order, Subject::Session(finding.kind), version, Place::Session, finding);
    }

    let mut episode =
        timeline.last_final_drift().map(|last_turn| Episode { first: None, last_turn });
    for boundary in timeline.held() {
        let is_recent = boundary.generation >= reach.first_recent;
        let counts = |finding: &&Finding| finding.alerts() && (is_recent || finding.pin.is_some());
        for finding in boundary.findings.iter().filter(counts) {
            let owner = if finding.kind.is_drift() {
                let joined = Episode::joined(episode, boundary);
                episode.insert(joined).first
            } else {
                Some(boundary)
            };
            let Some(owner) = owner else { continue };
            let subject = Subject::Boundary { id: owner.id.clone(), generation: owner.generation };
            let order = (Place::Boundary(owner.generation), None);
            let place = Place::Boundary(boundary.generation);
            add(order, subject, owner.version.as_deref(), place, finding);
        }
    }
    Concerns { list: grouped.into_values().collect(), reach }
}

/// Drifted boundaries, each of whose windows overlaps the one before.
#[derive(Clone, Copy)]
struct Episode<'a> {
    /// `None` once that boundary is final. Its alert then stays as it is.
    first: Option<&'a Boundary>,
    last_turn: u64,
}

impl<'a> Episode<'a> {
    fn joined(earlier: Option<Self>, boundary: &'a Boundary) -> Self {
        let overlapping = earlier.filter(|run| boundary.turn - run.last_turn < WINDOW_TURNS);
        Self {
            first: overlapping.map_or(Some(boundary), |run| run.first),
            last_turn: boundary.turn,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::story::Story;

    #[test]
    fn overlapping_drift_is_one_concern_even_as_its_boundaries_age_out() {
        let window = |tool: &str| json!({"type": "fingerprint", "tools": {tool: 20}, "vocabulary": {tool: 30}});
        let compaction = || json!({"type": "compaction", "trigger": "eviction"});
        let mut story = Story::new();
        story.tell(vec![window("search"); 4]);
        let session = story.tell([compaction(), compaction(), compaction(), window("purge")]);
        assert!(session.boundaries.iter().all(|boundary| !boundary.findings.is_empty()));
        let subjects = |story: &mut Story| -> Vec<_> {
            let update = story.analyzer.take_changes_from(None, Vec::new(), &story.settings);
            update.concerns.unwrap().list.into_iter().map(|concern| concern.subject).collect()
        };
        let first = Subject::Boundary { id: session.boundaries[0].id.clone(), generation: 1 };
        assert_eq!(subjects(&mut story), std::slice::from_ref(&first));

        story.observe(vec![compaction(); 98]);
        assert_eq!(subjects(&mut story), [first]);
        assert_eq!(subjects(&mut story), []);
    }
}
