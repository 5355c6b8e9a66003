//! Readings that say which records a store holds or has lost.

use seamwatch_model::finding::FindingKind::{FactLost, RecordsStayed};
use seamwatch_model::survival::PinStatus::{Kept, Lost};

use super::*;
use crate::audit::sketch::digest_of;
use crate::story::{found, summary};

/// A reading of a store that held `r0` and on, and has lost some of them since the last.
type Reading = fn(u32, &[u32]) -> Value;

const WAYS: [Reading; 3] = [listing, digesting, losing];

fn held(size: u32, lost: &[u32]) -> Vec<String> {
    (0..size).filter(|n| !lost.contains(n)).map(|n| format!("r{n}")).collect()
}

fn listing(size: u32, lost: &[u32]) -> Value {
    let ids = held(size, lost);
    json!({"type": "memory", "records": ids.len(), "ids": ids})
}

fn digesting(size: u32, lost: &[u32]) -> Value {
    let ids = held(size, lost);
    let digest = digest_of(ids.iter().map(String::as_str), 128);
    json!({"type": "memory", "records": ids.len(), "digest": digest})
}

fn losing(size: u32, lost: &[u32]) -> Value {
    let ids: Vec<_> = lost.iter().map(|n| format!("r{n}")).collect();
    json!({"type": "memory", "records": size as usize - lost.len(), "lost_ids": ids})
}

fn with(mut event: Value, field: &str, value: Value) -> Events {
    event[field] = value;
    vec![event]
}

/// A store of ten announces `r6`, and deletes `lost`.
fn barrier(before: Reading, after: Reading, lost: &[u32]) -> Events {
    let receipt = with(after(10, lost), "receipt", json!("receipt-c"));
    [vec![before(10, &[])], forgets(6..7, Some("c")), compaction("c", 10, 9), receipt].concat()
}

fn messages(session: &Session) -> Vec<&str> {
    let findings = session.boundaries.iter().flat_map(|boundary| &boundary.findings);
    findings.filter(|found| found.stands()).map(|found| found.message.as_str()).collect()
}

#[test]
fn the_digest_is_as_the_manual_specifies() {
    // Worked out with Python's hashlib.
    let cells = [
        "00000001e341fcc488934e256d36",
        "0000000266d2fcaa588bd250035874652d37",
        "00000001675edad72a7dea4a6e6f74652d37",
        "00000002e2cddab9fa65763f0001",
        "00000001e341fcc488934e256d36",
        "0000000266d2fcaa588bd250035874652d37",
        "00000002e2cddab9fa65763f0001",
        "00000001675edad72a7dea4a6e6f74652d37",
    ];
    assert_eq!(digest_of(["m6", "m7", "note-7"], 8), cells);
}

#[test]
fn a_deletion_of_the_wrong_record_names_both() {
    let mixed: [(Reading, Reading); 2] = [(listing, digesting), (digesting, listing)];
    for (before, after) in WAYS.map(|way| (way, way)).into_iter().chain(mixed) {
        let session = tell(&[barrier(before, after, &[7])]);
        assert_eq!(audits(&session), [(Unobserved, 1, 1)]);
        assert_eq!(session.boundaries[0].audit.barrier, Unproven);
        let expected = [
            "1 record left the store with no forget: `r7`.",
            "1 record announced as forgotten did not leave the store: `r6`.",
        ];
        assert_eq!(messages(&session), expected);

        let session = tell(&[barrier(before, after, &[6])]);
        let audit = &session.boundaries[0].audit;
        assert_eq!((audit.observation, audit.barrier, audit.is_by_id()), (Observed, Proven, true));
    }
}

#[test]
fn ids_that_disagree_with_no_compaction_are_an_inferred_boundary() {
    for way in WAYS {
        let expired = |lost| [vec![way(10, &[])], forgets(6..7, None), vec![way(10, lost)]];
        check(&expired(&[6]), &[]);
        check(&expired(&[6, 7]), &[(Unobserved, 1, 1)]);
        let session = tell(&expired(&[]));
        assert_eq!(found(&session, RecordsStayed), [(1, true)]);
    }
}

#[test]
fn a_late_forget_or_a_late_deletion_repairs_its_finding() {
    for way in [listing, digesting] {
        let mut story = Story::new();
        story.tell(barrier(way, way, &[7]));
        assert_eq!(messages(&story.tell(forgets(7..8, None))).len(), 1);
        assert_eq!(messages(&story.tell([way(10, &[7])])).len(), 1);
        let session = story.tell([way(10, &[6, 7])]);
        assert_eq!(audits(&session), [(Observed, 2, 0)]);
        assert_eq!(
            (session.overview.severity, session.boundaries[0].audit.barrier),
            (None, Unproven)
        );
    }
}

#[test]
fn a_receipt_does_not_erase_what_an_earlier_reading_showed() {
    let mut events = barrier(listing, listing, &[]);
    events.insert(3, listing(10, &[]));
    assert_eq!(found(&tell(&[events]), RecordsStayed), [(1, true)]);
}

#[test]
fn ids_vouch_for_no_compaction_before_the_first_of_them() {
    let readings = vec![listing(9, &[]), listing(9, &[])];
    let session = tell(&[forgets(9..10, None), compaction("c", 10, 9), readings]);
    assert!(!session.boundaries[0].audit.is_by_id());
}

#[test]
fn a_record_that_came_and_went_or_went_and_came_back_has_not_stayed() {
    for way in [listing, digesting] {
        for record in [3..4, 50..51] {
            let after = with(way(10, &[]), "added", json!(1));
            check(&[vec![way(10, &[])], forgets(record, None), after], &[]);
        }
    }
}

#[test]
fn growth_hides_no_loss() {
    for way in [listing, digesting] {
        let session = tell(&[vec![way(10, &[]), way(30, &[7])]]);
        assert_eq!(messages(&session), ["1 record left the store with no forget: `r7`."]);
    }
}

#[test]
fn a_digest_takes_any_number_of_forgets_and_still_notices_what_it_cannot_name() {
    let start = [vec![digesting(2_000, &[])], forgets(0..500, None), compaction("c", 2_000, 1_500)];
    let ending =
        |lost: Range<u32>| tell(&[start.concat(), vec![digesting(2_000, &Vec::from_iter(lost))]]);
    let session = ending(1..501);
    assert!(messages(&session)[0].ends_with("`r500`."), "{session:?}");
    assert!(messages(&ending(500..1_000))[0].starts_with("At least "));
    check(&[vec![digesting(10, &[]), digesting(2_000, &[])]], &[]);
}

#[test]
fn a_malformed_digest_is_read_to_an_end() {
    let mut reading = digesting(0, &[]);
    reading["digest"][0] = json!(digest_of(["r1"], 4)[0]);
    reading["digest"][1] = json!("f".repeat(40));
    let session = tell(&[vec![digesting(0, &[]), reading]]);
    assert!(session.boundaries.iter().all(|boundary| !boundary.audit.is_by_id()));
}

const FACT: &str = "The customer is allergic to penicillin.";

fn pin(record: &str) -> Events {
    vec![json!({"type": "pin", "key": "allergy", "text": FACT, "record": record})]
}

#[test]
fn a_pin_lasts_as_long_as_its_record() {
    for way in WAYS {
        for (record, deleted, status) in
            [("r6", 6, Lost), ("r7", 7, Lost), ("r6", 7, Kept), ("r1", 6, Kept)]
        {
            let session = tell(&[pin(record), barrier(way, way, &[deleted])]);
            assert_eq!(session.boundaries[0].survival.pins[0].status, status);
            assert_eq!(found(&session, FactLost).contains(&(1, true)), status == Lost);
        }
    }
    let session = tell(&[pin("r6"), forgets(6..7, None)]);
    let message = format!("“{FACT}” went with its record, `r6`.");
    assert_eq!(session.overview.findings[0].message, message);
}

#[test]
fn a_summary_can_take_the_place_of_a_pins_record() {
    let merged = with(summary(FACT), "id", json!("c"));
    let session = tell(&[pin("r6"), forgets(6..7, Some("c")), merged]);
    assert_eq!(session.boundaries[0].survival.pins[0].status, Kept);
    assert_eq!(found(&session, FactLost), []);
}

#[test]
fn a_pin_that_is_put_back_no_longer_needs_its_record() {
    let rest = vec![json!({"type": "context", "text": FACT}), listing(10, &[6])];
    let session = tell(&[pin("r6"), barrier(listing, listing, &[6]), rest]);
    assert_eq!(found(&session, FactLost), [(1, false)]);
}
