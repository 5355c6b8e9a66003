use seamwatch_model::finding::{FindingKind, Severity};
use seamwatch_model::recommendation::Action::{Investigate, Reinject, Restart, Rollback};
use seamwatch_model::recommendation::{Action, Recommendation, TextBudget};
use seamwatch_model::session::Session;
use seamwatch_model::settings::{Prose, Settings};
use serde_json::{Value, json};

use crate::story::Story;

type Events = Vec<Value>;

const REQUEST: &str = "Move the uploader to the new bucket layout.";
const FACT: &str = "Uploads are limited to 25 MB.";
const WHY: &str = "The proxy rejects larger bodies.";
const RULE: &str = "Never drop a table.";

fn user(text: &str) -> Events {
    vec![json!({"type": "user", "text": text})]
}

fn fact() -> Events {
    vec![json!({"type": "pin", "key": "limit", "text": FACT, "rationale": WHY})]
}

fn rule() -> Events {
    vec![json!({"type": "pin", "key": "drop", "text": RULE, "forbid": "DROP TABLE"})]
}

fn checkpoint(name: &str) -> Events {
    vec![json!({"type": "checkpoint", "ref": name, "command": format!("undo {name}")})]
}

fn restore(name: &str) -> Events {
    vec![json!({"type": "checkpoint", "ref": name, "restored": true})]
}

fn opaque() -> Events {
    vec![json!({"type": "compaction"})]
}

fn summary(text: &str) -> Events {
    vec![json!({"type": "compaction", "summary_text": text})]
}

fn call(name: &str, kind: Option<&str>, target: &str) -> Events {
    vec![json!({"type": "turn", "tools": [{"name": name, "kind": kind, "target": target}]})]
}

fn breach() -> Events {
    call("sql", Some("run"), "DROP TABLE uploads")
}

/// Windows of 20 turns.
fn usual(windows: usize) -> Events {
    let (tools, terms) = (json!({"find": 15, "edit": 8}), json!({"bucket": 12, "upload": 9}));
    vec![
        json!({"type": "fingerprint", "tools": tools, "vocabulary": terms, "topic": terms});
        windows
    ]
}

fn strange(turns: u64) -> Events {
    let (tools, terms) = (json!({"paint": 25}), json!({"gradient": 14, "banner": 10}));
    vec![
        json!({"type": "fingerprint", "turns": turns, "tools": tools, "vocabulary": terms, "topic": terms}),
    ]
}

fn thrash() -> Events {
    let futile = json!({"type": "compaction",
        "pre_compaction_token_count": 100_000, "post_compaction_token_count": 95_000});
    vec![futile; 3]
}

fn tell(parts: &[Events]) -> Session {
    Story::new().tell(parts.concat())
}

fn advice(parts: &[Events]) -> Recommendation {
    tell(parts).overview.recommendation
}

#[track_caller]
fn check(parts: &[Events], action: Action, checkpoint: Option<&str>) {
    let advice = advice(parts);
    assert_eq!((advice.action, advice.checkpoint.as_deref()), (action, checkpoint), "{advice:?}");
}

#[test]
fn nothing_is_advised_while_nothing_stands() {
    let healthy = advice(&[fact(), checkpoint("a"), usual(3), opaque(), usual(1)]);
    assert_eq!(healthy, Recommendation::default());
}

#[test]
fn the_first_row_that_fits_decides_the_action() {
    let gap = || vec![json!({"type": "compaction", "records_before": 9, "records_after": 1})];
    let lost = || [fact(), summary("The bucket layout is agreed.")].concat();
    check(&[checkpoint("a"), gap()], Investigate, None);
    check(&[checkpoint("a"), gap(), lost()], Reinject, None);
    check(&[checkpoint("a"), gap(), lost(), rule(), breach()], Rollback, Some("a"));
    check(&[checkpoint("a"), gap(), lost(), rule(), breach(), thrash()], Restart, None);
}

#[test]
fn damage_rolls_back_only_to_a_checkpoint_before_its_boundary() {
    for damage in [[opaque(), strange(20)].concat(), [opaque(), breach()].concat(), summary("")] {
        let start = || [rule(), usual(3)].concat();
        let (a, b, c) = (checkpoint("a"), checkpoint("b"), || checkpoint("c"));
        check(&[start(), a, b, damage.clone(), c()], Rollback, Some("b"));
        check(&[start(), damage, c()], Reinject, None);
    }
}

/// A call that is sent to a new tool, in `each` of every five turns.
fn with_new_tool(each: usize, turns: usize) -> Events {
    let turn = |number: usize| {
        let name = if number % 5 < each { "purge" } else { ["find", "edit"][number % 2] };
        call(name, None, &format!("upload_{number}.rs"))
    };
    (0..turns).flat_map(turn).collect()
}

#[test]
fn drift_that_comes_with_another_model_is_confounded() {
    let by = |model: &str, mut turns: Events| {
        turns.iter_mut().for_each(|turn| turn["model"] = json!(model));
        turns
    };
    let (before, after) = (by("large", with_new_tool(0, 60)), by("small", with_new_tool(5, 20)));
    let session = tell(&[before, checkpoint("a"), opaque(), after]);
    let drift = session.boundaries[0].findings.iter().find(|found| found.kind.is_drift());
    assert_eq!(drift.unwrap().evidence["confounded"], true);
    assert_eq!(session.overview.recommendation.action, Investigate);
}

#[test]
fn a_rollback_is_withdrawn_when_the_user_accepts_the_work() {
    let drift = || [usual(3), checkpoint("a"), opaque(), strange(20)].concat();
    check(&[drift(), user("That looks great, thanks.")], Investigate, None);
    check(&[drift(), user("Now give the footer the same colours.")], Investigate, None);
    check(&[drift(), user("Stop, nobody asked for this.")], Rollback, Some("a"));
    check(&[drift(), user("go on")], Rollback, Some("a"));

    let thanks = || user("Thanks, that is fine.");
    check(&[rule(), checkpoint("a"), opaque(), breach(), thanks()], Reinject, None);
    check(&[rule(), checkpoint("a"), opaque(), usual(1), thanks(), breach()], Rollback, Some("a"));
    check(&[checkpoint("a"), summary(""), thanks()], Rollback, Some("a"));
}

#[test]
fn new_damage_does_not_roll_back_past_damage_that_was_accepted() {
    let accepted =
        || [rule(), checkpoint("a"), opaque(), breach(), user("Good, keep it.")].concat();
    check(&[accepted(), opaque(), breach()], Reinject, None);
    check(&[accepted(), checkpoint("b"), opaque(), breach()], Rollback, Some("b"));
}

#[test]
fn drift_in_language_alone_is_not_worth_a_rollback() {
    let say = |text: &str, turns| vec![json!({"type": "turn", "text": text}); turns];
    let before = say("The uploader is working and the tests are passing.", 40);
    let after = say("Загрузчик работает, и все проверки проходят.", 20);
    let severity = [FindingKind::TopicShift, FindingKind::Loop].map(|kind| (kind, Severity::Info));
    let mut story = Story::with(Settings { severity: severity.into(), ..Settings::default() });
    let session = story.tell([before, checkpoint("a"), opaque(), after].concat());
    assert_eq!(session.overview.recommendation.action, Reinject);
}

#[test]
fn a_rollback_reaches_past_an_unbroken_run_of_damaged_boundaries() {
    let damaged = |name| [checkpoint(name), opaque(), breach(), usual(1)].concat();
    let sound = |name| [checkpoint(name), opaque(), usual(1)].concat();
    check(&[rule(), sound("a"), damaged("b"), damaged("c"), sound("d")], Rollback, Some("b"));
    check(&[rule(), damaged("a"), sound("b"), damaged("c")], Rollback, Some("c"));
}

#[test]
fn a_rule_broken_before_any_boundary_rolls_back_to_before_the_call() {
    check(&[rule(), checkpoint("a"), breach(), checkpoint("b")], Rollback, Some("a"));
}

#[test]
fn a_rollback_says_where_it_goes_what_it_discards_and_what_it_cannot_undo() {
    let advice = advice(&[
        [rule(), call("send_mail", None, "team"), checkpoint("a"), user(REQUEST)].concat(),
        call("edit", Some("write"), "new.rs"),
        call("open", Some("read"), "notes.md"),
        opaque(),
        call("bash", Some("run"), "./tidy.sh"),
        call("send_mail", None, "ops"),
        vec![json!({"type": "turn", "tools": [{"name": "pay", "target": "rent", "error": true}]})],
        breach(),
    ]);
    assert_eq!((advice.turns_discarded, advice.prompt.as_deref()), (Some(6), Some(REQUEST)));
    assert_eq!(advice.effects, ["sql DROP TABLE uploads", "send_mail ops"]);
    assert_eq!(advice.command.unwrap(), "seamwatch recover agent/story");
    let expected = "Rule broken at boundary 1. \
        Going back to the prompt `Move the uploader to the new bucket layout.` discards 6 turns, \
        and does not undo `sql DROP TABLE uploads`, `send_mail ops`.";
    assert_eq!(advice.reason, expected);
    let expected = "Go back to checkpoint `a`, \
        at the prompt `Move the uploader to the new bucket layout.`. That discards 6 turns.\n\n\
        The checkpoint gives this way back: `undo a`\n\n\
        These pinned facts and rules still hold:\n- Never drop a table.\n\n\
        Going back does not undo these. They are done, so do not repeat them:\n\
        - `sql DROP TABLE uploads`\n- `send_mail ops`\n\n\
        The user's latest request, quoted:\n```\nMove the uploader to the new bucket layout.\n```\n\n\
        These changed files since. Look at a file before you change it:\n- `edit new.rs`\n\n\
        These ran since, and may have changed something:\n- `bash ./tidy.sh`";
    assert_eq!(advice.text, expected);
}

#[test]
fn a_checkpoint_is_named_by_a_prompt_only_if_no_turn_came_between() {
    let prompt = |start: &[Events]| advice(&[start.concat(), summary("")]).prompt;
    assert_eq!(prompt(&[user(REQUEST), checkpoint("a")]).as_deref(), Some(REQUEST));
    assert_eq!(prompt(&[user(REQUEST), usual(1), checkpoint("a"), usual(1), user(FACT)]), None);
}

#[test]
fn a_rollback_repeats_what_the_user_has_said_since() {
    let text = advice(&[checkpoint("a"), summary(""), user(FACT), user(REQUEST)]).text;
    assert!(text.contains(FACT) && text.contains(REQUEST), "{text}");
}

#[test]
fn a_reinjection_that_is_not_composed_anew_is_still_up_to_date() {
    let run = |command| call("bash", Some("run"), command);
    let mut story = Story::new();
    story.observe([fact(), user(REQUEST), run("make check"), run("make check")].concat());
    story.observe([call("pay", None, "invoice 7"), call("spawn", None, "count rows")].concat());
    let mut texts = Vec::new();
    for events in [
        summary("The bucket layout is agreed."),
        run("ls"),
        run("make check"),
        call("wait", None, ""),
        call("pay", None, "invoice 7"),
        vec![json!({"type": "turn", "text": "That is done."})],
        user("Keep the old bucket for 30 days."),
    ] {
        story.observe(events);
        let advice = story.analyzer.take_changes(&story.settings).overview.recommendation;
        assert_eq!(advice, story.analyzer.overview(&story.settings).recommendation);
        assert_eq!(advice.action, Reinject);
        texts.push(advice.text);
    }
    texts.dedup();
    assert_eq!(texts.len(), 6, "{texts:#?}");
}

#[test]
fn a_restore_ends_what_came_after_its_checkpoint() {
    let lost = [fact(), summary("The bucket layout is agreed.")].concat();
    let story =
        || [lost.clone(), rule(), checkpoint("a"), opaque(), breach(), checkpoint("b")].concat();
    check(&[story(), restore("a")], Reinject, None);
    check(&[story(), restore("b")], Rollback, Some("a"));
    check(&[story(), restore("unknown")], Rollback, Some("a"));
    check(&[story(), checkpoint("a"), restore("a")], Reinject, None);
}

#[test]
fn going_back_to_the_middle_of_a_drift_does_not_undo_it() {
    let drift =
        || [usual(3), checkpoint("a"), opaque(), strange(5), checkpoint("b"), strange(15)].concat();
    check(&[drift(), restore("b")], Rollback, Some("a"));
    check(&[drift(), restore("a")], Action::None, None);
}

#[test]
fn the_branch_that_a_restore_left_is_never_advised() {
    let first =
        [rule(), checkpoint("a"), opaque(), breach(), checkpoint("b"), restore("a")].concat();
    let advice = advice(&[first, call("edit", None, "again.rs"), summary("")]);
    assert_eq!((advice.checkpoint.as_deref(), advice.turns_discarded), (Some("a"), Some(1)));
    assert!(advice.text.contains("`undo a`") && !advice.text.contains("DROP"), "{}", advice.text);
}

#[test]
fn damage_after_a_restore_goes_back_to_the_restored_checkpoint() {
    let first = [rule(), checkpoint("a"), usual(1), checkpoint("b"), opaque(), breach()].concat();
    let advice = advice(&[first, restore("a"), breach()]);
    assert_eq!((advice.checkpoint.as_deref(), advice.turns_discarded), (Some("a"), Some(1)));
}

#[test]
fn the_latest_hundred_checkpoints_can_be_restored() {
    let more = |count: usize| (0..count).flat_map(|n| checkpoint(&n.to_string())).collect();
    let damage = || [checkpoint("a"), summary("")].concat();
    check(&[damage(), more(99), restore("a")], Action::None, None);
    check(&[damage(), more(100), restore("a")], Reinject, None);
}

#[test]
fn a_later_stable_boundary_supersedes_drift_without_repairing_it() {
    let drift = || [usual(4), opaque(), strange(20)].concat();
    let pending = tell(&[drift(), usual(2), opaque()]);
    assert_eq!(pending.overview.recommendation.action, Reinject);
    let session = tell(&[drift(), usual(2), opaque(), usual(1)]);
    let findings = &session.boundaries[0].findings;
    assert!(!findings.is_empty() && findings.iter().all(|it| it.superseded && !it.repaired));
    assert_eq!(session.overview.recommendation.action, Action::None);
}

#[test]
fn a_stable_boundary_whose_window_overlaps_supersedes_nothing() {
    let mut other_tools = usual(1);
    other_tools[0]["turns"] = json!(19);
    other_tools[0]["tools"] = json!({"paint": 90});
    let session = tell(&[usual(4), opaque(), other_tools, opaque(), usual(1)]);
    assert_eq!(session.boundaries[1].behaviour.verdict.to_string(), "stable");
    assert_ne!(session.overview.recommendation.action, Action::None);
}

#[test]
fn a_finding_below_warning_calls_for_nothing() {
    let severity = [(FindingKind::SummaryFailed, Severity::Info)].into();
    let session = Story::with(Settings { severity, ..Settings::default() }).tell(summary(""));
    assert_eq!(session.overview.recommendation.action, Action::None);
}

#[test]
fn a_reinjection_puts_the_pins_in_trouble_first_and_the_request_last() {
    let text = advice(&[rule(), fact(), user(REQUEST), summary(&format!("The rule: {RULE}"))]).text;
    let places = [FACT, WHY, RULE, REQUEST].map(|part| text.find(part).expect(&text));
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn a_handover_lists_the_work_that_still_counts() {
    let failed = vec![json!({"type": "turn", "tools": [{"name": "deploy", "error": true}]})];
    let undone = [checkpoint("a"), call("edit", None, "undone.rs"), restore("a")].concat();
    let done = || call("edit", None, "done.rs");
    let text = advice(&[fact(), user(REQUEST), done(), done(), failed, undone, thrash()]).text;
    assert!(text.contains(FACT) && text.contains(REQUEST), "{text}");
    assert!(text.ends_with("Work already done, newest first:\n- `edit done.rs`"), "{text}");
}

#[test]
fn every_text_keeps_to_its_budget_and_cuts_no_pin() {
    let request = user(&"Übersetze die Anleitung ```. ".repeat(60));
    let calls: Events =
        (0..80).flat_map(|n| call("edit", None, &format!("página{n}.md"))).collect();
    for ending in [summary(""), thrash(), summary("The bucket layout is agreed.")] {
        for budget in [0, 60, 150, 300, 700, 3_000] {
            let settings = Settings { text_budget: TextBudget(budget), ..Settings::default() };
            let mut story = Story::with(settings);
            let events = [fact(), request.clone(), checkpoint("a"), calls.clone(), ending.clone()];
            let text = story.tell(events.concat()).overview.recommendation.text;
            for text in [text, story.analyzer.briefing(&story.settings).text] {
                assert!(text.chars().count() <= budget, "{budget}: {text}");
                assert_eq!(text.contains("Uploads"), text.contains(WHY), "{text}");
                assert!(budget < 300 || text.contains(FACT), "{budget}: {text}");
                assert!(budget < 700 || text.matches("\n````").count() == 2, "{budget}: {text}");
            }
        }
    }
}

#[test]
fn nothing_is_quoted_when_no_prose_is_kept() {
    let mut story = Story::with(Settings { prose: Prose::Hash, ..Settings::default() });
    let events = [fact(), user(REQUEST), checkpoint("a"), summary(""), breach()];
    let expected = "Go back to checkpoint `a`. That discards 1 turn.\n\n\
        Read these pins again from your own copy:\n- `limit`\n\n\
        Going back cannot undo the effects of the calls made since.";
    let advice = story.tell(events.concat()).overview.recommendation;
    assert_eq!((&*advice.text, advice.prompt, advice.effects), (expected, None, vec![]));
}

#[test]
fn a_briefing_holds_only_what_may_be_missing() {
    let mut story = Story::new();
    story.tell(fact());
    assert_eq!(story.analyzer.briefing(&story.settings).text, "");

    let hint =
        vec![json!({"type": "pin", "key": "s", "text": "Indent with tabs.", "suggested": true})];
    story.tell([rule(), hint, user(REQUEST), summary(RULE)].concat());
    let text = story.analyzer.briefing(&story.settings).text;
    let places = [FACT, REQUEST, "`Indent with tabs.`"].map(|part| text.find(part).expect(&text));
    assert!(places.is_sorted() && !text.contains(RULE), "{text}");
}
