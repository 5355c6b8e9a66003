use seamwatch_model::drift::Verdict::InsufficientData;
use seamwatch_model::finding::FindingKind::EventsDropped;
use seamwatch_model::recommendation::Action;

use super::*;

fn gap(events: u64) -> Events {
    vec![json!({"type": "gap", "events": events})]
}

fn window() -> Events {
    vec![json!({"type": "fingerprint", "tools": {"search": 20}, "vocabulary": {"order": 30}})]
}

#[test]
fn gaps_in_a_row_are_one_unobserved_window() {
    let session = tell(&[prompt("m", 80_000), gap(40), prompt("m", 9_000), gap(2), turn(), gap(1)]);
    assert_eq!(audits(&session), [(Unobserved, 0, 0)]);
    let findings = &session.boundaries[0].findings;
    assert_eq!(kinds(findings), [EventsDropped]);
    assert_eq!(findings[0].evidence["events"], 43);
    assert_eq!(session.overview.recommendation.action, Action::Investigate);
}

#[test]
fn no_window_with_a_gap_in_it_is_stable() {
    let before = [window(), window(), window(), window(), uncounted("c")].concat();
    let verdicts = |parts: &[Events]| -> Vec<_> {
        tell(parts).boundaries.iter().map(|boundary| boundary.behaviour.verdict).collect()
    };
    assert_ne!(verdicts(&[before.clone(), window()]), [InsufficientData]);
    assert_eq!(verdicts(&[before, gap(5), window()]), [InsufficientData; 2]);
}
