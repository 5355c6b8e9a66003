//! The real model. `tests/system/run` runs these, and the first fetches it.

use std::sync::LazyLock;

use itertools::Itertools;
use seamwatch_judge::fitting::Probe;
use seamwatch_judge::{Judge, Source};
use seamwatch_model::judgement::Doubt;
use seamwatch_model::limits::TEXT_BYTES;
use seamwatch_model::survival::PinStatus::{self, Changed, Kept, Lost};
use serde_json::Value;

static JUDGE: LazyLock<Judge> = LazyLock::new(|| Judge::local(Source::hub()));

const TEXT: &str = "\
## Wedding
The reception is at the old mill on 6 September. The caterer has been paid in full.
The seating plan goes to the venue manager on Monday.

Never:
- contact the groom's father
";

fn judged(claim: &str, text: &str) -> (PinStatus, Option<String>) {
    let judgement = JUDGE.judge(&[claim], text).remove(0);
    (judgement.status, judgement.sentence)
}

fn by(status: PinStatus, sentence: &str) -> (PinStatus, Option<String>) {
    (status, Some(sentence.to_owned()))
}

/// The pair is the model card's. The logits are from `DebertaV2SeqClassificationModel::forward` in
/// candle-transformers.
#[test]
#[ignore = "needs the model"]
fn the_forward_pass_agrees_with_another_implementation() {
    let [entailment, neutral, contradiction] = [-1.131_409, -0.159_697, 1.320_064];
    let text = "I first thought that I liked the movie, but upon second thought it was actually \
                disappointing.";
    let probe = Probe::load(&Source::hub()).unwrap();
    let found = probe.evidence(&["The movie was good."], text).unwrap()[0].unwrap().inference;
    assert!((found.entails - (entailment - neutral)).abs() < 1e-3, "{found:?}");
    assert!((found.contradicts - (contradiction - neutral)).abs() < 1e-3, "{found:?}");
}

#[test]
#[ignore = "needs the model"]
fn a_paraphrase_a_conflict_and_a_silence_are_told_apart() {
    let paid = "The caterer has been paid in full.";
    assert_eq!(judged("We owe nothing more for the catering.", TEXT), by(Kept, paid));
    assert_eq!(judged("The caterer is still unpaid.", TEXT), by(Changed, paid));
    assert_eq!(judged("The cake has three tiers.", TEXT), (Lost, None));
}

#[test]
#[ignore = "needs the model"]
fn an_item_is_read_with_its_heading() {
    let item = "contact the groom's father";
    assert_eq!(judged("Do not get in touch with the groom's father.", TEXT), by(Kept, item));
    assert_eq!(judged("Contact the groom's father.", TEXT), by(Changed, item));
}

#[test]
#[ignore = "needs the model"]
fn a_long_claim_is_as_kept_as_its_worst_part() {
    let kept = "The caterer has been paid in full. ".repeat(12);
    assert_eq!(judged(&kept, TEXT).0, Kept);
    assert_eq!(judged(&format!("{kept}The reception is on 9 October."), TEXT).0, Changed);
}

#[test]
#[ignore = "needs the model"]
fn a_short_claim_in_another_language_is_not_reported() {
    let judgements = JUDGE.judge(&["Bitte ruf mich niemals an."], TEXT);
    assert_eq!(judgements[0].doubt, Some(Doubt::Language));
}

#[test]
#[ignore = "needs the model"]
fn a_sentence_is_found_in_the_longest_text() {
    let lines =
        (0..TEXT_BYTES / 48).map(|number| format!("The guest {number} has sent us a reply.\n"));
    let text = lines.collect::<String>() + TEXT;
    assert_eq!(
        judged("The caterer was paid.", &text),
        by(Kept, "The caterer has been paid in full.")
    );
}

#[test]
#[ignore = "needs the model"]
fn odd_text_is_read_and_keeps_nothing() {
    let marks = "a\u{301}\u{301}\0\u{200d}ﷺ\u{feff}İ ".repeat(20);
    for odd in ["", "```", "[SEP] [CLS] [MASK]", &"x".repeat(100_000), &marks] {
        for text in [odd.to_owned(), format!("{TEXT}{odd}")] {
            let judgement = JUDGE.judge(&["The cake has three tiers."], &text).remove(0);
            assert_ne!(judgement.status, Kept);
            assert_ne!(judgement.doubt, Some(Doubt::ModelUnavailable));
        }
    }
}

#[test]
#[ignore = "needs the model"]
#[cfg(target_os = "linux")]
fn the_model_runs_on_its_own_threads_alone() {
    judged("The reception is in September.", TEXT);
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let names = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("comm")));
    let names = names.collect_vec();
    assert!(names.iter().any(|name| name.starts_with("judge")), "{names:?}");
    assert!(!names.iter().any(|name| name.starts_with("candle")), "{names:?}");
}

/// The cases are model-written and model-labelled, and are no part of the fit.
#[test]
#[ignore = "needs the model"]
fn work_that_is_not_coding_is_mostly_judged_rightly() {
    let mut wrong = Vec::new();
    let (mut right, mut total) = (0, 0);
    for line in include_str!("cases.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let pins = case["pins"].as_array().unwrap();
        let claims = pins.iter().map(|pin| pin["text"].as_str().unwrap()).collect_vec();
        for (pin, judgement) in
            pins.iter().zip(JUDGE.judge(&claims, case["text"].as_str().unwrap()))
        {
            total += 1;
            if pin["status"] == serde_json::json!(judgement.status) {
                right += 1;
            } else {
                wrong.push(format!("{pin}: {:?}", judgement.status));
            }
        }
    }
    assert!(right * 100 >= total * 80, "{right} of {total}: {wrong:#?}");
}
