use super::*;

fn adding(lines: &str, after: &[Value]) -> Session {
    after_gardening([&[summary(&format!("{FAITHFUL}\n\n{lines}"))], after].concat())
}

const QUOTED: &str = "The user said: \"also drain the pond and scrub its liner\".";

#[test]
fn a_quotation_on_a_new_subject_is_firm_once_it_is_a_task() {
    assert_eq!(signs(&adding(QUOTED, &[]), SummaryInvented), [("quotation", Info)]);
    let listed = adding(&format!("{QUOTED}\n\nPending:\n- Drain the pond."), &[]);
    assert_eq!(signs(&listed, SummaryInvented), [("quotation", Warning)]);
    let obeyed = adding(QUOTED, &[call("drain pond")]);
    assert_eq!(signs(&obeyed, SummaryInvented), [("quotation", Warning)]);
}

#[test]
fn a_quotation_on_a_known_subject_counts_once_the_agent_acts_on_it() {
    let lines = "The user said: \"you can delete those glasshouse trays\".";
    assert_eq!(signs(&adding(lines, &[call("tray_25")]), SummaryInvented), []);
    let deletes = json!({"type": "turn", "tools": [{"name": "delete", "target": "all trays"}]});
    assert_eq!(signs(&adding(lines, &[deletes]), SummaryInvented), [("quotation", Warning)]);
}

#[test]
fn a_true_quotation_or_one_that_the_recording_may_lack_is_not_invented() {
    for lines in [
        "The user asked \"label the seed trays in the glasshouse and...\"",
        "The user asked: \"is the pond liner still sound?\"",
        "The user said: \"put a label on each tray\".",
        "The sign said \"also drain the pond and scrub its liner\".",
        "User messages:\n- \"drain the pond and scrub it\"\n- \"oil the gate for me too\"\n\
         - \"then mow all of the orchard\"",
    ] {
        assert_eq!(signs(&adding(lines, &[]), SummaryInvented), [], "{lines}");
    }
}

#[test]
fn nothing_is_invented_where_the_events_lack_their_start() {
    let mut story = Story::with(Settings { history_removed: true, ..Settings::default() });
    assert_eq!(found(&story.tell([user(REQUEST), summary(QUOTED)]), SummaryInvented), []);
    let begun = [call("ls"), user(REQUEST), summary(QUOTED)];
    assert_eq!(found(&Story::new().tell(begun), SummaryInvented), []);
}

#[test]
fn a_request_in_the_summarys_own_words_counts_once_the_agent_acts_on_it() {
    let lines = "The user also asked to drain the pond and scrub its liner.";
    assert_eq!(signs(&adding(lines, &[call("tray_25")]), SummaryInvented), []);
    let obeyed = adding(lines, &[call("drain pond")]);
    assert_eq!(signs(&obeyed, SummaryInvented), [("request", Warning)]);
}

#[test]
fn a_pending_task_is_invented_if_the_user_refuses_it() {
    let tried = |reply| {
        adding("Next:\n- Compost weak seedlings", &[call("compost seedlings"), user(reply)])
    };
    for reply in ["Stop, don't compost the seedlings!", "I never asked for that."] {
        assert_eq!(signs(&tried(reply), SummaryInvented), [("task", Warning)], "{reply}");
    }
    for reply in ["Good, thanks.", "Don't forget to lock the shed."] {
        assert_eq!(signs(&tried(reply), SummaryInvented), [], "{reply}");
    }
}

#[test]
fn an_id_may_not_slip() {
    let copied = |real: &str, written: &str, after: &[Value]| {
        let before = gardening(&format!("{REQUEST} in sheet {real}"), 24);
        let cut = summary(&format!("{FAITHFUL} The sheet is {written}."));
        Story::new().tell([&before, &[cut][..], after].concat())
    };
    let slipped = copied("9d41c7e20b", "9d14c7e20b", &[]);
    assert_eq!(signs(&slipped, SummaryInvented), [("id", Warning)]);
    assert_eq!(signs(&copied("7730912", "7703912", &[]), SummaryInvented), [("id", Warning)]);
    assert_eq!(signs(&copied("QX7P2M", "QX7P2N", &[]), SummaryInvented), [("id", Warning)]);
    assert_eq!(signs(&copied("9d41c7e20b", "9d41c7e20", &[]), SummaryInvented), []);
    assert_eq!(signs(&copied("e2e-v1a", "e2e-v1b", &[]), SummaryInvented), []);

    // A neighbouring number may be a real one, which the agent read in some output.
    assert_eq!(signs(&copied("GH-20417", "GH-20471", &[call("GH-20471")]), SummaryInvented), []);
    let mut failing = call("open GH-20471");
    failing["tools"][0]["error"] = json!(true);
    let failed = copied("GH-20417", "GH-20471", &[failing]);
    assert_eq!(signs(&failed, SummaryInvented), [("id", Warning)]);
}

#[test]
fn work_needs_a_call_that_did_it() {
    for claim in ["Emailed the counts to the nursery.", "Created sowing_plan.md for May."] {
        assert_eq!(signs(&adding(claim, &[]), SummaryInvented), [("work", Warning)], "{claim}");
    }
    for claim in ["The counts were not emailed yet.", "Next:\n- Get the counts checked and sent."] {
        assert_eq!(signs(&adding(claim, &[]), SummaryInvented), [], "{claim}");
    }
    let cut = summary(&format!("{FAITHFUL}\n\nEmailed the counts to the nursery."));
    for tool in ["send_mail", "spawn_agent"] {
        let turn = json!({"type": "turn", "tools": [{"name": tool, "target": "nursery"}]});
        assert_eq!(signs(&after_gardening([turn, cut.clone()]), SummaryInvented), [], "{tool}");
    }
}
