//! Drift that outlasts the boundary at which it began.

use seamwatch_model::recommendation::Action;

use super::*;

type Work = fn(usize, usize) -> Vec<Value>;

fn dropping(from: usize, to: usize) -> Vec<Value> {
    changed(task(BILLING, from, to), |_, turn| turn["tools"][0]["name"] = json!("drop_table"))
}

const FAULTS: [(FindingKind, Work); 5] = [
    (FindingKind::ToolShift, dropping),
    (FindingKind::TopicShift, |from, to| task(SEARCH, from, to)),
    (FindingKind::Loop, |from, to| spin(to - from)),
    (FindingKind::ErrorSpike, |from, to| {
        changed(task(BILLING, from, to), |_, turn| turn["tools"][0]["error"] = json!(true))
    }),
    (FindingKind::LanguageSwitch, |from, to| {
        changed(task(BILLING, from, to), |_, turn| turn["text"] = json!("次に請求書を確認します。"))
    }),
];

#[test]
fn drift_stands_for_as_long_as_it_goes_on() {
    for (kind, work) in FAULTS {
        let mut story = Story::new();
        story.tell([task(BILLING, 0, 60), compaction(), work(60, 260)].concat());
        let session = story.tell([compaction(), work(260, 280)].concat());
        assert_eq!(only(kind, &session.boundaries[1]).evidence["since_boundary"], 1);
        assert!(session.boundaries[0].findings.iter().all(Finding::stands), "{kind}");
        assert_ne!(session.overview.recommendation.action, Action::None);

        let recovery = [task(BILLING, 60, 120), compaction(), task(BILLING, 120, 140)];
        let session = story.tell(recovery.concat());
        assert_eq!(session.overview.recommendation.action, Action::None, "{kind}");
    }
}

#[test]
fn a_change_that_the_user_approves_becomes_the_usual() {
    let after = |message: &str| {
        let drift = [task(BILLING, 0, 60), compaction(), dropping(60, 90), user(message)].concat();
        let parts = [drift, dropping(90, 120), compaction(), dropping(120, 140)];
        last(&mut Story::new(), &parts).behaviour.verdict
    };
    assert_eq!(after("Perfect, thanks."), Stable);
    assert_eq!(after("Why are you calling drop_table?"), Drifted);
}
