use std::time::Duration;

use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::finding::FindingKind::{CacheCollapse, TailGrowth};
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Head;
use seamwatch_model::recommendation::Action;
use seamwatch_model::rent::BustsByCause;
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use serde_json::{Value, json};

use crate::story::{Story, kinds};

fn billed(input: u64, read: u64, write: u64) -> Value {
    let usage =
        json!({"input_tokens": input, "cache_read_tokens": read, "cache_write_tokens": write});
    json!({"type": "turn", "model": "large", "usage": usage})
}

fn with(mut event: Value, field: &str, value: Value) -> Value {
    event[field] = value;
    event
}

/// Turns on a prompt that grows by 500 tokens each time: `x` misses the cache and `.` hits it.
fn pattern(marks: &str) -> Vec<Value> {
    let turn = |(mark, prompt): (char, u64)| match mark {
        'x' => billed(0, 1_000, prompt - 1_000),
        _ => billed(0, prompt - 500, 500),
    };
    marks.chars().zip((60_000..).step_by(500)).map(turn).collect()
}

/// Turns whose tail grows by `pace` each time behind a read that stays put.
fn stuck(turns: u64, pace: u64) -> impl Iterator<Item = Value> {
    (0..turns).map(move |turn| billed(turn * pace, 90_000, 0))
}

fn findings(events: impl IntoIterator<Item = Value>) -> Vec<Finding> {
    Story::new().tell(events).overview.findings
}

fn states(events: impl IntoIterator<Item = Value>) -> Vec<(FindingKind, bool)> {
    findings(events).iter().map(|found| (found.kind, found.repaired)).collect()
}

#[test]
fn rent_is_totalled_for_the_session_and_each_generation() {
    let session = Story::new().tell([
        billed(0, 0, 30_000),
        billed(200, 30_000, 800),
        billed(0, 2_000, 30_000),
        json!({"type": "compaction"}),
        billed(0, 0, 20_000),
    ]);
    let rent = &session.overview.rent;
    assert_eq!((rent.turns, rent.prompt_tokens, rent.tail_tokens), (4, 113_000, 81_000));
    assert_eq!((rent.avoidable_tokens, rent.cache_busts, rent.estimated_turns), (29_000, 1, 0));
    assert_eq!((rent.cost_tokens, rent.cost), (200.0 + 80_800.0 * 1.25, None));
    assert_eq!(session.boundaries[0].rent.tail_tokens, 61_000);
    assert_eq!(session.overview.generation_rent.tail_tokens, 20_000);
}

#[test]
fn a_bust_exceeds_both_half_the_last_prompt_and_ten_thousand_tokens() {
    for (prompt, missed, busts) in
        [(40_000, 20_000, 0), (40_000, 20_001, 1), (12_000, 10_000, 0), (12_000, 10_001, 1)]
    {
        let turns = [billed(0, 0, prompt), billed(0, prompt - missed, missed)];
        let rent = Story::new().tell(turns).overview.rent;
        assert_eq!((rent.avoidable_tokens, rent.cache_busts), (missed, busts));
    }
}

#[test]
fn nothing_is_avoidable_after_an_inferred_boundary_or_a_restore() {
    let restore = json!({"type": "checkpoint", "ref": "a", "restored": true});
    let turns = [billed(0, 0, 150_000), billed(0, 0, 50_000), restore, billed(0, 0, 50_000)];
    let session = Story::new().tell(turns);
    assert_eq!(session.overview.rent.avoidable_tokens, 0);
    assert_eq!(session.boundaries[0].rent.prompt_tokens, 150_000);
}

#[test]
fn each_bust_has_a_likely_cause() {
    let mut story = Story::new();
    story.tell(pattern(".x"));
    story.pause(Duration::from_secs(300));
    story.tell(pattern("x"));
    let session = story.tell([with(billed(0, 0, 61_000), "model", json!("small"))]);
    let expected = BustsByCause { idle: 1, model_change: 1, prefix_change: 1 };
    assert_eq!(session.overview.rent.busts_by_cause, expected);
    assert_eq!(session.overview.findings, []);
}

#[test]
fn a_defaulted_timestamp_shows_no_pause() {
    let (settings, mut head) = (Settings::default(), Head::EMPTY);
    let mut analyzer = crate::Analyzer::new(SessionKey::new("a", "s"));
    for (hour, turn) in (0..).zip(pattern(".xxx")) {
        let turn = with(with(turn, "agent", json!("a")), "session", json!("s"));
        let event: Event = serde_json::from_value(turn).unwrap();
        let arrival = Timestamp::default() + Duration::from_secs(hour * 3_600);
        analyzer.observe(&head.admit(event, arrival), &settings, &Judgements::default());
    }
    assert_eq!(kinds(&analyzer.overview(&settings).findings), [CacheCollapse]);
}

#[test]
fn configured_prices_give_money() {
    let prices = toml::from_str("large = { input = 4, cache_write = 8 }").unwrap();
    let unpriced = with(billed(1_000_000, 0, 0), "model", json!("small"));
    let session = Story::with(Settings { prices, ..Settings::default() })
        .tell([billed(500_000, 0, 250_000), unpriced]);
    assert_eq!(session.overview.rent.cost, Some(4.0));
}

#[test]
fn missing_usage_is_estimated_and_marked() {
    let call = json!([{"name": "read", "target": "a.rs", "output_tokens": 900}]);
    let session = Story::new().tell([
        json!({"type": "user", "text": "x".repeat(400)}),
        json!({"type": "turn", "tools": call}),
        json!({"type": "turn"}),
    ]);
    let rent = session.overview.rent;
    assert_eq!((rent.prompt_tokens, rent.tail_tokens), (100 + 1_002, 100 + 902));
    assert_eq!((rent.estimated_turns, rent.avoidable_tokens), (2, 0));
}

#[test]
fn the_cache_rules_pass_over_estimates_and_empty_usage() {
    let gaps = [json!({"type": "turn", "text": "Thinking."}), billed(0, 0, 0)];
    let turns = pattern(".xxx").into_iter().flat_map(|turn| [turn].into_iter().chain(gaps.clone()));
    let session = Story::new().tell(turns);
    assert_eq!(session.overview.rent.cache_busts, 3);
    assert_eq!(kinds(&session.overview.findings), [CacheCollapse]);
}

#[test]
fn three_busts_in_a_row_are_a_collapse_until_the_read_advances() {
    assert_eq!(states(pattern(".xx.xx.")), []);
    assert_eq!(states(pattern(".xxxxxx")), [(CacheCollapse, false)]);
    assert_eq!(states(pattern(".xxx.x")), [(CacheCollapse, true)]);
    assert_eq!(states(pattern(".xxx.xxx")), [(CacheCollapse, true), (CacheCollapse, false)]);
    let creeping = pattern(".xxx").into_iter().chain([billed(0, 1_200, 61_000)]);
    assert_eq!(states(creeping), [(CacheCollapse, false)]);
}

#[test]
fn frequent_scattered_busts_are_one_collapse() {
    assert_eq!(states(pattern(&"....x".repeat(8))), []);
    assert_eq!(states(pattern(&".x".repeat(30))), [(CacheCollapse, false)]);
    assert_eq!(states(pattern(&"..x".repeat(20))), [(CacheCollapse, false)]);
    assert_eq!(states(pattern(&(".x".repeat(8) + "....."))), [(CacheCollapse, true)]);
}

#[test]
fn a_few_busts_are_a_collapse_if_they_cost_enough() {
    let spells = |prompt: u64, quiet: u64| {
        let turn = move |number: u64| match prompt + 500 * number {
            prompt if number % 10 == 9 && number < 40 => billed(0, 1_000, prompt - 1_000),
            prompt => billed(0, prompt - 500, 500),
        };
        (0..40 + quiet).map(turn)
    };
    assert_eq!(states(spells(100_000, 0)), []);
    assert_eq!(findings(spells(200_000, 0))[0].evidence["wasted_tokens"], 842_000);
    assert_eq!(states(spells(200_000, 19)), [(CacheCollapse, false)]);
    assert_eq!(states(spells(200_000, 20)), [(CacheCollapse, true)]);
}

#[test]
fn a_session_that_never_used_a_cache_has_no_cache_findings() {
    assert_eq!(states((0..30).map(|turn| billed(50_000 + turn * 2_000, 0, 0))), []);
}

#[test]
fn a_collapse_names_its_step_and_its_saving() {
    let session = Story::new().tell(pattern(".xxx"));
    let evidence = &session.overview.findings[0].evidence;
    assert_eq!(
        (&evidence["remedy"], &evidence["ladder_step"]),
        (&json!("stable_prefix"), &json!(1))
    );
    let saving = json!({"tail_tokens": 59_500, "cost_tokens": 68_425.0, "cost": null});
    assert_eq!(evidence["saving_per_turn"], saving);
    let advice = session.overview.recommendation;
    assert_eq!(advice.action, Action::Investigate);
    assert!(advice.text.contains("prefix stable: that saves about 59,500"), "{}", advice.text);

    let pruned = findings((0..4).map(|turn| billed(0, 1_000, 60_000 - turn * 300)));
    assert_eq!(pruned[0].evidence["remedy"], "prune_in_batches");
    let switching = (0..4).map(|turn| with(billed(0, 0, 60_000), "model", json!(turn.to_string())));
    assert_eq!(findings(switching)[0].evidence["cause"], "model_change");
}

#[test]
fn a_tail_must_grow_for_ten_turns_and_by_over_ten_thousand_tokens() {
    assert_eq!(states(stuck(9, 3_000)), []);
    assert_eq!(states(stuck(10, 3_000)), [(TailGrowth, false)]);
    assert_eq!(states(stuck(21, 500)), []);
    assert_eq!(states(stuck(40, 500)), [(TailGrowth, false)]);
    assert_eq!(states(stuck(10, 3_000).chain([billed(0, 117_000, 9)])), [(TailGrowth, true)]);
}

#[test]
fn a_pause_a_falling_tail_or_a_boundary_starts_the_count_again() {
    let mut story = Story::new();
    story.tell(stuck(6, 3_000));
    story.pause(Duration::from_secs(400));
    assert_eq!(story.tell(stuck(12, 3_000).skip(6)).overview.findings, []);
    for between in [billed(14_000, 90_000, 0), json!({"type": "compaction"})] {
        assert_eq!(states(stuck(6, 3_000).chain([between]).chain(stuck(12, 3_000).skip(6))), []);
    }
}

#[test]
fn tail_growth_names_the_step_that_fits() {
    let remedy = |turns: Vec<Value>| findings(turns)[0].evidence["remedy"].clone();
    assert_eq!(remedy(stuck(10, 3_000).collect()), "stable_prefix");
    assert_eq!(remedy((0..10).map(|n| billed(5, 90_000, n * 3_000)).collect()), "prune_in_batches");

    let mut turns: Vec<_> = stuck(10, 3_000).collect();
    turns[2]["tools"] =
        json!([{"name": "bash", "target": "cat build.log", "output_tokens": 15_000}]);
    turns[4]["tools"] = json!([{"name": "read", "target": "small.rs", "output_tokens": 300}]);
    let found = &findings(turns)[0];
    assert_eq!(found.evidence["remedy"], "spill_output");
    assert!(
        found.message.contains("from `bash cat build.log` (15,000). Spill"),
        "{}",
        found.message
    );
}

#[test]
fn huge_counts_saturate() {
    let rent = Story::new().tell(vec![billed(u64::MAX, 7, u64::MAX); 12]).overview.rent;
    assert_eq!(rent.prompt_tokens, u64::MAX);
    assert!(rent.cost_tokens.is_finite());
}

#[test]
fn a_pause_excuses_a_bust_only_once_most_of_the_cache_has_expired() {
    for (lasting, minutes, is_idle) in [
        (0, 6, true),
        (5_000, 6, true),
        (60_000, 6, false),
        (60_000, 59, false),
        (60_000, 60, true),
    ] {
        let mut first = billed(0, 0, 60_000);
        first["usage"]["cache_write_1h_tokens"] = json!(lasting);
        let mut story = Story::new();
        story.tell([first, billed(10, 60_000, 0)]);
        story.pause(Duration::from_secs(minutes * 60));
        let busts = story.tell([billed(0, 0, 61_000)]).overview.rent.busts_by_cause;
        assert_eq!((busts.idle, busts.prefix_change), (is_idle.into(), (!is_idle).into()));
    }
}
