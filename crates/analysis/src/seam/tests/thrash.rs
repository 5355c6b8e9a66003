use super::*;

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
fn useful_cuts_and_evictions_are_not_thrash() {
    let mut eviction = cut(100_000, 98_000);
    eviction["trigger"] = json!("eviction");
    for events in [
        rounds(&cut(100_000, 75_000), 4, fresh),
        rounds(&cut(100_000, 78_000), 11, fresh),
        rounds(&eviction, 2, |_, turn| fresh(0, turn)),
        rounds(&opaque(), 4, |_, _| String::new()),
    ] {
        assert_eq!(found(&Story::new().tell(events), Thrash), []);
    }
}

#[test]
fn freeing_next_to_nothing_is_thrash_however_far_apart_until_a_cut_frees_more() {
    let mut story = Story::new();
    assert_eq!(found(&story.tell(rounds(&cut(100_000, 90_000), 40, fresh)), Thrash), [(3, true)]);
    assert_eq!(found(&story.tell([cut(100_000, 30_000)]), Thrash), [(3, false)]);
}

#[test]
fn a_prompt_that_is_mostly_fixed_has_little_to_free() {
    let first = json!({"type": "turn", "usage": {"input_tokens": 20_000}});
    let events = [vec![first], rounds(&cut(24_000, 21_000), 15, fresh)].concat();
    assert_eq!(found(&Story::new().tell(events), Thrash), []);
}

#[test]
fn compacting_again_and_again_with_no_turn_between_is_thrash() {
    let dropping_nothing = json!({"type": "compaction", "pre_compaction_message_count": 8, "dropped_message_count": 0});
    for boundary in [dropping_nothing, opaque(), cut(100_000, 9_000)] {
        assert_eq!(found(&after_gardening(vec![boundary; 25]), Thrash), [(4, true)]);
    }
    let in_stages =
        [cut(160_000, 80_000), cut(80_000, 40_000), cut(40_000, 20_000), cut(20_000, 9_000)];
    assert_eq!(found(&after_gardening(in_stages), Thrash), []);
    // This agent reports its compactions and nothing else.
    assert_eq!(found(&Story::new().tell(vec![opaque(); 25]), Thrash), []);
}
