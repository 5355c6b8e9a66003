mod gaps;
mod ids;
mod receipts;

use std::ops::Range;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::FindingKind::{
    DuplicateForget, UnannouncedDrop, UnobservedForgetting,
};
use seamwatch_model::forgetting::Barrier::{Proven, Unproven};
use seamwatch_model::forgetting::Observation::{NotApplicable, Observed, Unobserved};
use seamwatch_model::forgetting::{AuditSettings, Observation};
use seamwatch_model::session::Session;
use seamwatch_model::settings::Settings;
use serde_json::{Value, json};

use crate::story::{Story, kinds};

type Events = Vec<Value>;

fn forgets(records: Range<u32>, compaction: Option<&str>) -> Events {
    let forget = |n| json!({"type": "forget", "record": format!("r{n}"), "compaction": compaction});
    records.map(forget).collect()
}

fn expiry(count: u64) -> Events {
    vec![json!({"type": "forget", "count": count})]
}

fn compaction(id: &str, before: u64, after: u64) -> Events {
    vec![json!({"type": "compaction", "id": id, "records_before": before, "records_after": after})]
}

fn uncounted(id: &str) -> Events {
    vec![json!({"type": "compaction", "id": id})]
}

fn memory(records: u64) -> Events {
    vec![json!({"type": "memory", "records": records})]
}

fn quoting(receipt: &str, records: u64) -> Events {
    vec![json!({"type": "memory", "records": records, "receipt": receipt})]
}

fn turn() -> Events {
    vec![json!({"type": "turn"})]
}

fn prompt(model: &str, tokens: u64) -> Events {
    vec![json!({"type": "turn", "model": model, "usage": {"input_tokens": tokens}})]
}

fn tell(parts: &[Events]) -> Session {
    Story::new().tell(parts.concat())
}

fn strictly(tolerance: u64, strict_barrier: bool) -> Story {
    let forgetting = AuditSettings { tolerance, strict_barrier };
    Story::with(Settings { forgetting, ..Settings::default() })
}

/// Each boundary's observation, with its traced and unexplained records.
fn audits(session: &Session) -> Vec<(Observation, u64, u64)> {
    let audit = |Boundary { audit, .. }: &Boundary| {
        (audit.observation, audit.forgetting.traced, audit.forgetting.unexplained)
    };
    session.boundaries.iter().map(audit).collect()
}

#[track_caller]
fn check(parts: &[Events], expected: &[(Observation, u64, u64)]) {
    assert_eq!(audits(&tell(parts)), expected);
}

#[test]
fn records_that_go_without_a_forget_are_unobserved() {
    let session = tell(&[forgets(0..5, None), compaction("c", 2_000, 500)]);
    assert_eq!(audits(&session), [(Unobserved, 5, 1_495)]);
    let found = &session.boundaries[0].findings[0];
    assert_eq!(found.kind, UnobservedForgetting);
    assert_eq!(found.message, "1,500 records left the store, 1,495 with no forget.");
}

#[test]
fn a_compaction_owns_the_unnamed_forgets_next_to_it() {
    let user = vec![json!({"type": "user", "text": "Carry on."})];
    let c = || compaction("c", 30, 20);
    check(&[forgets(0..4, None), user, c(), expiry(6)], &[(Observed, 10, 0)]);
    check(&[forgets(0..4, None), turn(), c(), turn(), expiry(6)], &[(Unobserved, 0, 10)]);
    check(&[forgets(0..4, None), memory(30), c(), memory(30), expiry(6)], &[(Unobserved, 0, 10)]);
    check(&[forgets(0..10, Some("other")), c()], &[(Unobserved, 0, 10)]);
}

#[test]
fn a_compaction_owns_the_forgets_that_name_it_wherever_they_are() {
    let (early, late) = (forgets(0..4, Some("c")), forgets(4..10, Some("c")));
    let parts = [early, turn(), compaction("c", 30, 20), turn(), uncounted("d"), late];
    check(&parts, &[(Observed, 10, 0), (NotApplicable, 0, 0)]);
}

#[test]
fn forgets_between_two_compactions_count_for_the_one_that_needs_them() {
    let (c, d) = (|| compaction("c", 30, 20), || compaction("d", 20, 15));
    let both = [(Observed, 10, 0), (Observed, 5, 0)];
    check(&[expiry(10), c(), expiry(5), d()], &both);
    check(&[c(), expiry(10), d(), expiry(5)], &both);
    check(&[forgets(0..10, None), c(), forgets(0..5, None), d()], &both);
    check(&[expiry(5), uncounted("c"), d()], &[(NotApplicable, 0, 0), (Observed, 5, 0)]);
    check(&[d(), uncounted("c"), expiry(5)], &[(Observed, 5, 0), (NotApplicable, 0, 0)]);
    check(&[c(), expiry(10), d()], &[(Observed, 10, 0), (Unobserved, 0, 5)]);
    check(&[uncounted("c"), expiry(5), d()], &[(NotApplicable, 0, 0), (Observed, 5, 0)]);
    check(
        &[uncounted("c"), expiry(5), uncounted("d")],
        &[(NotApplicable, 5, 0), (NotApplicable, 0, 0)],
    );
}

#[test]
fn a_record_counts_once_in_a_window() {
    let c = compaction("c", 30, 20);
    let session = tell(&[forgets(0..9, Some("c")), forgets(0..2, None), c, forgets(8..9, None)]);
    assert_eq!(audits(&session), [(Unobserved, 9, 1)]);
    let findings = &session.boundaries[0].findings;
    assert_eq!(kinds(findings), [UnobservedForgetting, DuplicateForget]);
    assert_eq!(findings[1].evidence["duplicates"], 3);

    let twice = [forgets(0..1, None), turn(), forgets(0..1, Some("never"))].concat();
    let session = tell(&[memory(100), twice.clone(), memory(98)]);
    assert_eq!(audits(&session), [(Unobserved, 1, 1)]);
    assert_eq!(kinds(&session.boundaries[0].findings), [UnobservedForgetting, DuplicateForget]);
    assert_eq!(
        kinds(&tell(&[memory(100), twice, memory(99)]).overview.findings),
        [DuplicateForget]
    );
}

#[test]
fn a_duplicate_is_reported_in_one_place() {
    let twice = [forgets(0..1, None), forgets(0..1, Some("c"))].concat();
    let session = tell(&[memory(9), twice, compaction("c", 9, 8), memory(8)]);
    assert_eq!(kinds(&session.boundaries[0].findings), [DuplicateForget]);
    assert_eq!(session.overview.findings, []);
}

#[test]
fn a_record_counts_again_in_the_next_window() {
    let round = |id| [forgets(0..10, None), compaction(id, 30, 20), turn()].concat();
    let session = tell(&[round("c"), round("d")]);
    assert_eq!(audits(&session), [(Observed, 10, 0); 2]);
    assert_eq!(session.overview.severity, None);
    check(&[memory(90), forgets(0..1, None), memory(89), forgets(0..1, None), memory(88)], &[]);
}

#[test]
fn the_tolerance_excuses_a_small_gap() {
    let events = [compaction("c", 30, 27), turn(), compaction("d", 27, 23)].concat();
    assert_eq!(audits(&strictly(3, false).tell(events)), [(Observed, 0, 3), (Unobserved, 0, 4)]);
    let events = [memory(100), memory(97), memory(93)].concat();
    assert_eq!(audits(&strictly(3, false).tell(events)), [(Unobserved, 0, 4)]);
}

#[test]
fn a_store_that_grew_has_a_negative_delta_and_earns_no_credit() {
    let session = tell(&[memory(10), compaction("c", 10, 14), memory(9)]);
    assert_eq!(audits(&session), [(Observed, 0, 0), (Unobserved, 0, 1)]);
    assert_eq!(session.boundaries[0].audit.forgetting.record_delta, Some(-4));
}

#[test]
fn one_count_alone_is_not_applicable() {
    check(&[vec![json!({"type": "compaction", "records_before": 9})]], &[(NotApplicable, 0, 0)]);
}

#[test]
fn a_fall_that_nothing_explains_is_an_inferred_boundary() {
    let grown = || vec![json!({"type": "memory", "records": 1_002, "added": 10})];
    check(&[memory(1_000), expiry(8), grown()], &[]);
    let session = tell(&[memory(1_000), expiry(5), grown()]);
    assert_eq!(audits(&session), [(Unobserved, 5, 3)]);
    assert!(!session.boundaries[0].announced);
    check(&[memory(1_000), expiry(8), memory(1_000), memory(992)], &[(Unobserved, 0, 8)]);
}

#[test]
fn a_fall_of_over_a_quarter_needs_a_compaction_whatever_the_forgets() {
    check(&[memory(100), forgets(0..25, Some("never")), memory(75)], &[]);
    check(&[memory(100), forgets(0..26, Some("never")), memory(74)], &[(Unobserved, 26, 0)]);
    check(&[memory(100), expiry(60), turn(), uncounted("c"), memory(40)], &[(NotApplicable, 0, 0)]);
}

#[test]
fn a_record_delta_is_credit_until_readings_use_it_up() {
    let announced = [memory(100), expiry(60), compaction("c", 100, 40), memory(100)].concat();
    let deleted = [announced.clone(), memory(70), memory(40)].concat();
    check(std::slice::from_ref(&deleted), &[(Observed, 60, 0)]);
    check(&[deleted, memory(39)], &[(Observed, 60, 0), (Unobserved, 0, 1)]);
    check(&[announced, expiry(5), memory(95), memory(35)], &[(Observed, 60, 0)]);
}

#[test]
fn nothing_explains_two_falls() {
    let twice = [(Observed, 10, 0), (Unobserved, 0, 10)];
    let c = || compaction("c", 100, 90);
    check(&[memory(100), expiry(10), c(), memory(80)], &twice);
    check(&[memory(100), forgets(0..10, Some("c")), memory(90), c(), memory(80)], &twice);
    check(&[expiry(10), c(), memory(90), memory(80)], &twice);
    check(&[memory(100), c(), memory(90)], &[(Unobserved, 0, 10)]);
}

#[test]
fn a_compaction_without_counts_explains_only_its_forgets() {
    let start = [memory(100), expiry(60), uncounted("c")].concat();
    check(&[start.clone(), memory(100), memory(40)], &[(NotApplicable, 60, 0)]);
    check(&[start, memory(30)], &[(NotApplicable, 60, 0), (Unobserved, 0, 10)]);
}

#[test]
fn late_forgets_repair_the_gap_that_they_explain() {
    let mut story = Story::new();
    let session = story.tell([compaction("c", 30, 20), turn(), forgets(0..9, Some("c"))].concat());
    let found = &session.boundaries[0].findings[0];
    assert_eq!((found.repaired, &found.evidence["unexplained"]), (false, &json!(1)));
    let session = story.tell(forgets(9..10, Some("c")));
    assert_eq!(audits(&session), [(Observed, 10, 0)]);
    assert!(session.boundaries[0].findings[0].repaired);
}

#[test]
fn late_forgets_explain_an_inferred_gap_only_if_no_later_fall_needs_them() {
    let gap = || [memory(100), memory(90), expiry(10)].concat();
    check(&[gap(), memory(90)], &[(Observed, 10, 0)]);
    check(&[gap(), memory(80)], &[(Unobserved, 0, 10)]);
    check(&[memory(100), memory(50), expiry(50), memory(50)], &[(Unobserved, 50, 0)]);
    let parts = [memory(100), uncounted("c"), memory(90), forgets(0..10, Some("c")), memory(85)];
    check(&parts, &[(NotApplicable, 10, 0), (Observed, 10, 0), (Unobserved, 0, 5)]);
}

#[test]
fn the_barrier_is_proven_by_the_receipt_once_every_forget_came_first() {
    let barrier = |requests: &[Events]| {
        let mut story = Story::new();
        let sessions: Vec<_> = requests.iter().map(|events| story.tell(events.clone())).collect();
        sessions.last().unwrap().boundaries[0].audit.barrier
    };
    let (traces, c) = (|| forgets(0..10, Some("c")), || compaction("c", 30, 20));
    let receipt = || quoting("receipt-c", 20);
    assert_eq!(barrier(&[traces(), c(), receipt()]), Proven);
    assert_eq!(barrier(&[[c(), traces()].concat(), receipt()]), Proven);
    assert_eq!(barrier(&[traces(), c(), traces(), receipt()]), Proven);
    assert_eq!(barrier(&[traces(), c(), memory(20)]), Unproven);
    assert_eq!(barrier(&[traces(), c(), quoting("receipt-d", 20)]), Unproven);
    assert_eq!(barrier(&[c(), traces(), receipt()]), Unproven);
    assert_eq!(barrier(&[c(), receipt()]), Unproven);
    assert_eq!(barrier(&[traces(), c(), receipt(), forgets(10..11, Some("c"))]), Unproven);
}

#[test]
fn a_strict_barrier_is_judged_at_the_next_turn_or_reading() {
    for next in [turn(), memory(20)] {
        let mut story = strictly(0, true);
        let session = story.tell([expiry(10), compaction("c", 30, 20)].concat());
        assert_eq!(audits(&session), [(Observed, 10, 0)]);
        let session = story.tell(next);
        assert_eq!(audits(&session), [(Unobserved, 10, 0)]);
        assert_eq!(session.boundaries[0].findings[0].evidence["cause"], "unproven");
        assert!(story.tell(quoting("receipt-c", 20)).boundaries[0].findings[0].repaired);
    }
    let events = [expiry(10), compaction("c", 30, 20), quoting("receipt-c", 20), uncounted("d")];
    assert_eq!(strictly(0, true).tell([events.concat(), turn()].concat()).overview.severity, None);
}

#[test]
fn a_prompt_must_shrink_by_over_a_quarter_and_over_ten_thousand_tokens() {
    for (before, after, drops) in
        [(80_000, 60_000, 0), (80_000, 59_999, 1), (20_000, 10_000, 0), (20_000, 9_999, 1)]
    {
        assert_eq!(tell(&[prompt("m", before), prompt("m", after)]).boundaries.len(), drops);
    }
    let session = tell(&[prompt("m", 80_000), turn(), prompt("m", 0), prompt("m", 30_000)]);
    assert_eq!(audits(&session), [(NotApplicable, 0, 0)]);
    assert_eq!(kinds(&session.boundaries[0].findings), [UnannouncedDrop]);
}

#[test]
fn a_shrinking_prompt_is_no_surprise_after_a_compaction_a_restore_or_a_change_of_model() {
    let restore = vec![json!({"type": "checkpoint", "ref": "a", "restored": true})];
    let (large, small) = (|| prompt("m", 80_000), || prompt("m", 30_000));
    check(&[large(), uncounted("c"), turn(), small()], &[(NotApplicable, 0, 0)]);
    check(&[large(), restore, small()], &[]);
    check(&[large(), prompt("other", 30_000)], &[]);
}

#[test]
fn huge_counts_saturate() {
    let most = u64::MAX;
    let emptied = vec![json!({"type": "memory", "records": 0, "added": most})];
    let session =
        tell(&[memory(most), expiry(most), expiry(most), compaction("c", most, 0), emptied]);
    assert_eq!(audits(&session), [(Observed, most, 0)]);
    assert_eq!(session.boundaries[0].audit.forgetting.record_delta, Some(i64::MAX));
}

#[test]
fn the_ids_of_settled_windows_are_let_go() {
    let mut story = Story::new();
    story.tell([forgets(0..12_000, None), compaction("c", 12_000, 0), turn()].concat());
    let holding = story.analyzer.save().unwrap().len();
    story.tell(uncounted("d"));
    assert!(story.analyzer.save().unwrap().len() < holding / 10);
}
