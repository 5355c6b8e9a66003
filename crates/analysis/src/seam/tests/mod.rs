use seamwatch_model::finding::FindingKind::*;
use seamwatch_model::settings::Settings;
use serde_json::{Value, json};

use crate::story::{Story, call, found, opaque, say, summary, user};

const OTHER: &str = "The export page is finished.";
const REQUEST: &str = "Migrate the invoice exporter to streaming uploads";

fn cut(before: u64, after: u64) -> Value {
    json!({"type": "compaction", "pre_compaction_token_count": before, "post_compaction_token_count": after})
}

/// Three boundaries, each followed by `turns` calls that `target` names by round and turn.
fn rounds(boundary: &Value, turns: usize, target: impl Fn(usize, usize) -> String) -> Vec<Value> {
    let work = |round| (0..turns).map(|turn| call(&target(round, turn))).collect::<Vec<_>>();
    [work(0), work(1), work(2), work(3)].join(boundary)
}

fn fresh(round: usize, turn: usize) -> String {
    format!("step {round} {turn}")
}

#[test]
fn a_good_summary_repairs_a_failed_one_and_an_opaque_one_does_not() {
    let mut story = Story::new();
    assert_eq!(found(&story.tell([summary("Error: 429"), opaque()]), SummaryFailed), [(1, true)]);
    assert_eq!(found(&story.tell([summary(OTHER)]), SummaryFailed), [(1, false)]);
}

#[test]
fn freeing_little_three_times_running_is_thrash_until_thirty_calm_turns() {
    let mut story = Story::new();
    story.tell(rounds(&cut(100_000, 80_000), 4, fresh));
    let calm = |turns: std::ops::Range<usize>| turns.map(|turn| call(&fresh(9, turn)));
    let session = story.tell([cut(100_000, 80_000)].into_iter().chain(calm(0..29)));
    assert_eq!(found(&session, Thrash), [(3, true)]);
    assert_eq!(found(&story.tell(calm(29..30)), Thrash), [(3, false)]);
}

#[test]
fn making_the_same_calls_after_each_boundary_is_thrash() {
    let session = Story::new().tell(rounds(&cut(100_000, 9_000), 4, |_, turn| fresh(0, turn)));
    assert_eq!(found(&session, Thrash), [(3, true)]);
}

#[test]
fn the_next_prompt_shows_what_was_freed_when_the_event_does_not() {
    let turn = json!({"type": "turn", "usage": {"input_tokens": 95_000}});
    let round = [json!({"type": "compaction", "pre_compaction_token_count": 100_000}), turn];
    let session = Story::new().tell([round.clone(), round.clone(), round].concat());
    assert_eq!(found(&session, Thrash), [(3, true)]);
}

#[test]
fn frequent_useful_cuts_distant_cuts_and_evictions_are_not_thrash() {
    let mut eviction = cut(100_000, 98_000);
    eviction["trigger"] = json!("eviction");
    for events in [
        rounds(&cut(100_000, 75_000), 4, fresh),
        rounds(&cut(100_000, 90_000), 11, fresh),
        rounds(&eviction, 2, |_, turn| fresh(0, turn)),
        rounds(&opaque(), 4, |_, _| String::new()),
    ] {
        assert_eq!(found(&Story::new().tell(events), Thrash), []);
    }
}

#[test]
fn the_latest_request_passes_over_bare_replies_and_the_harness() {
    let mut story = Story::new();
    story.tell([
        user(&format!("<ide_opened_file>a.rs</ide_opened_file> {REQUEST}")),
        user("Yes, go ahead!"),
        user("<command-name>/exit</command-name>"),
        user("[Request interrupted by user]"),
        call("ls"),
    ]);
    let session = story.tell([summary(OTHER)]);
    assert_eq!(session.boundaries[0].findings[0].evidence["request"], REQUEST);
}

#[test]
fn only_an_unfinished_request_can_be_lost() {
    let lost = |last_turn, text| {
        found(&Story::new().tell([user(REQUEST), last_turn, summary(text)]), RequestLost)
    };
    assert_eq!(lost(call("ls"), OTHER), [(1, true)]);
    assert_eq!(lost(call("ls"), "Invoice export is moving to streamed uploads."), []);
    assert_eq!(lost(say("All done."), OTHER), []);
}

#[test]
fn a_new_request_supersedes_a_lost_one() {
    let events = [user(REQUEST), summary(OTHER), summary(OTHER), user("Rename the billing module")];
    assert_eq!(found(&Story::new().tell(events), RequestLost), [(1, false)]);
}

#[test]
fn a_summary_may_quote_only_what_the_user_said() {
    let invented = |text| {
        found(&Story::new().tell([user(REQUEST), say("Done."), summary(text)]), SummaryInvented)
    };
    assert_eq!(invented("The user said: \"you can drop the old tables too\"."), [(1, true)]);
    assert_eq!(invented("User messages:\n- “you can drop the old tables too”"), [(1, true)]);
    assert_eq!(invented("The user asked \"migrate the invoice exporter to streaming...\""), []);
    assert_eq!(invented("The user asked: \"are the old tables still needed?\""), []);
    assert_eq!(invented("The log said \"you can drop the old tables too\"."), []);
}

#[test]
fn asking_or_stopping_after_an_automatic_compaction_is_a_stall() {
    let stalls = |after: &[Value]| {
        let before = [user(REQUEST), call("ls"), summary(REQUEST)];
        found(&Story::new().tell([&before, after].concat()), Stalled)
    };
    let asks = say("I have the summary. What would you like me to do?");
    assert_eq!(stalls(std::slice::from_ref(&asks)), [(1, true)]);
    assert_eq!(stalls(&[asks.clone(), user("carry on"), call("make")]), [(1, false)]);
    assert_eq!(stalls(&[say("Understood."), user("well?")]), [(1, true)]);
    assert_eq!(stalls(&[say("Next, the tests."), call("make"), user("thanks")]), []);
    assert_eq!(stalls(&[user("Forget that, new topic."), asks]), []);
}

#[test]
fn quotations_are_not_checked_once_earlier_events_are_removed() {
    let mut story = Story::with(Settings { history_removed: true, ..Settings::default() });
    let events = [user(REQUEST), summary("The user said: \"you can drop the old tables too\".")];
    assert_eq!(found(&story.tell(events), SummaryInvented), []);
}
