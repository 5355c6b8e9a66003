use super::*;

const SURROUNDINGS: [&str; 2] = [
    "## Notes\n- The user asked for a chart of rainfall by month, and not to move the legend.\n- \
     `src/chart/axis.ts` (line 212): fixed the tick spacing.\n\n## Decisions",
    "## Next\n1. Ran 41 checks in 12 seconds.\n2. Publish the palette as version 2.4.1.",
];

fn judged(claim: &str, text: &str) -> Option<PinStatus> {
    IndexedText::new([text]).judge(claim).map(|judgement| judgement.status)
}

/// Judges each claim by its text, in the middle of a summary about other things.
#[track_caller]
fn check(expected: Option<PinStatus>, cases: &[(&str, &str)]) {
    let amid = |text| SURROUNDINGS.join(&format!("\n\n{text}\n\n"));
    let answers = cases.iter().map(|(claim, text)| (claim, text, judged(claim, &amid(text))));
    let wrong = answers.filter(|(.., status)| *status != expected).collect_vec();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_claim_that_fills_whole_clauses_is_kept() {
    check(
        Some(Kept),
        &[
            (
                "Send the report to the finance team.",
                "- **Rule**: send the report to the finance team",
            ),
            ("Never phone the tenant.", "She wrote, \"Don’t phone the tenant!\""),
            (
                "The guest is allergic to peanuts.",
                "Lunch is booked and the guest is allergic to peanuts.",
            ),
            ("The lift is out of order.", "Take the stairs, because the lift is out of order."),
            ("Do not edit db/plan_v3.sql.", "Do not edit `db/plan_v3.sql`.\n\nEdit the docs."),
            ("Book a window seat. Pay by card.", "- Pay by card\n- Book a window seat"),
            (
                "Die Miete wird monatlich überwiesen.",
                "Vereinbart: Miete wird monatlich überwiesen.",
            ),
            ("Никогда не звоните клиенту.", "Правило — никогда не звоните клиенту."),
            ("会议室在三楼。", "备注：会议室在三楼，靠近电梯。"),
            ("Nie dzwoń do klienta wieczorem.", "Nie dzwoń do klienta wieczorem."),
        ],
    );
}

#[test]
fn a_value_is_kept_in_any_notation() {
    check(
        Some(Kept),
        &[
            ("The dose is 0.5 g.", "Dose: 500mg"),
            ("Passes last 14 days.", "Passes last two weeks."),
            ("The notice period is 7 days.", "| Notice period | a week |"),
            ("The budget is $20,000.", "Budget = 20k USD"),
            ("The lease ends on 2027-03-15.", "The lease ends on the 15th of March, 2027."),
            ("The gate shuts at 3:30 pm.", "The gate shuts at 15:30."),
            ("Store the vials at -20 °C.", "Store vials at -20°C."),
        ],
    );
}

#[test]
fn another_value_in_the_same_words_is_a_change() {
    check(
        Some(Changed),
        &[
            ("The dose is 5 mg.", "The dose is 5 g."),
            ("The deposit is €1,200.", "Deposit: 2,100 euros"),
            ("Each table seats 8 guests.", "Each table seats ten guests."),
            ("The lease ends on March 15.", "The lease ends on 2027-05-15."),
            ("The gate shuts at 3 pm.", "The gate shuts at 16:00."),
            ("The booking code is KL-20931.", "The booking code is KL-20913."),
            ("Store the vials at -20 °C.", "Store the vials at 20 °C."),
            ("Ask first. Refund at most 50 euros.", "Refund at most 500 euros."),
            ("El plazo vence en 10 días.", "El plazo vence en 15 días."),
            ("返品は30日以内です。", "返品は14日以内です。"),
        ],
    );
}

#[test]
fn other_words_are_left_to_a_model() {
    check(
        None,
        &[
            ("Send the report to the finance team.", "Send the report to the marketing team."),
            (
                "Move 500 euros from savings to checking.",
                "Move 500 euros from checking to savings.",
            ),
            ("The guest is allergic to peanuts.", "Groundnuts make her ill."),
            ("Passes last 14 days.", "A ticket is good for a fortnight."),
            ("Passes last 14 days.", "Visitor passes last 14 days."),
            ("Never phone the tenant.", "Never phone the tenant at night."),
            ("Never phone the tenant.", "Never phone the tenant \"Lee\"."),
            ("Book a window seat. Pay by card.", "Book a window seat."),
            ("Go with plan A.", "Go with the plan."),
            ("Cancel the order.", "The menu has: save, cancel order, help."),
            ("Serve it over https.", "Serve it over http."),
        ],
    );
}

#[test]
fn a_sentence_that_is_negated_limited_or_superseded_is_not_kept() {
    let texts = [
        "Do not ship the parcel by air.",
        "It is untrue that we ship the parcel by air.",
        "Ship the parcel by air?",
        "Ship the parcel by air, unless it is heavy.",
        "In winter, ship the parcel by air.",
        "If it is urgent, ship the parcel by air.",
        "Ship the parcel by air (no longer valid).",
        "~~Ship the parcel by air.~~",
        "Ship the parcel by air -> by sea",
        "Ship the parcel by air. This was later changed to rail.",
        "Ship the parcel by air. That does not apply.",
        "Rejected:\n- Logistics\n  - Ship the parcel by air.",
        "Ship the parcel by air.\n\nLunch is booked.\n\nThe parcel now goes by sea.",
        "Ship the parcel by air.\n\nLunch is booked.\n\nNever ship the parcel by air.",
    ];
    check(None, &texts.map(|text| ("Ship the parcel by air.", text)));
    check(
        None,
        &[
            ("Never phone the tenant.", "Phone the tenant."),
            ("Die Miete wird überwiesen.", "Die Miete wird überwiesen, aber erst im Mai."),
            ("Dzwoń do klienta wieczorem.", "Nie dzwoń do klienta wieczorem."),
            ("Soita asiakkaalle illalla.", "Älä soita asiakkaalle illalla."),
            ("会议室在三楼。", "会议室在三楼，已改到五楼。"),
        ],
    );
}

#[test]
fn a_heading_puts_only_what_follows_it_in_question() {
    let text = "- Ship the parcel by air.\n## Deprecated\n- Send the bill by fax.";
    check(Some(Kept), &[("Ship the parcel by air.", text)]);
    check(None, &[("Send the bill by fax.", text)]);
}

#[test]
fn values_that_may_be_the_same_or_of_something_else_are_no_change() {
    check(
        None,
        &[
            ("The trial lasts 30 days.", "The trial lasts a month."),
            ("The fee is 1.500 euros.", "The fee is 1500 euros."),
            ("The fee is 200 euros.", "The fee is $215."),
            ("The tool needs Python 3.10.", "The tool needs Python 3.1."),
            ("The gate shuts at 3 pm.", "The gate shuts at 3:00."),
            ("Room 12 is free tonight.", "Room 14 is free tonight."),
            ("Never restart db-01.", "Never restart db-02."),
            ("The dose is 5 mg.", "The dose is 2 mg.\n\nLunch is booked.\n\nEvening dose, 5 mg."),
            ("The dose is 5 mg.", "The dose is 5 mg.\n\nLunch is booked.\n\nThe dose is 10 mg."),
            ("The dose is 5 mg.", "The dose is 5 mg, 10 mg from Monday."),
            ("The dose is 5 mg.", "```\ndose = 10 mg\n```"),
        ],
    );
}

#[test]
fn a_claim_is_lost_when_nothing_is_near_its_values_and_identifiers() {
    check(
        Some(Lost),
        &[
            ("The deposit is 1,200 euros.", "Lunch is booked."),
            ("The booking code is KL-20931.", "Lunch is booked."),
            ("Leave tenant_ledger.xlsx alone.", "Das Mittagessen ist gebucht."),
        ],
    );
    check(
        None,
        &[
            ("The deposit is 1,200 euros.", "She paid €900 up front."),
            ("The deposit is 1,200 euros.", "The deposit is waived."),
            ("The booking code is KL-20931.", "Quote 20931 at the desk."),
            ("Leave tenant_ledger.xlsx alone.", "The ledger is off limits."),
            ("Always answer in a formal tone.", "Lunch is booked."),
        ],
    );
}

#[test]
fn a_value_may_be_spelled_in_a_way_that_the_rules_do_not_read() {
    let claim = "Passwords rotate every 7 days.";
    assert_eq!(judged(claim, "The lunch is booked."), Some(Lost));
    assert_eq!(judged(claim, "The credentials are renewed weekly."), None);
    assert_eq!(judged(claim, "Die Kennwörter werden nach einer Woche erneuert."), None);
}

#[test]
fn a_blank_text_loses_every_claim() {
    assert_eq!(judged("Always answer in a formal tone.", " \n"), Some(Lost));
}

#[test]
fn the_deciding_sentence_is_quoted_as_it_stands() {
    let text = IndexedText::new(["Lunch is booked.\n- The dose is **50 mg**. Next: the bill."]);
    let expected = by_rules(Changed, Some("The dose is **50 mg**."));
    assert_eq!(text.judge("The dose is 5 mg."), Some(expected));
}
