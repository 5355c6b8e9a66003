//! The forgetting audit, with its lists and digests of ids.

use seamwatch_model::forgetting::DIGEST_PARTS;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::analysis::{analyse, line, valid_events};
use crate::{Mutator, fuzz};

/// As a sender makes it. A cell is a count, a check and the ids.
fn digest(ids: &[String], width: usize) -> Vec<Vec<u8>> {
    let mut cells = vec![vec![0; 24]; width * DIGEST_PARTS];
    for id in ids {
        let hash: [u8; 32] = Sha256::digest(id).into();
        for (part, slot) in hash[8..].as_chunks::<4>().0.iter().take(DIGEST_PARTS).enumerate() {
            let cell = &mut cells[part * width + u32::from_be_bytes(*slot) as usize % width];
            cell[3] += 1;
            let entered = hash[..8].iter().chain(id.as_bytes());
            cell[4..].iter_mut().zip(entered).for_each(|(own, other)| *own ^= other);
        }
    }
    cells
}

fn reading(mutator: &mut Mutator, ids: &[String]) -> Value {
    let mut reading = json!({"type": "memory", "records": ids.len(), "added": mutator.below(2)});
    let width = if mutator.one_in(8) { 1 + mutator.below(4) } else { 4 };
    let mut cells = digest(ids, width);
    let at = mutator.below(cells.len());
    match mutator.below(8) {
        0 => cells[at] = mutator.bytes(&cells[at]),
        1 => cells[at][..4]
            .copy_from_slice(&mutator.pick(&[i32::MIN, -1, 1, i32::MAX]).to_be_bytes()),
        2 => cells = mutator.shuffled(&cells),
        _ => {}
    }
    match mutator.below(6) {
        0 => reading["ids"] = json!(ids),
        1 => reading["lost_ids"] = json!([id(mutator)]),
        _ => reading["digest"] = cells.iter().map(hex::encode).collect(),
    }
    reading
}

fn id(mutator: &mut Mutator) -> String {
    format!("é{}", mutator.below(24))
}

/// A store whose records come and go, announced or not.
fn store(mutator: &mut Mutator) -> Vec<u8> {
    let mut ids = Vec::from_iter((0..16).map(|number| format!("é{number}")));
    let mut lines = String::new();
    for _ in 0..8 + mutator.below(16) {
        let record = id(mutator);
        if !mutator.one_in(3) {
            ids.retain(|id| *id != record);
            ids.extend(mutator.one_in(3).then(|| record.clone()));
        }
        let event = match mutator.below(12) {
            0..4 => json!({"type": "forget", "record": record}),
            4 => json!({"type": "forget", "count": mutator.below(4)}),
            5 => json!({"type": "compaction", "records_before": 16, "records_after": ids.len()}),
            6 => json!({"type": "pin", "key": "k", "text": "Keep 7.", "record": record}),
            7 => mutator
                .pick(&[json!({"type": "gap", "events": 2}), json!({"type": "turn"})])
                .clone(),
            _ => reading(mutator, &ids),
        };
        lines += &line(if mutator.one_in(10) { mutator.json(&event) } else { event });
    }
    lines.into()
}

#[test]
fn fuzz_any_readings_of_a_store_are_audited() {
    fuzz(150, store, |lines| _ = analyse(valid_events(lines)));
}

#[test]
fn an_undamaged_digest_is_one_that_the_audit_can_read() {
    let ids = ["kept", "vanished"].map(str::to_owned);
    let readings = [&ids[..], &ids[..1]].map(|ids| {
        let digest = Value::from_iter(digest(ids, 4).iter().map(hex::encode));
        line(json!({"type": "memory", "records": ids.len(), "digest": digest}))
    });
    let (analyzer, settings) = analyse(valid_events(readings.concat().as_bytes()));
    assert!(json!(analyzer.session(&settings)).to_string().contains("vanished"));
}
