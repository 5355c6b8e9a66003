//! What counts show of a deletion, once its receipt is quoted.

use seamwatch_model::finding::FindingKind::RecordsStayed;
use seamwatch_model::finding::Severity;
use seamwatch_model::forgetting::Fate;

use super::*;

fn announced() -> Events {
    [memory(100), forgets(0..10, Some("c")), compaction("c", 100, 90)].concat()
}

fn fate(session: &Session) -> Option<Fate> {
    session.boundaries[0].audit.deletion.as_ref().unwrap().fate_of(Some("r0"))
}

#[test]
fn a_receipt_with_no_fall_is_a_warning_and_leaves_no_credit() {
    let session = tell(&[announced(), quoting("receipt-c", 100), memory(90)]);
    assert_eq!(audits(&session), [(Unobserved, 10, 0), (Unobserved, 0, 10)]);
    assert_eq!((session.boundaries[0].audit.barrier, fate(&session)), (Unproven, None));
    let [found] = &session.boundaries[0].findings[..] else { panic!("{session:?}") };
    assert_eq!((found.kind, found.severity), (RecordsStayed, Severity::Warning));
    assert_eq!(
        found.message,
        "The deletion of 10 records was announced, and the store did not shrink."
    );
}

#[test]
fn a_fall_that_is_short_leaves_every_forget_in_doubt() {
    let session = tell(&[announced(), quoting("receipt-c", 96)]);
    assert_eq!(session.boundaries[0].findings[0].evidence["stayed"], 6);
    assert_eq!(fate(&session), Some(Fate::Doubtful));
    assert_eq!(fate(&tell(&[announced(), quoting("receipt-c", 90)])), Some(Fate::Announced));
}

#[test]
fn neither_growth_nor_a_reading_on_the_way_makes_a_fall_short() {
    let grown = vec![json!({"type": "memory", "records": 99, "added": 5})];
    check(&[announced(), grown, quoting("receipt-c", 95)], &[(Observed, 10, 0)]);
    let outdated = [memory(40), expiry(10), compaction("c", 100, 90), quoting("receipt-c", 90)];
    check(&outdated, &[(Observed, 10, 0)]);
}

#[test]
fn a_loss_before_the_compaction_does_not_pass_for_its_deletion() {
    let parts = [memory(100), expiry(10), compaction("c", 90, 80), quoting("receipt-c", 90)];
    check(&parts, &[(Unobserved, 10, 0), (Unobserved, 0, 10)]);
}

#[test]
fn a_compaction_without_counts_is_held_to_its_forgets() {
    let start = [memory(100), expiry(10), uncounted("c")].concat();
    check(&[start.clone(), quoting("receipt-c", 100)], &[(Unobserved, 10, 0)]);
    check(&[start, quoting("receipt-c", 90)], &[(NotApplicable, 10, 0)]);
}

#[test]
fn with_no_count_from_before_it_no_record_is_said_to_have_gone() {
    let session = tell(&[expiry(10), uncounted("c"), quoting("receipt-c", 100)]);
    assert_eq!(session.boundaries[0].audit.deletion, None);
}

#[test]
fn deletions_may_end_in_another_order_than_they_began() {
    let second = [forgets(10..15, Some("d")), compaction("d", 100, 95)].concat();
    let parts = [announced(), second, quoting("receipt-d", 95), quoting("receipt-c", 85)];
    check(&parts, &[(Observed, 10, 0), (Observed, 5, 0)]);
}
