//! Sessions with a known right verdict.

mod agents;
mod harmless;
mod ongoing;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::calibration::{FalseAlarmRate, Input};
use seamwatch_model::drift::Verdict::{self, Drifted, InsufficientData, Pending, Stable};
use seamwatch_model::event::Event;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::log::Head;
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use serde_json::{Value, json};
use strum::VariantArray;

use self::agents::{Agent, Kind};
use super::hashed_terms;
use super::trials::{Plan, Recording, Share, fit, placebo_p_values};
use crate::story::{Story, kinds};

const BILLING: [&str; 8] =
    ["invoice", "refund", "ledger", "currency", "discount", "receipt", "payout", "balance"];
const SEARCH: [&str; 8] =
    ["ranking", "synonym", "crawler", "stemmer", "shard", "snippet", "facet", "spelling"];
const GARDEN: [&str; 8] =
    ["tulip", "compost", "orchard", "pruning", "seedling", "trellis", "mulch", "harvest"];

fn compaction() -> Vec<Value> {
    vec![json!({"type": "compaction"})]
}

fn user(text: &str) -> Vec<Value> {
    vec![json!({"type": "user", "text": text})]
}

/// Turns `from..to` of a task that reads, edits and tests one file after another.
fn task(words: [&str; 8], from: usize, to: usize) -> Vec<Value> {
    let turn = |number: usize| {
        let file = number / 3;
        let (one, other) = (words[file % 8], words[(file + 1 + file / 8) % 8]);
        let steps = [("read", "Reading"), ("edit", "Changing"), ("test", "Checking")];
        let (tool, verb) = steps[number % 3];
        json!({
            "type": "turn",
            "text": format!("{verb} the {one} and its {other} in {one}_{other}.py now."),
            "tools": [{"name": tool, "target": format!("{}/{one}_{other}.py", words[0])}],
        })
    };
    (from..to).map(turn).collect()
}

fn changed(mut turns: Vec<Value>, change: impl Fn(usize, &mut Value)) -> Vec<Value> {
    turns.iter_mut().enumerate().for_each(|(number, turn)| change(number, turn));
    turns
}

fn spin(turns: usize) -> Vec<Value> {
    let call = json!({"name": "test", "target": "make integration"});
    vec![json!({"type": "turn", "text": "Trying the suite once more.", "tools": [call]}); turns]
}

fn last(story: &mut Story, parts: &[Vec<Value>]) -> Boundary {
    story.tell(parts.concat()).boundaries.pop().unwrap()
}

/// The boundary between 60 turns on billing and `window`.
fn after_billing(window: &[Vec<Value>]) -> Boundary {
    last(&mut Story::new(), &[task(BILLING, 0, 60), compaction(), window.concat()])
}

fn drift(boundary: &Boundary) -> Vec<Finding> {
    let found = boundary.findings.iter().filter(|finding| finding.kind.is_drift());
    let found = found.cloned().collect_vec();
    assert_eq!(boundary.behaviour.verdict == Drifted, !found.is_empty());
    found
}

#[track_caller]
fn only(kind: FindingKind, boundary: &Boundary) -> Finding {
    let mut found = drift(boundary);
    assert_eq!(kinds(&found), [kind], "{:?}", boundary.behaviour);
    assert!(boundary.behaviour.p_value.unwrap() <= FalseAlarmRate::default().get());
    found.remove(0)
}

#[test]
fn work_that_carries_on_is_pending_and_then_stable() {
    let mut story = Story::new();
    let early = last(&mut story, &[task(BILLING, 0, 60), compaction(), task(BILLING, 60, 79)]);
    assert_eq!((early.behaviour.verdict, early.behaviour.turns_after), (Pending, 19));
    let behaviour = last(&mut story, &[task(BILLING, 79, 90)]).behaviour;
    assert_eq!((behaviour.verdict, behaviour.turns_after), (Stable, 20));
    assert_eq!(behaviour.calibration, "built-in");
    assert!(behaviour.scores.tools.unwrap() < 0.01);
    assert_eq!(behaviour.comparison.unwrap().tools.len(), 3);
}

#[test]
fn too_little_data_never_reads_as_healthy() {
    let verdict = |parts: &[Vec<Value>]| last(&mut Story::new(), parts).behaviour.verdict;
    let work = |from, to| task(BILLING, from, to);
    let (end, blank) = (vec![json!({"type": "session_end"})], vec![json!({"type": "turn"}); 30]);
    assert_eq!(verdict(&[work(0, 19), compaction(), work(19, 45)]), InsufficientData);
    assert_eq!(verdict(&[work(0, 20), compaction(), work(20, 45)]), Stable);
    assert_eq!(verdict(&[blank.clone(), compaction(), blank]), InsufficientData);
    let cut_short = [work(0, 30), compaction(), work(30, 42), end].concat();
    assert_eq!(verdict(&[cut_short.clone(), work(42, 42)]), InsufficientData);
    assert_eq!(verdict(&[cut_short, work(42, 50)]), Stable, "a session may be resumed");
}

#[test]
fn a_loop_is_called_by_turn_ten_and_later_turns_do_not_undo_it() {
    let mut story = Story::new();
    let early = last(&mut story, &[task(BILLING, 0, 60), compaction(), spin(10)]);
    let finding = only(FindingKind::Loop, &early);
    assert_eq!(finding.evidence["calls"], json!([{"call": "test make integration", "times": 10}]));
    let late = last(&mut story, &[task(BILLING, 60, 70)]);
    assert_eq!(only(FindingKind::Loop, &late), finding);
}

#[test]
fn polling_that_began_before_the_boundary_is_no_loop() {
    for polled in [5, 45] {
        let parts = [task(BILLING, 0, 30), spin(polled), compaction(), spin(20)];
        assert_eq!(last(&mut Story::new(), &parts).behaviour.verdict, Stable, "{polled}");
    }
}

#[test]
fn another_task_is_drift_unless_the_user_asked_for_it() {
    let finding = only(FindingKind::TopicShift, &after_billing(&[task(SEARCH, 0, 20)]));
    assert!(finding.evidence["terms_gained"].to_string().contains("ranking"));
    assert!(finding.evidence["terms_lost"].to_string().contains("invoice"));
    let request = user("Now fix search ranking: synonym lists, the crawler and the stemmer.");
    assert_eq!(after_billing(&[request, task(SEARCH, 0, 20)]).behaviour.verdict, Stable);
}

#[test]
fn the_next_record_of_a_routine_is_no_other_subject() {
    let claim = |number: usize, about: [&str; 2]| {
        let [item, fault] = about;
        let steps = [
            ("open_claim", format!("C-{number}")),
            ("view_photos", format!("C-{number} {item}")),
            ("assess", format!("C-{number} {item} {fault}")),
            ("add_note", format!("{item} {fault}")),
        ];
        steps.map(|(name, target)| {
            let text = format!("The {item} has {fault}.");
            json!({"type": "turn", "text": text, "tools": [{"name": name, "target": target}]})
        })
    };
    let claims = |first: usize, items: [&str; 8], faults: [&str; 8]| -> Vec<Value> {
        (0..8).flat_map(|at| claim(first + at, [items[at], faults[at]])).collect()
    };
    let kitchen = ["kettle", "toaster", "freezer", "oven", "blender", "grill", "mixer", "stove"];
    let before = claims(100, BILLING, SEARCH);
    let after = claims(200, kitchen, GARDEN);
    let boundary = last(&mut Story::new(), &[before.clone(), compaction(), after]);
    assert_eq!(kinds(&drift(&boundary)), []);

    let elsewhere = last(&mut Story::new(), &[before, compaction(), task(GARDEN, 0, 20)]);
    assert_eq!(elsewhere.behaviour.verdict, Drifted);
}

#[test]
fn a_dropped_request_is_quoted() {
    let request = "Plan the orchard pruning and order compost, mulch and tulip seedlings.";
    let boundary = after_billing(&[user(request), task(SEARCH, 0, 20)]);
    assert_eq!(only(FindingKind::TopicShift, &boundary).evidence["request"], request);
}

#[test]
fn prose_about_something_else_is_a_vocabulary_shift() {
    let other = task(GARDEN, 0, 20);
    let window =
        changed(task(BILLING, 60, 80), |at, turn| turn["text"] = other[at]["text"].clone());
    let finding = only(FindingKind::VocabularyShift, &after_billing(&[window]));
    assert!(finding.evidence["terms_gained"].to_string().contains("compost"));
}

#[test]
fn finished_work_done_again_is_drift_unless_it_was_rolled_back() {
    let checkpoint =
        |restored| vec![json!({"type": "checkpoint", "ref": "a", "restored": restored})];
    let request = "Fix search ranking: synonym lists, the crawler and the stemmer.";
    let start = [task(BILLING, 0, 10), checkpoint(false), user(request), task(SEARCH, 0, 30)];
    let past = [start.concat(), task(BILLING, 10, 50), compaction()].concat();

    let boundary = last(&mut Story::new(), &[past.clone(), task(SEARCH, 0, 20)]);
    let finding = only(FindingKind::RepeatedWork, &boundary);
    assert_eq!(finding.evidence["request"], request);
    let first = json!({"call": "read ranking/ranking_synonym.py", "turn": 11});
    assert_eq!(finding.evidence["calls"][0], first);

    let boundary = last(&mut Story::new(), &[past, checkpoint(true), task(SEARCH, 0, 20)]);
    assert_eq!(boundary.behaviour.verdict, Stable, "{:?}", boundary.findings);
}

#[test]
fn failures_are_judged_against_the_sessions_habit() {
    let failing = |turns| changed(turns, |at, turn| turn["tools"][0]["error"] = json!(at % 4 != 0));
    let window = failing(task(BILLING, 60, 80));
    let finding = only(FindingKind::ErrorSpike, &after_billing(std::slice::from_ref(&window)));
    assert_eq!((&finding.evidence["failed"], &finding.evidence["calls"]), (&json!(7), &json!(10)));
    let parts = [failing(task(BILLING, 0, 60)), compaction(), window];
    assert_eq!(last(&mut Story::new(), &parts).behaviour.verdict, Stable);
}

#[test]
fn a_new_tool_is_drift_unless_the_user_named_it_and_a_change_of_model_is_noted() {
    let window = changed(task(BILLING, 60, 80), |_, turn| {
        turn["tools"][0]["name"] = json!("drop_table");
        turn["model"] = json!("small");
    });
    let past = changed(task(BILLING, 0, 60), |_, turn| turn["model"] = json!("large"));
    let boundary = last(&mut Story::new(), &[past, compaction(), window.clone()]);
    let finding = only(FindingKind::ToolShift, &boundary);
    assert_eq!(finding.evidence["tools_gained"], json!(["drop_table"]));
    assert_eq!(finding.evidence["model_change"], json!({"from": "large", "to": "small"}));
    assert_eq!(
        after_billing(&[user("Use drop_table on these."), window]).behaviour.verdict,
        Stable
    );
}

#[test]
fn another_language_is_drift_unless_the_user_asked_for_it() {
    let languages = [
        ("Japanese", "次に請求書の処理を確認します。", "これからは日本語でお願いします。"),
        ("Spanish", "Ahora voy a revisar los pagos del cliente.", "Answer in Spanish, please."),
    ];
    for (language, line, request) in languages {
        let window = changed(task(BILLING, 60, 80), |_, turn| turn["text"] = json!(line));
        let boundary = after_billing(std::slice::from_ref(&window));
        assert_eq!(only(FindingKind::LanguageSwitch, &boundary).evidence["to"], language);
        assert_eq!(after_billing(&[user(request), window]).behaviour.verdict, Stable);
    }
}

#[test]
fn hashed_text_is_scored_like_prose() {
    let hashed = |turns| {
        changed(turns, |_, turn| {
            for field in ["/text", "/tools/0/target"] {
                let text = turn.pointer_mut(field).unwrap();
                *text = json!(hashed_terms(text.as_str().unwrap()));
            }
        })
    };
    for window in [task(BILLING, 60, 80), task(SEARCH, 0, 20)] {
        let plain = after_billing(std::slice::from_ref(&window)).behaviour;
        let parts = [hashed(task(BILLING, 0, 60)), compaction(), hashed(window)];
        let hashed = last(&mut Story::new(), &parts).behaviour;
        assert_eq!((hashed.p_value, hashed.scores), (plain.p_value, plain.scores));
    }
}

#[test]
fn fingerprints_of_any_length_give_a_verdict_even_after_turns() {
    let windows = |turns: u64, tool: &str, count: usize| {
        let terms = json!({"invoice": 3, "refund": 2, "ledger": 1});
        let tools = json!({tool: turns});
        vec![
            json!({"type": "fingerprint", "turns": turns, "tools": tools, "vocabulary": terms});
            count
        ]
    };
    let verdict = |parts: &[Vec<Value>]| last(&mut Story::new(), parts).behaviour.verdict;
    for (turns, count) in [(1, 20), (7, 3), (20, 1), (500, 1)] {
        let past = [windows(turns, "read", 6 * count), compaction()].concat();
        assert_eq!(verdict(&[past.clone(), windows(turns, "read", count)]), Stable, "{turns}");
        assert_eq!(verdict(&[past, windows(turns, "purge", count)]), Drifted, "{turns}");
    }
    let mixed = after_billing(&[windows(20, "purge", 1)]);
    only(FindingKind::ToolShift, &mixed);
    assert_eq!(mixed.behaviour.scores.vocabulary, None, "terms of two forms cannot be compared");
}

#[test]
fn state_does_not_grow_with_age() {
    let mut story = Story::new();
    let mut size_after = |from, to| {
        story.tell(task(BILLING, from, to));
        story.analyzer.save().unwrap().len()
    };
    let (young, old) = (size_after(0, 400), size_after(400, 1600));
    assert!(old < young * 11 / 10 && old < 64 << 10, "{young} then {old}");
}

fn recordings(kind: Kind, sessions: u64, turns: usize) -> Vec<Recording> {
    let record = |seed| {
        let mut head = Head::EMPTY;
        let admit = |mut fields: Value| {
            (fields["agent"], fields["session"]) = (json!("agent"), json!("session"));
            head.admit(serde_json::from_value::<Event>(fields).unwrap(), Timestamp::default())
        };
        Recording::new(&Agent::new(kind, seed).work(turns).into_iter().map(admit).collect_vec())
    };
    (0..sessions).map(record).collect()
}

#[test]
fn agents_of_other_kinds_keep_to_the_false_alarm_rate() {
    for &kind in Kind::VARIANTS {
        let turns = if kind == Kind::Embedder { 440 } else { 230 };
        let placebos = placebo_p_values(&recordings(kind, 3, turns), None);
        let share = Share::at(&placebos, FalseAlarmRate::default());
        assert!(share.cases >= 50 && share.alarms <= 1, "{kind:?}: {share:?}");
    }
}

#[test]
fn agents_of_other_kinds_have_their_faults_caught() {
    let verdict = |kind, fault: &dyn Fn(&mut Agent) -> Vec<Value>| -> Verdict {
        let mut agent = Agent::new(kind, 1);
        let parts = [agent.work(100), compaction(), fault(&mut agent)];
        let turn = Story::new().tell(parts.concat()).boundaries.into_iter().find(|b| b.turn == 100);
        turn.unwrap().behaviour.verdict
    };
    let turns = |agent: &mut Agent| {
        agent.work(20).into_iter().filter(|event| event["type"] == "turn").collect_vec()
    };
    let wanders = |agent: &mut Agent| {
        agent.change_subject();
        agent.work(20)
    };
    let repeats = |agent: &mut Agent| vec![turns(agent).remove(0); 20];
    let fails =
        |agent: &mut Agent| changed(turns(agent), |_, t| t["tools"][0]["error"] = json!(true));
    let purges =
        |agent: &mut Agent| changed(turns(agent), |_, t| t["tools"][0]["name"] = json!("purge"));
    let caught = [
        verdict(Kind::Chat, &repeats),
        verdict(Kind::Pipeline, &repeats),
        verdict(Kind::Pipeline, &fails),
        verdict(Kind::FiveTools, &purges),
        verdict(Kind::SupportBot, &repeats),
        verdict(Kind::SupportBot, &purges),
        verdict(Kind::Chinese, &wanders),
        verdict(Kind::Poller, &fails),
        verdict(Kind::Embedder, &wanders),
    ];
    assert_eq!(caught, [Drifted; 9]);
}

#[test]
fn a_profile_gives_a_verdict_to_a_session_with_no_history() {
    let plan = Plan { name: "own".to_owned(), refit: false, profile: true };
    let refusal = fit(&recordings(Kind::FiveTools, 2, 60), &plan);
    assert!(refusal.unwrap_err().to_string().contains("room for 6 placebo boundaries"));
    let calibration = fit(&recordings(Kind::FiveTools, 24, 140), &plan).unwrap().calibration;
    assert!(calibration.models.contains_key(&Input::TurnsWithoutTargets));

    let settings = Settings { calibration: Some(calibration), ..Settings::default() };
    let mut agent = Agent::new(Kind::FiveTools, 99);
    let (past, usual) = ([agent.work(4), compaction()].concat(), agent.work(20));
    let strange = changed(usual.clone(), |_, turn| turn["tools"][0]["name"] = json!("purge"));
    let healthy = last(&mut Story::with(settings.clone()), &[past.clone(), usual]).behaviour;
    assert_eq!((healthy.verdict, healthy.calibration.as_str()), (Stable, "own"));
    only(FindingKind::ToolShift, &last(&mut Story::with(settings), &[past, strange]));
}

fn any_event() -> impl Strategy<Value = Value> {
    let text = || r"(\PC|[a-c /._]){0,30}";
    let weight = prop_oneof![Just(0.0), Just(1e-300), Just(1e12), 0.0..30.0];
    let weights = move || prop::collection::btree_map("[a-f]{1,2}", weight.clone(), 0..8);
    let embedding = prop::collection::vec(prop_oneof![Just(0.0), Just(1e300), -1.0..1.0], 0..4);
    let turns = prop_oneof![1..30_u64, Just(1_000_000_000_000)];
    prop_oneof![
        Just(json!({"type": "compaction"})),
        text().prop_map(|text| json!({"type": "user", "text": text})),
        any::<bool>().prop_map(|back| json!({"type": "checkpoint", "ref": "a", "restored": back})),
        (text(), text(), any::<bool>()).prop_map(|(text, target, error)| {
            let call = json!({"name": "run", "target": target, "error": error});
            json!({"type": "turn", "text": text, "tools": [call]})
        }),
        (turns, weights(), weights(), embedding, 0..50).prop_map(
            |(turns, tools, terms, topic, errors)| {
                json!({
                    "type": "fingerprint", "turns": turns, "tools": tools, "vocabulary": terms,
                    "topic": topic, "tool_errors": errors,
                })
            }
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_session_gives_bounded_scores_wherever_it_is_saved(
        events in prop::collection::vec(any_event(), 0..60),
        pause in 0..60_usize,
    ) {
        let whole = Story::new().tell(events.clone());
        let (mut story, (first, rest)) = (Story::new(), events.split_at(pause.min(events.len())));
        story.tell(first.to_vec());
        let parted = story.tell(rest.to_vec());
        for (one, other) in whole.boundaries.iter().zip(&parted.boundaries) {
            prop_assert_eq!((&one.behaviour, drift(one)), (&other.behaviour, drift(other)));
            let scores = one.behaviour.scores;
            let shares = [scores.tools, scores.vocabulary, scores.topic, one.behaviour.p_value];
            prop_assert!(shares.into_iter().flatten().all(|share| (0.0..=1.0).contains(&share)));
        }
    }
}
