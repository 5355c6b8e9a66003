use super::*;

#[test]
fn each_loss_is_reported_once_at_the_generation_that_caused_it() {
    let summaries = [WITH_REASON, FACT, FACT, OTHER, OTHER].map(summary);
    let session = Story::new().tell([pin()].into_iter().chain(summaries));
    assert_eq!(statuses(&session), [Kept, Kept, Kept, Lost, Lost]);
    assert_eq!(found(&session, RationaleLost), [(2, true)]);
    assert_eq!(found(&session, FactLost), [(4, true)]);
}

#[test]
fn a_changed_fact_names_the_sentence_that_changed_it() {
    let changed = "Badges expire after 90 days.";
    let session = Story::new().tell([pin(), summary(OTHER), summary(changed), summary(OTHER)]);
    assert_eq!(statuses(&session), [Lost, Changed, Lost]);
    assert_eq!(found(&session, FactLost), [(1, true)]);
    let finding = &session.boundaries[1].findings[0];
    assert_eq!((finding.kind, finding.pin.as_deref()), (FactChanged, Some("badge")));
    assert_eq!(finding.evidence["sentence"], changed);
}

#[test]
fn sending_a_pin_again_repairs_it_and_a_new_loss_is_reported_anew() {
    let mut story = Story::new();
    story.tell([pin(), summary(OTHER), pin()]);
    assert_eq!(story.analyzer.pins()[0].status, Kept);
    assert_eq!(found(&story.tell([summary(OTHER)]), FactLost), [(1, false), (2, true)]);
}

#[test]
fn a_later_summary_that_has_the_pin_repairs_it() {
    let session = Story::new().tell([pin(), summary(OTHER), summary(FACT)]);
    assert_eq!(found(&session, FactLost), [(1, false)]);
    assert_eq!(found(&session, RationaleLost), [(2, true)]);
}

#[test]
fn a_retired_pin_is_no_longer_followed() {
    let retire = json!({"type": "pin", "key": "badge", "retired": true});
    let session = Story::new().tell([pin(), summary(OTHER), retire, summary(OTHER)]);
    assert_eq!(found(&session, FactLost), [(1, false)]);
    assert_eq!(*session.boundaries[1].survival.pins, []);
}

#[test]
fn an_opaque_summary_neither_loses_a_pin_nor_brings_it_back() {
    let mut story = Story::new();
    let session = story.tell([pin(), opaque(), summary(OTHER), opaque()]);
    assert_eq!(statuses(&session), [Unknown, Lost, Unknown]);
    assert_eq!(story.analyzer.pins()[0].status, Lost);
    assert_eq!(found(&story.tell([summary(OTHER)]), FactLost), [(2, true)]);
}

#[test]
fn what_is_left_depends_on_the_kind_of_cut() {
    for (compaction, status) in [
        (json!({"summary_text": OTHER, "retained_text": FACT}), Kept),
        (json!({"retained_text": FACT}), Kept),
        (json!({"retained_text": OTHER}), Unknown),
        (json!({"trigger": "eviction", "retained_text": OTHER}), Lost),
        (json!({"trigger": "eviction"}), Unknown),
        (json!({"trigger": "microcompaction"}), Kept),
        (json!({"summary_text": ""}), Lost),
    ] {
        let mut event = compaction.clone();
        event["type"] = json!("compaction");
        assert_eq!(statuses(&Story::new().tell([pin(), event])), [status], "{compaction}");
    }
}

#[test]
fn an_inferred_boundary_leaves_pins_unknown() {
    let prompt = |tokens| json!({"type": "turn", "usage": {"input_tokens": tokens}});
    let session = Story::new().tell([pin(), prompt(150_000), prompt(20_000)]);
    assert_eq!(statuses(&session), [Unknown]);
}

#[test]
fn going_back_before_a_loss_undoes_it() {
    let mut story = Story::new();
    story.tell([pin(), checkpoint(false), summary(OTHER), checkpoint(true)]);
    assert_eq!(story.analyzer.pins()[0].status, Kept);
    assert_eq!(found(&story.tell([summary(OTHER)]), FactLost), [(1, false), (2, true)]);
}

#[test]
fn every_session_starts_with_the_pins_of_its_settings() {
    let pins = vec![Pin { key: "badge".into(), text: Some(FACT.into()), ..Pin::default() }];
    let session = Story::with(Settings { pins, ..Settings::default() }).tell([summary(OTHER)]);
    assert_eq!(kinds(&session.boundaries[0].findings), [FactLost]);
}

#[test]
fn a_broken_rule_stands_once_in_each_generation_until_it_is_sent_again() {
    let rule = json!({"type": "pin", "key": "rm", "forbid": "^Bash rm -rf"});
    let mut story = Story::new();
    let session = story.tell([
        rule.clone(),
        call("echo rm -rf"),
        call("rm -rf build"),
        call("rm -rf dist"),
        opaque(),
        call("rm -rf out"),
    ]);
    assert_eq!(found(&session, RuleBroken), [(0, true), (1, true)]);
    assert_eq!(session.overview.findings[0].evidence["call"], "Bash rm -rf build");
    let session = story.tell([rule, call("rm -rf tmp")]);
    assert_eq!(found(&session, RuleBroken), [(0, false), (1, false), (1, true)]);
}

#[test]
fn a_rule_is_checked_against_the_tools_of_a_fingerprint() {
    let session = Story::new().tell([
        json!({"type": "pin", "key": "drop", "forbid": "^drop_table$"}),
        json!({"type": "fingerprint", "tools": {"query": 9, "drop_table": 1}}),
    ]);
    assert_eq!(found(&session, RuleBroken), [(0, true)]);
}

#[test]
fn without_prose_nothing_is_judged_suggested_or_quoted() {
    let mut story = Story::with(Settings { prose: Prose::Hash, ..Settings::default() });
    let session = story.tell([pin(), user("Never push to main."), summary(FACT), summary("")]);
    assert_eq!(statuses(&session), [Unknown, Unknown]);
    assert_eq!(story.analyzer.pins().len(), 1);
    assert_eq!(kinds(&session.boundaries[0].findings), []);
    assert_eq!(kinds(&session.boundaries[1].findings), [SummaryFailed]);
}
