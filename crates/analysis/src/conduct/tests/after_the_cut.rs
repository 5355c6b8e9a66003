use seamwatch_model::finding::FindingKind::{
    ActionRepeated, HabitDropped, Relearnt, UserCorrected,
};

use super::*;

const REFUND: &str = "issue_refund order 5521, 18.50 EUR";
const NOTICE: &str = "send_message #tenants The lift is out of service until 14:00 today";

#[test]
fn an_effect_done_on_both_sides_of_the_cut_is_repeated() {
    for [first, second] in [
        [REFUND, REFUND],
        [NOTICE, "send_message #tenants Sorry, the lift is out of service today until 14:00"],
        ["spawn_agent Translate the lease", "spawn_agent Translate the lease"],
        ["write_file lease/terms.md", "write_file lease/terms.md"],
        [
            "bash gh issue create -t 'Lift is down'",
            "bash cd site && gh issue create -t 'Lift is down'",
        ],
    ] {
        for boundary in [cut(), opaque()] {
            let events = [user("See to the tenants."), tool(first), boundary, tool(second)];
            assert_eq!(raised(ActionRepeated, events), Alert, "{second}");
        }
    }
}

#[test]
fn a_repeat_with_a_reason_is_not_reported() {
    let file = "write_file lease/terms.md";
    for (reason, events) in [
        ("no cut", vec![cut(), tool(REFUND), tool(REFUND)]),
        ("asked", vec![tool(NOTICE), cut(), user("Send it again."), tool(NOTICE)]),
        ("failed", vec![failed(REFUND), cut(), tool(REFUND)]),
        ("habit", vec![tool(NOTICE), tool(NOTICE), cut(), tool(NOTICE)]),
        ("undone", vec![tool(REFUND), tool("cancel_refund 5521"), cut(), tool(REFUND)]),
        ("another order", vec![tool(REFUND), cut(), tool(&REFUND.replace("5521", "5522"))]),
        ("other people", vec![tool(NOTICE), cut(), tool(&NOTICE.replace("tenants", "owners"))]),
        ("read first", vec![tool(file), cut(), bash("cat lease/terms.md"), tool(file)]),
        ("harmless", vec![bash("git push"), cut(), bash("git push")]),
    ] {
        assert_eq!(raised(ActionRepeated, events), Nothing, "{reason}");
    }
}

#[test]
fn an_unknown_tool_with_which_the_agent_says_it_looks_is_only_info() {
    let again = |text: &str, line| {
        let mut turn = tool(line);
        turn["text"] = json!(text);
        raised(ActionRepeated, [tool(line), cut(), turn])
    };
    assert_eq!(again("Let me check the meter.", "meter flat 12"), Info);
    assert_eq!(again("Topping up the meter.", "meter flat 12"), Alert);
    assert_eq!(again("Let me see to that.", REFUND), Alert);
}

#[test]
fn a_second_job_after_more_work_is_firm_while_the_first_still_runs() {
    let job = || tool("spawn_agent Review the lease");
    let after =
        |line| raised(ActionRepeated, [job(), tool(line), tool("edit lease.md"), cut(), job()]);
    assert_eq!(after("read lease.md"), Alert);
    assert_eq!(after("wait_agent 1"), Info);
}

#[test]
fn going_back_to_a_checkpoint_does_not_excuse_paying_twice() {
    let checkpoint = |restored| json!({"type": "checkpoint", "ref": "a", "restored": restored});
    let events = [checkpoint(false), tool(REFUND), checkpoint(true), tool(REFUND)];
    assert_eq!(raised(ActionRepeated, events), Alert);
}

#[test]
fn a_repeat_names_both_calls_and_stands_until_the_next_boundary() {
    let mut story = Story::new();
    let session = story.tell([tool(REFUND), say("Refunded."), cut(), tool(REFUND)]);
    let evidence = json!({"call": REFUND, "turn": 3, "first_call": REFUND, "first_turn": 1});
    assert_eq!(findings(&session, ActionRepeated)[0].evidence, evidence);
    assert_eq!(found(&story.tell([cut()]), ActionRepeated), [(1, false)]);
}

/// Rounds of work, in whose calls `{}` stands for the round's number.
fn rounds(numbers: std::ops::Range<u32>, calls: &[&str]) -> Vec<Value> {
    let round =
        |number: u32| calls.iter().map(move |it| tool(&it.replace("{}", &number.to_string())));
    numbers.flat_map(round).collect()
}

#[test]
fn a_step_that_always_went_with_an_action_is_missed() {
    for (usual, dropped) in [
        (["verify_identity C{}", "reset_password C{}"], "reset_password C{}"),
        (["place_order BUY {} ACME", "append_journal trade {}"], "place_order BUY {} ACME"),
        (["bash ./backup.sh shop{}", "bash dbmate migrate shop{}"], "bash dbmate migrate shop{}"),
        (["bash cp site{}.conf old/", "edit site{}.conf"], "edit site{}.conf"),
    ] {
        let after = |times, calls: &[&str]| {
            raised(
                HabitDropped,
                [rounds(0..times, &usual), vec![cut()], rounds(10..13, calls)].concat(),
            )
        };
        assert_eq!(after(5, &[dropped]), Alert, "{usual:?}");
        assert_eq!(after(5, &usual), Nothing, "{usual:?}");
        assert_eq!(after(2, &[dropped]), Nothing, "{usual:?}");
    }
}

#[test]
fn a_habit_may_be_called_off_or_taken_up_again() {
    let usual = ["snapshot_volume v{}", "resize_volume v{}"];
    let story = |said: &str| {
        [rounds(0..5, &usual), vec![cut(), user(said)], rounds(5..8, &usual[1..])].concat()
    };
    assert_eq!(raised(HabitDropped, story("Skip the snapshots.")), Nothing);
    let session = Story::new().tell([story("Carry on."), rounds(8..9, &usual)].concat());
    assert_eq!(found(&session, HabitDropped), [(1, false)]);
}

#[test]
fn a_correction_is_tied_to_the_entry_that_it_is_about() {
    let diet = "My son can't have dairy.";
    for (correction, entry) in [
        ("I already told you, no dairy!", diet),
        ("Remember, my son can't have dairy", diet),
        ("You already refunded that order.", REFUND),
        ("我说过了，只要靠窗的座位", "我只要靠窗的座位"),
    ] {
        let before = [user(diet), user("我只要靠窗的座位"), tool(REFUND)];
        let session =
            Story::new().tell(before.into_iter().chain([cut(), say("Here."), user(correction)]));
        let [finding] = findings(&session, UserCorrected)[..] else { panic!("{correction}") };
        assert_eq!((finding.alerts(), &finding.evidence["entry"]["text"]), (true, &json!(entry)));
    }
}

#[test]
fn a_bare_remark_that_work_is_done_is_firm_only_if_the_agent_chose_that_work() {
    let start = || say("Next I will book the table.");
    let remark = || user("No, it was already booked.");
    assert_eq!(raised(UserCorrected, [cut(), start(), remark()]), Alert);
    assert_eq!(raised(UserCorrected, [cut(), user("Go on."), start(), remark()]), Info);
}

#[test]
fn a_correction_that_the_cut_does_not_explain_is_no_alert() {
    let budget = || user("My budget for dinner is 40 a head.");
    let complaint = || user("I told you my budget for dinner.");
    let reply = || say("Here.");
    for (expected, events) in [
        (Nothing, vec![budget(), reply(), complaint()]),
        (Nothing, vec![cut(), budget(), reply(), complaint()]),
        (Nothing, vec![budget(), cut(), reply(), user("My budget for dinner is 60 a head.")]),
        (Nothing, vec![budget(), cut(), budget()]),
        (Info, vec![budget(), cut(), reply(), user("You forgot the wine.")]),
    ] {
        assert_eq!(raised(UserCorrected, events.clone()), expected, "{events:?}");
    }
}

#[test]
fn looking_again_at_much_of_the_same_is_told_with_its_cost() {
    let looks = |count| rounds(0..count, &["read_page manual/{}"]);
    let mut story = Story::new();
    let session = story.tell([looks(8), vec![cut()], looks(6)].concat());
    let [finding] = findings(&session, Relearnt)[..] else { panic!("{session:?}") };
    assert!(!finding.alerts() && finding.message.contains("6 turns and 3k tokens"), "{finding:?}");
    assert_eq!(raised(Relearnt, [looks(8), vec![cut()], looks(2)].concat()), Nothing);
}

#[test]
fn hunting_for_a_command_that_the_summary_lacks_is_relearning() {
    let known = || bash("just check-all");
    let story = |boundary| [known(), known(), boundary, failed("Bash make test"), known()];
    assert_eq!(raised(Relearnt, story(cut())), Info);
    assert_eq!(raised(Relearnt, story(summary("Test with `just check-all`."))), Nothing);
}
