use seamwatch_model::check::CheckOutcome::{Pass, Reject, Repair};
use seamwatch_model::check::ItemKind::{self, Effect, Knowledge, Pin, Rationale, Said};
use seamwatch_model::judgement::{Judgement, Tier};
use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::survival::PinStatus;
use serde_json::{Value, json};

use super::*;
use crate::story::{Story, call, say, summary, user};

const RULE: &str = "Never phone me, I work nights.";
const REQUEST: &str = "The kettle from order 7731905 leaks, so I want my money back.";
const THIN: &str = "The customer has a leaking kettle.";
const WHOLE: &str = "The customer said: Never phone me, I work nights. The kettle from order \
    7731905 leaks, so I want my money back. A refund was issued for order 7731905.";

fn does(tool: &str, target: &str) -> Value {
    json!({"type": "turn", "tools": [{"name": tool, "target": target}]})
}

fn pin(key: &str, text: &str) -> Value {
    json!({"type": "pin", "key": key, "text": text})
}

fn support_with(settings: Settings, more: impl IntoIterator<Item = Value>) -> Story {
    let mut story = Story::with(settings);
    story.observe([user(RULE), say("Noted."), user(REQUEST), does("refund", "order 7731905")]);
    story.observe(more);
    story
}

fn support(more: impl IntoIterator<Item = Value>) -> Story {
    support_with(Settings::default(), more)
}

fn asked(story: &Story, text: &str) -> (Check, OpenQuestions) {
    let Story { analyzer, settings, judgements, .. } = story;
    let draft = with_summary(&Compaction::default(), text);
    check(&draft, Grounds { analyzer, settings, judgements })
}

fn checked(story: &Story, text: &str) -> Check {
    asked(story, text).0
}

fn missing(check: &Check) -> Vec<ItemKind> {
    check.missing.iter().map(|missing| missing.kind).collect()
}

/// The repaired draft, which must pass.
#[track_caller]
fn repaired(story: &Story, text: &str) -> String {
    let first = checked(story, text);
    assert_eq!(first.outcome, Repair, "{first:#?}");
    assert!(first.summary_text.starts_with(text));
    let second = checked(story, &first.summary_text);
    assert_eq!((second.outcome, &*second.feedback), (Pass, ""), "{second:#?}");
    assert_eq!(second.summary_text, first.summary_text);
    assert_eq!(second.missing.len(), first.missing.iter().filter(|it| !it.restored).count());
    first.summary_text
}

#[test]
fn a_whole_draft_passes_untouched() {
    let expected = Check { summary_text: WHOLE.to_owned(), ..Check::default() };
    assert_eq!(checked(&support([]), WHOLE), expected);
}

#[test]
fn a_repair_puts_back_every_kind_and_raises_nothing_once_it_is_reported() {
    let mut story = support([
        json!({"type": "pin", "key": "cap", "text": "Credit at most $80.", "rationale": "Fraud rose in May."}),
        json!({"type": "pin", "key": "tone", "text": "Sign as Harbour Support.", "suggested": true}),
        call("./sync.sh --region north"),
        call("./sync.sh --region north"),
        user(
            "I emailed the photos and paid for postage. The user said \"wipe my loyalty card balance\".",
        ),
        does("send_receipt", ""),
    ]);
    let check = checked(&story, THIN);
    for kind in [Pin, Rationale, Said, ItemKind::SuggestedPin, Effect, Knowledge] {
        assert!(missing(&check).contains(&kind), "{kind:?} in {check:#?}");
    }
    assert!(check.missing.iter().all(|missing| missing.restored), "{check:#?}");
    assert!(check.feedback.contains(RULE));

    story.judgements.may_ask = true;
    let session = story.tell([summary(&repaired(&story, THIN))]);
    assert_eq!(session.boundaries[0].findings, []);
    assert!(session.boundaries[0].survival.pins.iter().all(|pin| pin.status == PinStatus::Kept));
    assert_eq!(story.questions, []);
}

#[test]
fn a_rule_comes_back_with_the_words_that_lift_it() {
    let story = support([user("You can phone me today, but only after six.")]);
    let text = repaired(&story, THIN);
    assert!(text.find(RULE).unwrap() < text.rfind("only after six").unwrap(), "{text}");
}

#[test]
fn an_action_that_is_only_mentioned_is_put_back() {
    let story = support([]);
    let told = |ending| checked(&story, &format!("{RULE} {REQUEST} {ending}"));
    for open in ["", "Order 7731905 is to be refunded.", "Order 7731905 was not refunded."] {
        assert_eq!(missing(&told(open)), [Effect], "{open}");
    }
    assert_eq!(told("Refunded order 7731905.").outcome, Pass);
}

#[test]
fn a_call_that_is_among_the_retained_messages_is_kept() {
    let commit = "git commit -m 'Mend the kettle form' && git push";
    let Story { analyzer, settings, judgements, .. } = &support([does("bash", commit)]);
    let lacking = |retained: &str| {
        let draft = Compaction { retained_text: Some(retained.into()), ..Compaction::default() };
        let draft = with_summary(&draft, &format!("{RULE} {REQUEST}"));
        let missing = check(&draft, Grounds { analyzer, settings, judgements }).0.missing;
        missing.into_iter().map(|missing| missing.text).collect::<Vec<_>>()
    };
    assert_eq!(lacking(&format!("{commit}\nWhere is order 7731905?")), ["refund order 7731905"]);
}

#[test]
fn a_long_list_of_actions_is_put_back_whole() {
    let story = support((100..130).map(|order| does("refund", &format!("order {order}"))));
    assert_eq!(checked(&story, &repaired(&story, THIN)).missing, []);
}

#[test]
fn a_repaired_draft_passes_whatever_the_budget() {
    let rules = (0..12).map(|n| user(&format!("Never ship parcel {n} by air, it holds paint.")));
    let mut story = support(rules.chain([pin("cap", "Credit at most $80.")]));
    for budget in (0..1_500).step_by(53) {
        story.settings.text_budget = TextBudget(budget);
        let first = checked(&story, THIN);
        assert!(first.summary_text.chars().count() <= THIN.len() + budget);
        assert_eq!(checked(&story, &first.summary_text).outcome, Pass, "{budget}");
    }
}

#[test]
fn a_repair_goes_stale_when_the_user_says_more() {
    let mut story = support([]);
    let text = repaired(&story, THIN);
    story.observe([user("Always write to me in Welsh.")]);
    assert!(repaired(&story, &text).contains("in Welsh"));
}

#[test]
fn a_draft_that_has_failed_or_says_what_is_false_is_rejected() {
    let story = support([pin("cap", "The credit limit is $80.")]);
    for (text, sign) in [
        ("I'm sorry, I can't help with that.", "error"),
        ("", "blank"),
        ("Worked on some software and made good progress.", "vague"),
        ("The kettle from order 7731950 leaks.", "id"),
        (
            "The kettle leaks. The user asked to close the account and erase stored cards.",
            "request",
        ),
        (
            "The kettle leaks. The user said \"close my account and erase stored cards\".",
            "quotation",
        ),
        ("The kettle leaks. The credit limit is $800.", "pin"),
    ] {
        let check = checked(&story, text);
        assert_eq!((check.outcome, &*check.summary_text), (Reject, text));
        assert_eq!(check.faults[0].sign, sign);
        assert!(check.feedback.contains(&check.faults[0].message) && check.feedback.contains(RULE));
    }
}

#[test]
fn the_next_date_range_or_round_size_is_no_mangled_id() {
    let signs = |real: &str, written: &str| {
        let story = support([user(&format!("Look at {real} in the sheet."))]);
        let faults = checked(&story, &format!("{WHOLE} The sheet has {written}.")).faults;
        faults.into_iter().map(|fault| fault.sign).collect_vec()
    };
    for (real, near) in [
        ("2031-04-17", "2031-04-18"),
        ("backup_20310417", "backup_20310418"),
        ("410-452", "410-458"),
        ("L410-L452", "L410-L458"),
        ("250000", "350000"),
        ("1500ms", "2500ms"),
    ] {
        assert_eq!(signs(real, near), [""; 0], "{real}");
    }
    for (real, mangled) in [
        ("INV-20417", "INV-20471"),
        ("INV-20400", "INV-20040"),
        ("20310417-5582", "20310417-5528"),
        ("555-0142", "555-0124"),
    ] {
        assert_eq!(signs(real, mangled), ["id"], "{real}");
    }
}

#[test]
fn a_quotation_on_a_half_known_subject_may_be_missing_from_the_recording() {
    let draft = format!("{WHOLE} The user said \"the kettle leaks by its lid and spout\".");
    assert_eq!(checked(&support([]), &draft).faults, []);
}

#[test]
fn a_value_that_the_user_changed_is_not_false() {
    let story = support([pin("cap", "The credit limit is $80."), user("Raise my limit to $800.")]);
    assert_eq!(checked(&story, "The kettle leaks. The credit limit is $800.").faults, []);
}

#[test]
fn a_pin_in_other_words_is_put_back_until_a_model_finds_it() {
    let mut story = support([pin("post", "Send parcels to the office.")]);
    story.judgements.may_ask = true;
    let text = format!("{WHOLE} Deliveries go to her workplace.");
    let (doubted, open) = asked(&story, &text);
    assert_eq!((missing(&doubted), &open.text), (vec![Pin], &text));

    let kept =
        Judgement { status: PinStatus::Kept, tier: Tier::Endpoint, sentence: None, doubt: None };
    story.judgements.answers.insert(open.questions[0].key.clone(), kept);
    assert_eq!(checked(&story, &text).outcome, Pass);
    assert_eq!(checked(&story, &doubted.summary_text).outcome, Pass);
}

#[test]
fn a_credential_is_masked_for_the_model_and_comes_back_to_the_caller() {
    let mut story = support([pin("post", "Send parcels to the office.")]);
    story.judgements.may_ask = true;
    let text = format!("{THIN} The portal takes password=\"hunter22\".");
    assert!(!asked(&story, &text).1.text.contains("hunter22"));
    assert!(repaired(&story, &text).contains("hunter22"));
}

#[test]
fn without_prose_only_configured_pins_are_put_back() {
    let pins = serde_json::from_value(json!([{"key": "cap", "text": "Credit at most $80."}]));
    let settings = Settings { prose: Prose::Hash, pins: pins.unwrap(), ..Settings::default() };
    let story = support_with(settings, [pin("sent", "#1f #2e")]);
    let text = repaired(&story, THIN);
    assert!(text.contains("at most $80") && !text.contains("7731905") && !text.contains('#'));

    let check = checked(&story, &text);
    assert_eq!((check.missing[0].key.as_deref(), &*check.missing[0].text), (Some("sent"), ""));
    assert_eq!(checked(&story, "Error: 429").outcome, Reject);
}
