use std::collections::BTreeMap;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::recommendation::Action;
use serde_json::{Value, json};

use super::{Change, Update};
use crate::story::Story;

fn turn() -> Value {
    json!({"type": "turn", "text": "Packing the order.", "tools": [{"name": "look_up"}]})
}

fn pin() -> Value {
    json!({"type": "pin", "key": "limit", "text": "Refunds stop at 40 euros."})
}

fn blank_summary() -> Value {
    json!({"type": "compaction", "summary_text": ""})
}

fn eviction() -> Value {
    json!({"type": "compaction", "trigger": "eviction"})
}

fn update(story: &mut Story, events: impl IntoIterator<Item = Value>) -> Update {
    story.observe(events);
    story.analyzer.take_changes(&story.settings)
}

fn findings(update: &Update) -> Vec<(&'static str, FindingKind)> {
    let named = update.changes.iter().filter_map(|change| match change {
        Change::FindingRaised(finding) => Some(("raised", finding.kind)),
        Change::FindingRestated(finding) => Some(("restated", finding.kind)),
        Change::FindingEnded(finding) => Some(("ended", finding.kind)),
        _ => None,
    });
    named.collect()
}

#[test]
fn a_turn_that_is_only_counted_changes_no_boundary_and_no_alert() {
    let mut story = Story::new();
    update(&mut story, vec![turn(); 30].into_iter().chain([eviction()]));

    let update = update(&mut story, [turn()]);
    assert!(update.changes.iter().all(|change| matches!(change, Change::RentPaid { .. })));
    assert_eq!(update.concerns, None);
}

#[test]
fn a_finding_is_raised_once_and_ended_once() {
    let mut story = Story::new();
    let damage = update(&mut story, [pin(), blank_summary()]);
    assert!(findings(&damage).contains(&("raised", FindingKind::FactLost)));
    assert_eq!(damage.concerns.unwrap().list.len(), 1);

    assert_eq!(findings(&update(&mut story, [pin()])), [("ended", FindingKind::FactLost)]);
    assert_eq!(findings(&update(&mut story, [pin()])), []);
}

#[test]
fn a_lost_pin_counts_and_can_be_repaired_however_many_boundaries_follow() {
    let mut story = Story::new();
    update(&mut story, [pin(), blank_summary()]);
    let later = update(&mut story, vec![eviction(); 150]);
    assert_eq!(later.overview.recommendation.action, Action::Reinject);

    let repair = update(&mut story, [pin()]);
    assert_eq!(repair.overview.recommendation.action, Action::None);
    let concerns = repair.concerns.unwrap();
    assert!(concerns.reach.includes(1) && !concerns.reach.includes(2));
    assert!(concerns.list[0].findings.iter().all(|finding| finding.repaired));
}

#[test]
fn the_changes_add_up_to_the_results_of_one_pass() {
    let stretch = [vec![turn(); 7], vec![blank_summary(), turn(), pin(), eviction()]].concat();
    let events: Vec<_> = stretch.into_iter().cycle().take(700).collect();
    let mut whole = Story::new();
    whole.observe(events.clone());

    for size in [1, 9, 650] {
        let mut story = Story::new();
        let mut stored: BTreeMap<u64, Boundary> = BTreeMap::new();
        for request in events.chunks(size) {
            let update = update(&mut story, request.to_vec());
            for change in update.changes {
                match change {
                    Change::BoundaryOpened { boundary, .. } => {
                        assert!(stored.insert(boundary.generation, *boundary).is_none());
                    }
                    Change::BoundaryAmended { mut after, .. } => {
                        after.survival.pins = stored[&after.generation].survival.pins.clone();
                        stored.insert(after.generation, *after);
                    }
                    _ => {}
                }
            }
            stored.values_mut().for_each(|it| it.count_turns_after(update.overview.turns));
        }
        assert!(stored.values().eq(whole.analyzer.boundaries()), "in requests of {size}");
    }
}
