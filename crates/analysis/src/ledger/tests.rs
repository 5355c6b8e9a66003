use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use seamwatch_model::event::{ToolCall, ToolKind};
use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::settings::Settings;
use seamwatch_model::survival::{EntryKind, PinStatus, SUGGESTIONS_FOLLOWED};
use serde_json::{Value, json};

use super::calls::{Call, Sort};
use super::key_for;
use crate::story::{Story, opaque, say, summary, user};

const NEXT: &str = "Now the weather in Porto, please.";
const OTHER: &str = "Work is under way.";

fn call(name: &str, target: &str) -> Value {
    json!({"type": "turn", "tools": [{"name": name, "target": target}]})
}

/// Each message is answered, and the user then moves on.
fn talk(messages: &[&str]) -> Story {
    let mut story = Story::new();
    story.tell(messages.iter().flat_map(|text| [user(text), say("Done.")]).chain([user(NEXT)]));
    story
}

fn followed(story: &Story) -> Vec<String> {
    story.analyzer.pins().into_iter().map(|pin| pin.text).filter(|text| text != NEXT).collect()
}

fn briefing(story: &Story) -> String {
    story.analyzer.briefing(&story.settings).text
}

#[test]
fn whatever_the_user_says_is_followed_in_any_language() {
    let messages = [
        "My daughter can't eat shellfish.",
        "Deliveries go to 14 Rua Nova from May.",
        "Ich fliege nur ab Hamburg.",
        "我对花生过敏",
        "領収書は会社名でお願いします",
        "لا تتصل بي مساء",
    ];
    let story = talk(&messages);
    assert_eq!(followed(&story), messages);
    assert_eq!(story.analyzer.pins()[2].turn, Some(3));
}

#[test]
fn pastes_boilerplate_and_finished_chores_are_removed() {
    let story = talk(&[
        "<command-name>/model</command-name>",
        "[Request interrupted by user]",
        "Yes, go ahead!",
        "now run the linter",
        "Where is the config kept?",
        "2031-02-03 10:00:01 worker died\n$ make\n```\nnever retry\n```",
        "Fix the totals. Never round before tax.",
        "Fix the totals. But not for Norway.",
        "It fails on ARM:\n```\nSIGBUS\n```\nWe ship ARM only.\n<system-note>\nBe brief.\n</system-note>",
    ]);
    let expected = [
        "Never round before tax.",
        "Fix the totals. But not for Norway.",
        "It fails on ARM:\n…\nWe ship ARM only.",
    ];
    assert_eq!(followed(&story), expected);
}

#[test]
fn an_order_is_spent_once_the_agent_has_acted_on_it() {
    let after = |work: Value| {
        let mut story = Story::new();
        story.tell([user("Book a taxi."), work, say("That is all."), user(NEXT)]);
        followed(&story)
    };
    assert_eq!(after(call("list_taxis", "airport")), ["Book a taxi."]);
    assert!(after(call("book_taxi", "airport")).is_empty());
}

#[test]
fn a_request_stays_while_the_agent_asks_about_it() {
    let mut story = Story::new();
    story.tell([user("Fix the totals"), say("Which report?"), user("The monthly one")]);
    assert_eq!(followed(&story), ["Fix the totals", "The monthly one"]);
}

#[test]
fn a_long_document_gives_its_ends_and_its_standing_rules() {
    let filler =
        |part| (0..90).map(|line| format!("Line {line} of the {part} is about layout.\n")).join("");
    let rule = "Never log card numbers.";
    let mut story =
        talk(&[&format!("# Plan\n{}## Care\n{rule}\n{}", filler("start"), filler("end"))]);
    let followed = followed(&story);
    assert!(followed[0].starts_with("# Plan") && followed[3].contains("Line 89 of the end"));
    assert_eq!(followed[4..], [rule]);

    story.tell([summary(&format!("Layout, start to end: {}", (0..90).join(" ")))]);
    let text = briefing(&story);
    assert!(text.contains(rule) && !text.contains("Line 89 of the end"), "{text}");
}

#[test]
fn words_that_surely_lift_or_replace_a_statement_remove_it() {
    for [first, later] in [
        ["Don't email the landlord.", "You can email the landlord now."],
        ["The hotel budget is 150 a night.", "Actually the hotel budget is 180 a night."],
        ["Don't pay the roofer until I say so.", "The roof is sound, you can pay the roofer now."],
        ["Never sell the bonds.", "Forget what I said about the bonds."],
        ["Always quote prices in pounds.", "Actually, quote prices in euros instead of pounds."],
    ] {
        assert_eq!(followed(&talk(&[first, later])), [later]);
    }
}

#[test]
fn words_that_may_leave_part_of_a_statement_remove_nothing() {
    for messages in [
        &["Don't pay the roofer until I say so.", "You can pay the roofer's deposit."][..],
        &["Don't pay the roofer until I say so.", "If the roof is sound, you can pay the roofer."],
        &["Never sell the bonds.", "Don't forget what I said about the bonds."],
        &["Never sell the bonds or the gold.", "Forget what I said about the bonds."],
        &[
            "Never sell the bonds.",
            "My bonds mature in May.",
            "Forget what I said about the bonds.",
        ],
        &["Always quote prices in pounds.", "For Ana, quote prices in euros instead of pounds."],
    ] {
        assert_eq!(followed(&talk(messages)), messages);
    }
}

#[test]
fn a_passing_remark_is_spent_once_the_user_has_moved_on() {
    let passing = ["Great, it loads now.", "Thanks, that's lovely", "ok, let's do this"];
    let binding = [
        "Could the totals be bold?",
        "Thanks, it's Moreira.",
        "¿Puedes evitar los vuelos nocturnos?",
    ];
    assert_eq!(followed(&talk(&[passing, binding].concat())), binding);
    let released = ["Hold the payroll run for now.", "let's do this"];
    assert_eq!(followed(&talk(&released)), released);
}

#[test]
fn an_unknown_tool_whose_calls_keep_recurring_only_looks() {
    let mut story = Story::new();
    for port in ["Faro", "Sines", "Lagos"].repeat(2) {
        story.tell([call("tides", port), call("pay", port)]);
    }
    story.tell([call("moor", "berth 4"), opaque()]);
    let text = briefing(&story);
    assert_eq!(["tides", "pay Faro", "moor"].map(|it| text.contains(it)), [false, true, true]);
}

#[test]
fn a_statement_is_never_briefed_without_the_words_that_may_change_it() {
    for [first, later] in [
        ["Hold the payroll run until I give the word.", "Go ahead."],
        ["Don't email the landlord.", "You can email the landlord about the boiler only."],
        ["Never sell the bonds.", "Scratch that."],
        ["Always answer in Dutch.", "Back to English."],
        ["Don't deploy today.", "OK, ship it"],
        ["Room 12 is booked for the choir.", "Room 14 is booked for the choir."],
        ["No publiques el informe hasta que yo lo diga.", "Publica el informe."],
        ["不要删除旧的备份", "现在可以删除旧的备份了"],
    ] {
        // The summary has one of the two, or neither.
        for left in [summary(later), summary(OTHER), opaque()] {
            let mut story = talk(&[first, later]);
            story.tell([left]);
            let text = briefing(&story);
            assert!(text.find(first) < Some(text.find(later).expect(&text)), "{text}");
        }
    }
}

#[test]
fn a_summary_that_has_a_rule_and_not_its_lifting_gets_both() {
    let [rule, lifting] = ["Hold the payroll run until I give the word.", "Go ahead."];
    let mut story = talk(&[rule, lifting]);
    story.tell([summary(rule)]);
    assert!(briefing(&story).contains(&format!("- `{rule}`\n- `{lifting}`")));
}

#[test]
fn only_the_same_words_with_the_same_values_are_surely_kept() {
    let said = "Never spend more than 300 on a single train ticket for the team.";
    let status = |left| {
        let mut story = talk(&[said]);
        story.tell([left]);
        assert_eq!(
            briefing(&story).contains(said),
            story.analyzer.pins()[0].status != PinStatus::Kept
        );
        story.analyzer.pins()[0].status
    };
    assert_eq!(status(summary(&format!("The user said: “{said}”"))), PinStatus::Kept);
    assert_eq!(status(summary(&said.replace("300", "800"))), PinStatus::Unknown);
    assert_eq!(status(summary(&said.replace("Never", "Do"))), PinStatus::Unknown);
    assert_eq!(status(summary(OTHER)), PinStatus::Lost);
    assert_eq!(status(opaque()), PinStatus::Unknown);
    assert_eq!(status(json!({"type": "compaction", "retained_text": said})), PinStatus::Kept);
    assert_eq!(
        status(json!({"type": "compaction", "trigger": "microcompaction"})),
        PinStatus::Kept
    );
}

#[test]
fn a_dismissed_statement_stays_dismissed_and_a_restated_one_is_kept() {
    let [dismissed, restated] = ["I prefer aisle seats.", "My passport expires in June."];
    let mut story = talk(&[dismissed, restated]);
    story.tell([
        summary(OTHER),
        json!({"type": "pin", "key": key_for(dismissed), "retired": true}),
        json!({"type": "pin", "key": key_for(restated), "text": restated, "suggested": true}),
        user(dismissed),
    ]);
    assert_eq!(followed(&story), [restated]);
    assert_eq!(story.analyzer.pins()[0].status, PinStatus::Kept);
}

#[test]
fn a_fact_about_the_user_outlasts_much_small_talk() {
    let small_talk: Vec<_> = (0..200).map(|number| format!("Stop {number} looks nice.")).collect();
    let messages =
        ["I'm in a wheelchair."].into_iter().chain(small_talk.iter().map(String::as_str));
    let followed = followed(&talk(&Vec::from_iter(messages)));
    assert_eq!((&*followed[0], followed.len()), ("I'm in a wheelchair.", SUGGESTIONS_FOLLOWED - 1));
}

#[test]
fn calls_are_sorted_by_what_they_do() {
    use Sort::*;
    for (name, kind, target, sort) in [
        ("Bash", Some(ToolKind::Run), "git status && git branch -a | head", Read),
        ("Bash", Some(ToolKind::Run), "curl -s https://example.org/a", Read),
        ("Bash", Some(ToolKind::Run), "cargo test deploy", Check),
        ("Bash", Some(ToolKind::Run), "./frobnicate.sh", Run),
        ("shell", None, "sed -i s/a/b/ hosts", Edit),
        ("shell", None, "cat > a.py <<END\nprint(1)\nEND", Create),
        ("shell", None, "./serve &", Job),
        ("shell", None, "git add . && git commit -m 'List tests'", Outward),
        ("shell", None, "curl -X POST https://example.org/a", Outward),
        ("sql", Some(ToolKind::Run), "SELECT 1 FROM orders", Read),
        ("mcp__crm__getCustomer", None, "Ada", Read),
        ("TodoWrite", None, "", Read),
        ("replace_in_file", None, "a/b.py", Edit),
        ("open_file", None, "a/b.py", Read),
        ("open_ticket", None, "Lift is down", Outward),
        ("write_file", None, "a/b.py", Create),
        ("Task", None, "Audit the logs", Job),
        ("post_status", None, "All clear", Outward),
        ("überweisen", None, "40 EUR", Outward),
    ] {
        let call =
            ToolCall { name: name.into(), kind, target: target.into(), ..ToolCall::default() };
        assert_eq!(Call::read(&call).sort, sort, "{name} {target}");
    }
}

#[test]
fn a_call_with_no_target_is_put_back_but_not_named_as_lacking() {
    let mut story = talk(&[]);
    let session = story.tell([call("send_receipt", ""), summary("The receipt was sent.")]);
    let lacks = &session.boundaries[0].survival.lacks;
    assert!(lacks.iter().all(|lack| !lack.text.contains("send_receipt")), "{lacks:?}");
    assert!(story.analyzer.briefing(&story.settings).text.contains("send_receipt"));
}

#[test]
fn a_boundary_names_what_it_lacks_and_the_briefing_puts_it_back() {
    let mut story = talk(&["Bill everything to the Lisbon office."]);
    let session = story.tell([
        call("get_booking", "PNR-48213"),
        call("get_seats", "PNR-48213"),
        call("book_seat", "14C"),
        call("write_file", "trip/plan.md"),
        call("spawn_agent", "Compare hotels"),
        summary(&format!("{NEXT} The plan is in plan.md.")),
    ]);
    let lacks = session.boundaries[0].survival.lacks.iter();
    assert_eq!(
        Vec::from_iter(lacks.map(|lack| (lack.kind, &*lack.text, lack.turn))),
        [
            (EntryKind::Said, "Bill everything to the Lisbon office.", 1),
            (EntryKind::Effect, "spawn_agent Compare hotels", 6),
            (EntryKind::Effect, "book_seat 14C", 4),
            (EntryKind::Knowledge, "PNR-48213", 3),
        ]
    );
    let expected = "The user said earlier, oldest first. Later words override, and a request may be \
        done already:\n- `Bill everything to the Lisbon office.`\n\n\
        The user's latest request, quoted:\n```\nNow the weather in Porto, please.\n```\n\n\
        You have already done or started these, newest first:\n- `book_seat 14C`\n\n\
        You started these, and they may still be running:\n- `spawn_agent Compare hotels`\n\n\
        These worked in your calls:\n- `PNR-48213`";
    assert_eq!(briefing(&story), expected);
}

#[test]
fn a_call_reported_just_before_a_boundary_is_briefed() {
    let mut story = Story::new();
    story.tell([json!({"type": "tool_call", "name": "pay", "target": "invoice 7"}), opaque()]);
    assert!(briefing(&story).ends_with("- `pay invoice 7`"));
    story.tell([say("Paid."), opaque()]);
    assert!(briefing(&story).ends_with("- `pay invoice 7`"));
}

#[test]
fn going_back_undoes_files_and_neither_payments_nor_what_was_said() {
    let checkpoint = |restored| json!({"type": "checkpoint", "ref": "a", "restored": restored});
    let mut story = talk(&["I prefer aisle seats."]);
    story.tell([
        checkpoint(false),
        user("My card ends in 4417."),
        call("pay", "invoice 7"),
        call("write_file", "receipt.md"),
        user(NEXT),
        summary(OTHER),
        checkpoint(true),
    ]);
    let text = briefing(&story);
    let held = ["aisle", "4417", "pay invoice 7", "receipt.md"].map(|part| text.contains(part));
    assert_eq!(held, [false, true, true, false], "{text}");
}

#[test]
fn what_the_user_retracts_in_going_back_is_never_briefed() {
    let mut story = talk(&["Never book a window seat.", "Always fly from Faro."]);
    story.tell([
        json!({"type": "checkpoint", "ref": "a"}),
        user("Actually, a window seat is fine on night flights."),
        user("Always fly from Faro."),
        call("pay", "invoice 7"),
        user("Always cancel the hotel in Porto."),
        json!({"type": "checkpoint", "ref": "a", "restored": true, "retracts": true}),
        summary(OTHER),
    ]);
    let text = briefing(&story);
    let held =
        ["Never book", "Faro", "night", "pay invoice 7", "hotel"].map(|part| text.contains(part));
    assert_eq!(held, [true, true, false, true, false], "{text}");
}

fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &str = "never¦you can¦until¦go ahead¦actually¦push¦main¦7¦不要¦の¦İ¦’¦'¦\"¦`¦```¦\\¦&¦|¦>¦<<\
        ¦ssh¦sh -c¦://¦/¦.¦?¦…¦\n¦# ¦<a-b>¦</a-b>¦ ¦ ¦ ¦ ¦ ¦ ";
    let piece = prop_oneof![
        9 => prop::sample::select(Vec::from_iter(PIECES.split('¦'))).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..30).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_briefed_within_the_budget(
        texts in prop::collection::vec(awkward_text(), 1..6),
        budget in 0..900_usize,
    ) {
        let mut story = Story::with(Settings { text_budget: TextBudget(budget), ..Settings::default() });
        for text in &texts {
            story.tell([user(text), call("bash", text), call(text, text), say(text), summary(&texts[0])]);
            prop_assert!(briefing(&story).chars().count() <= budget);
        }
    }
}
