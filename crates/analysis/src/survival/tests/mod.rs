use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use seamwatch_model::event::Pin;
use seamwatch_model::finding::FindingKind::*;
use seamwatch_model::finding::Severity;
use seamwatch_model::session::Session;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::survival::PinStatus::{self, Changed, Kept, Lost, Unknown};
use serde_json::{Value, json};

use crate::ledger::rules_in;
use crate::story::{Story, call, found, kinds, opaque, say, summary, user};

const FACT: &str = "Badges expire after 9 days.";
const WITH_REASON: &str = "Badges expire after 9 days, since each extension costs 40 euros.";
const OTHER: &str = "The export page is finished.";

fn pin() -> Value {
    json!({"type": "pin", "key": "badge", "text": FACT, "rationale": "Each extension costs 40 euros."})
}

fn checkpoint(restored: bool) -> Value {
    json!({"type": "checkpoint", "ref": "a", "restored": restored})
}

fn statuses(session: &Session) -> Vec<PinStatus> {
    session.boundaries.iter().map(|boundary| boundary.survival.pins[0].status).collect()
}

mod added;
mod judged;
mod limits;
mod pinned;
mod unpinned;

/// Pieces that reach the readers of numbers, dates, names, tables and negations.
fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &str = "never¦not¦without¦before¦from¦to¦or¦is¦was¦because¦a¦half¦one¦hundred¦per¦of\
        ¦March¦15th¦3pm¦1,5¦0¦99999999999999999999999¦1.2.3¦10-20¦25:61¦1h30m¦days¦$¦%¦°¦十¦年¦不¦の¦٣¦İ¦ß\
        ¦user said¦\"¦'¦n't¦`¦```¦|¦- ¦# ¦\n¦\r\n¦.¦,¦:¦/¦-¦_¦@¦->¦<a-b>¦</a-b>¦ ¦ ¦ ¦ ¦ ¦ ¦ ¦ ¦a_b.rs¦TTL";
    let piece = prop_oneof![
        9 => prop::sample::select(PIECES.split('¦').collect::<Vec<_>>()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    (prop::collection::vec(piece, 0..30), prop::sample::select(vec!["", " "]))
        .prop_map(|(pieces, gap)| pieces.join(gap))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_judged_and_quoted_faithfully(pinned in awkward_text(), said in awkward_text()) {
        prop_assert!(rules_in(&said).iter().all(|rule| rule.suggested));
        let session = Story::new().tell([
            json!({"type": "pin", "key": "k", "text": pinned, "rationale": said}),
            user(&said),
            say(&pinned),
            call(&said),
            summary(&said),
            say(&said),
        ]);
        for report in session.boundaries[0].survival.pins.iter() {
            prop_assert_eq!(report.sentence.is_some(), matches!(report.status, Kept | Changed));
            let sentence = report.sentence.as_deref().unwrap_or("").trim_end_matches('…');
            prop_assert!(said.contains(sentence));
        }
    }
}
