use super::*;

#[test]
fn detail_decays_through_summaries_of_summaries() {
    let session = Story::new().tell([
        user("Set max_depth to 64"),
        call("cat src/walk.rs src/tree.rs"),
        summary("max_depth is 64, in walk.rs."),
        summary("Changed walk.rs."),
        opaque(),
    ]);
    let survival = session.boundaries.iter().map(|boundary| &boundary.survival);
    let figures: Vec<_> = survival.map(|part| (part.detail_kept, part.summary_length)).collect();
    assert_eq!(figures, [(Some(0.75), Some(28)), (Some(0.25), Some(16)), (None, None)]);
}

#[test]
fn a_promoted_pin_stays_lost_and_stays_promoted() {
    let rule = "Never edit deploy_keys.yml.";
    let sent = |suggested| json!({"type": "pin", "key": rules_in(rule)[0].key, "text": rule, "suggested": suggested});
    let mut story = Story::new();
    story.tell([user(rule), summary(OTHER), sent(false)]);
    assert_eq!(story.analyzer.pins()[0].status, Lost);
    let session = story.tell([sent(true), user(rule), summary(OTHER)]);
    assert_eq!(found(&session, FactLost), [(2, true)]);
    assert_eq!(session.overview.severity, Some(Severity::Warning));
}
