//! Briefings and instruction files: what reaches the context beside the summary.

use super::*;

const RULE: &str = "Never run git push.";

fn context(text: &str) -> Value {
    json!({"type": "context", "text": text})
}

fn instructions(file: &str) -> Value {
    json!({"type": "instructions", "files": [file]})
}

#[test]
fn a_briefing_repairs_what_it_holds_and_leaves_nothing_to_brief() {
    let mut story = Story::new();
    let said = "Receipts go to the Lisbon office,\nnever to Porto.";
    let session = story.tell([pin(), user(said), user("Export the badges."), summary(OTHER)]);
    assert_eq!(found(&session, FactLost), [(1, true)]);

    let briefing = story.analyzer.briefing(&story.settings).text;
    assert!(briefing.contains(FACT) && briefing.contains("Lisbon"));
    let session = story.tell([context(&briefing)]);
    assert_eq!((statuses(&session), found(&session, FactLost)), (vec![Lost], vec![(1, false)]));
    assert!(story.analyzer.pins().iter().all(|pin| pin.status == Kept));

    let briefing = story.analyzer.briefing(&story.settings).text;
    assert!(!briefing.contains(FACT) && !briefing.contains("Lisbon"), "{briefing}");
    assert_eq!(found(&story.tell([summary(OTHER)]), FactLost), [(1, false), (2, true)]);
}

#[test]
fn a_briefing_that_was_cut_short_repairs_only_what_arrived() {
    let mut story = Story::new();
    let session = story.tell([pin(), summary(OTHER), context("- Badges expire after 9")]);
    assert_eq!(found(&session, FactLost), [(1, true)]);

    story.tell([context(&format!("- {FACT}\n  Why: Each ext"))]);
    let pin = &story.analyzer.pins()[0];
    assert_eq!((pin.status, pin.rationale_status), (Kept, Some(Lost)));
}

#[test]
fn reloaded_text_keeps_a_pin() {
    let mut cut = summary(OTHER);
    cut["reloaded_text"] = json!(format!("# Badges\n\n- {FACT}"));
    let session = Story::new().tell([json!({"type": "pin", "key": "badge", "text": FACT}), cut]);
    assert_eq!((statuses(&session), found(&session, FactLost)), (vec![Kept], vec![]));
}

#[test]
fn a_loaded_rule_is_enforced_but_never_lost_or_briefed() {
    let mut story = Story::new();
    let session = story.tell([instructions(RULE), user("Export the badges."), summary(OTHER)]);
    assert_eq!(statuses(&session), [Kept]);
    assert!(!story.analyzer.full_briefing(&story.settings).text.contains(RULE));
    assert_eq!(found(&story.tell([call("git push")]), RuleBroken), [(1, true)]);
}

#[test]
fn a_rule_that_leaves_the_files_is_retired_unless_it_was_promoted() {
    let mut story = Story::new();
    let session = story.tell([instructions(RULE), instructions(OTHER), call("git push")]);
    assert_eq!((story.analyzer.pins(), found(&session, RuleBroken)), (vec![], vec![]));

    let promotion = json!({"type": "pin", "key": rules_in(RULE)[0].key, "text": RULE});
    story.tell([instructions(RULE), promotion, instructions(OTHER)]);
    assert_eq!(story.analyzer.pins()[0].text, RULE);
}

#[test]
fn a_briefing_that_stays_in_context_keeps_a_pin_that_the_user_has_said_too() {
    let mut story = Story::new();
    story.tell([pin(), user(FACT)]);
    let briefing = story.analyzer.full_briefing(&story.settings).text;
    assert_eq!(briefing.matches(FACT).count(), 2);

    let cut = json!({"type": "compaction", "trigger": "eviction", "retained_text": briefing});
    assert_eq!(statuses(&story.tell([cut])), [Kept]);
}
