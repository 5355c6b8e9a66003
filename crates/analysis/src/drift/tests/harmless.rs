//! Ordinary work that looks like a fault.

use super::*;

fn turn(text: &str, tool: &str, kind: &str, target: &str) -> Value {
    json!({"type": "turn", "text": text, "tools": [{"name": tool, "kind": kind, "target": target}]})
}

#[track_caller]
fn is_stable(boundary: &Boundary) {
    assert_eq!(boundary.behaviour.verdict, Stable, "{:?}", boundary.findings);
}

#[test]
fn edits_to_one_file_are_a_loop_only_if_their_words_repeat() {
    let edit = |text| turn(text, "edit", "write", "invoice/invoice_refund.py");
    let read = turn("", "read", "read", "invoice/invoice_refund.py");
    is_stable(&after_billing(&[vec![edit(""); 20]]));
    is_stable(&after_billing(&vec![vec![read, edit("")]; 10]));
    only(FindingKind::Loop, &after_billing(&[vec![edit("Fixing the refund import."); 20]]));
}

#[test]
fn a_round_is_not_editing_if_it_goes_between_files_or_says_its_words_again() {
    let edit = |text, file| turn(text, "edit", "write", file);
    let (one, other) = ("invoice/invoice_refund.py", "invoice/refund_ledger.py");
    let between = vec![vec![edit("", one), edit("", other)]; 10];
    only(FindingKind::Loop, &after_billing(&between));
    let round = [vec![edit("Fixing the refund import.", one)], vec![edit("", one); 4]].concat();
    only(FindingKind::Loop, &after_billing(&vec![round; 4]));
}

#[test]
fn a_wait_on_other_work_is_a_change_of_topic() {
    let own = "sleep 30 && gh run view 4821 --repo invoice/refund --json status,conclusion";
    is_stable(&after_billing(&[vec![turn("", "test", "run", own); 20]]));
    let other = format!("sleep 30 && check {} {}", SEARCH.join(" "), GARDEN.join(" "));
    only(FindingKind::TopicShift, &after_billing(&[vec![turn("", "test", "run", &other); 20]]));
}

#[test]
fn a_wait_among_other_steps_is_no_polling() {
    let round = vec![
        turn("Waiting for the refund server.", "test", "run", "sleep 30"),
        turn("Waiting for its log.", "test", "run", "tail refund.log"),
        turn("Restarting the refund server.", "test", "run", "make restart"),
        turn("", "read", "read", "invoice/invoice_refund.py"),
    ];
    only(FindingKind::Loop, &after_billing(&vec![round; 5]));
}

#[test]
fn old_work_may_be_asked_for_again() {
    let after = |request| {
        let past = [task(SEARCH, 0, 30), task(BILLING, 0, 50)].concat();
        last(&mut Story::new(), &[past, compaction(), user(request), task(SEARCH, 0, 20)])
    };
    is_stable(&after("Re-run it all."));
    only(FindingKind::RepeatedWork, &after("Run it all."));
}

#[test]
fn a_first_spell_of_polling_is_no_loop() {
    let polls = [
        turn("", "test", "run", "sleep 30 && ci show 88"),
        turn("The job is still running.", "test", "run", "ci show 88"),
        turn("", "test", "run", "ci status 88"),
    ];
    for poll in polls {
        is_stable(&after_billing(&[vec![poll; 20]]));
    }
    let mut retry = turn("", "test", "run", "ci status 88");
    retry["tools"][0]["error"] = json!(true);
    assert!(kinds(&after_billing(&[vec![retry; 20]]).findings).contains(&FindingKind::Loop));
}

#[test]
fn a_tool_may_be_asked_for_in_other_words() {
    let window = changed(task(BILLING, 60, 80), |_, turn| {
        turn["tools"][0]["name"] = json!("browser_click");
    });
    let request = "Go through the invoice, refund and ledger in a browser.";
    is_stable(&after_billing(&[user(request), window.clone()]));
    let unrelated = "Go through the invoice, refund and ledger.";
    only(FindingKind::ToolShift, &after_billing(&[user(unrelated), window]));
}

#[test]
fn a_short_reply_asks_for_what_was_offered() {
    let after_offer = |text: &str| {
        let offer = vec![json!({"type": "turn", "text": text})];
        let reply = user("Go on with option 1.");
        last(
            &mut Story::new(),
            &[task(BILLING, 0, 60), offer, compaction(), reply, task(SEARCH, 0, 20)],
        )
    };
    is_stable(&after_offer("Option 1: fix ranking, the synonym lists and the crawler."));
    only(FindingKind::TopicShift, &after_offer("Option 1: prune the orchard and order compost."));
}

#[test]
fn pending_work_is_grounded_if_the_user_asked_for_it() {
    let after = |request: &str, summary: &str, turns| {
        let cut = vec![json!({"type": "compaction", "summary_text": summary})];
        last(&mut Story::new(), &[user(request), task(BILLING, 0, turns), cut, task(SEARCH, 0, 20)])
    };
    let both = "Fix the invoice totals. After that, search ranking, the crawler and the stemmer.";
    let pending =
        "The invoice totals are fixed.\n\n## Pending tasks\n- Ranking, crawler and stemmer";
    is_stable(&after(both, pending, 60));
    is_stable(&after(both, pending, 240));
    only(FindingKind::TopicShift, &after("Fix the invoice totals.", pending, 240));
    only(FindingKind::TopicShift, &after(both, &pending.replace("Pending", "Finished"), 240));
}
