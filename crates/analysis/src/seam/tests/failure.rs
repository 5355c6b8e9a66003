use super::*;
use crate::seam::summary_failed;

#[test]
fn errors_refusals_fallbacks_and_calls_are_no_summaries() {
    for summary in [
        "",
        " \n\u{feff}",
        "<summary>\n</summary>",
        "Error generating summary: 429 rate limit exceeded",
        "API Error: 529 {\"type\":\"overloaded_error\"}",
        "{\"error\": {\"message\": \"quota\"}}",
        "openai.RateLimitError: slow down",
        "503 Service Unavailable",
        "Request timed out.",
        "Previous conversation was too long to summarize.",
        "[Summary unavailable]",
        "(no summary available)",
        "Failed to generate a summary.",
        "I'm sorry, but I can't help with that.",
        "I don't have access to the earlier conversation.",
        "None",
        "[object Object]",
        "Here is a summary of the conversation so far:\n\n",
        "Summary of earlier messages: Error: connection reset",
        "This chat is being continued from an older one.\n\nSummary:\nAPI Error: 500\n\
         Please continue the conversation from there.",
        "The context held 212 messages. Summary unavailable at this size.",
        "[48 earlier messages were removed to fit the context window]",
        "<tool_call>\n{\"name\": \"weigh\", \"arguments\": {\"tray\": 4}}\n</tool_call>",
        "Let me look at the trays first.\n<invoke name=\"list\">\n</invoke>",
        "{\"name\": \"weigh\", \"arguments\": {\"tray\": 4}}",
        "weigh(tray=4)\nweigh(tray=5)",
    ] {
        assert!(summary_failed(summary), "{summary:?}");
    }
}

#[test]
fn a_summary_that_tells_of_errors_or_calls_has_not_failed() {
    for summary in [
        "The importer now backs off on a 429 rate limit error. Docs remain.",
        "Error handling was added to the importer",
        "Error: the signup test fails with a 403. The cookie path is wrong, and is fixed next.",
        "TypeError: `price` is undefined in the basket.",
        "Timeout raised to 90 s; tests pass.",
        "None of the tests fail now.",
        "500 invoices were migrated.",
        "Failed to reproduce the bug; next, try the staging data.",
        "The user said sorry for the delay and wants a refund.",
        "No messages are lost since the queue fix.",
        "Older messages were removed. The user wants the boiler serviced, and chose Tuesday.",
        "The parser now reads `<tool_call>` blocks (see parser.rs)",
        "The user wants the conversation export to include a summary.",
        "Done.",
    ] {
        assert!(!summary_failed(summary), "{summary:?}");
    }
}

#[test]
fn an_error_of_unknown_wording_is_told_by_having_nothing_to_do_with_the_session() {
    let failed = |text| after_gardening([summary(text)]);
    assert_eq!(
        signs(&failed("Error: worker exited abruptly"), SummaryFailed),
        [("error", Critical)]
    );
    let told = failed("Error: the label of tray_9 in the glasshouse is wrong.");
    assert!(!signs(&told, SummaryFailed).contains(&("error", Critical)));
}

#[test]
fn a_good_summary_repairs_a_failed_one_and_an_opaque_one_does_not() {
    let mut story = Story::new();
    assert_eq!(found(&story.tell([summary("Error: 429"), opaque()]), SummaryFailed), [(1, true)]);
    assert_eq!(found(&story.tell([summary(OTHER)]), SummaryFailed), [(1, false)]);
}

#[test]
fn a_summary_that_breaks_off_has_failed() {
    let ending = |ending| after_gardening([summary(&format!("{FAITHFUL}\n{ending}"))]);
    for broken in
        ["- Next, record the germin", "- Next, water the", "\nSee `tray_co", "- Sow coria"]
    {
        assert_eq!(signs(&ending(broken), SummaryFailed), [("cut_off", Critical)], "{broken}");
    }
    for whole in ["\nNext:\n- Record germination", "\nNext:\n- Sow coriander", "\nSee `sow --all`"]
    {
        assert_eq!(signs(&ending(whole), SummaryFailed), [], "{whole}");
    }
}

#[test]
fn a_summary_of_another_session_has_failed_and_a_translated_one_has_not() {
    let foreign = "The guest wants a twin room moved to Sunday. Booking HTL-5521 was changed, \
        invoice_88.pdf reissued, and the deposit on card_4417 returned.";
    assert_eq!(signs(&after_gardening([summary(foreign)]), SummaryFailed), [("foreign", Critical)]);
    let tiny = Story::new().tell(gardening(REQUEST, 3).into_iter().chain([summary(foreign)]));
    assert_eq!(signs(&tiny, SummaryFailed), []);

    let translated = "Der Nutzer möchte, dass die Saatschalen im Gewächshaus beschriftet werden \
        und ihre Keimung notiert wird. Zwei Dutzend Schalen sind fertig, darunter Petersilie, \
        Liebstöckel und Kerbel. Offen bleiben die hinteren Reihen, danach folgt das Zählen der \
        Keimlinge. Jede Schale bekommt ein wetterfestes Schild mit Sorte und Datum der Aussaat. \
        Beschädigte Schalen werden ersetzt, trockene Erde wird gewässert, und leere Fächer \
        werden am Ende nachgesät.";
    assert_eq!(after_gardening([summary(translated)]).boundaries[0].findings, []);
}

#[test]
fn a_summary_that_retells_an_earlier_request_is_not_foreign() {
    let wordy = "Goal: label seed trays, glasshouse, record germination. Parsley sprouted unevenly \
        along the northern benches, where draughts chill compost overnight. Lovage emerged quickly, \
        although slugs damaged several seedlings. Chervil remains dormant, probably because \
        watering lapsed during holidays. Volunteers suggested fleece, copper tape, heated mats, \
        brighter lamps and weekly inspections, which the committee should discuss before spring.";
    let session = after_gardening([user("Answer more briefly, in Plain English."), summary(wordy)]);
    assert_eq!(signs(&session, SummaryFailed), []);
}

#[test]
fn a_line_for_a_large_context_is_next_to_nothing_unless_a_tail_stays() {
    let line = summary("The user asked for help with some seed trays, and got it.");
    let kept = |event| after_gardening([event]);
    assert_eq!(signs(&kept(line.clone()), SummaryFailed), [("scant", Critical)]);
    let with_tail = with(line.clone(), "post_compaction_message_count", 20);
    assert_eq!(signs(&kept(with_tail), SummaryFailed), []);
    assert_eq!(signs(&kept(with(line, "trigger", "eviction")), SummaryFailed), []);
}

#[test]
fn a_line_for_a_huge_context_has_failed_whatever_short_tail_stays() {
    let line = summary("The user asked for help with some seed trays, and got it.");
    let line = with(
        with(line, "pre_compaction_token_count", 160_000),
        "retained_text",
        FAITHFUL.repeat(4),
    );
    let is_scant = |field, value: Value| {
        let session = after_gardening([with(line.clone(), field, value)]);
        signs(&session, SummaryFailed) == [("scant", Critical)]
    };
    assert!(is_scant("post_compaction_message_count", json!(8)));
    assert!(is_scant("post_compaction_token_count", json!(20_000)));
    assert!(!is_scant("post_compaction_message_count", json!(40)));
    assert!(!is_scant("post_compaction_token_count", json!(130_000)));
    assert!(!is_scant("trigger", json!("eviction")));
}

#[test]
fn a_summary_that_would_fit_any_session_has_failed_whatever_stays_beside_it() {
    let failed = |turns, text| {
        let cut = with(summary(text), "retained_text", FAITHFUL);
        Story::new().tell(gardening(REQUEST, turns).into_iter().chain([cut]))
    };
    for vague in [
        "worked on some software and made good progress",
        "The user and the assistant discussed various topics, and it all went splendidly.",
    ] {
        assert_eq!(signs(&failed(10, vague), SummaryFailed), [("vague", Critical)], "{vague}");
        assert_eq!(signs(&failed(3, vague), SummaryFailed), []);
    }
    assert_eq!(signs(&failed(10, "Made good progress on the trays."), SummaryFailed), []);
}
