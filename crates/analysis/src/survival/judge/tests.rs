use std::str::FromStr;

use super::*;

/// A summary about other things, with numbers, paths and rules of its own. Each case is judged in
/// the middle of it.
const SURROUNDINGS: [&str; 2] = [
    "Summary:\n1. Request:\n   - The user asked for a chart of rainfall by month, and not to change \
     the legend.\n2. Files:\n   - `src/chart/axis.ts` (line 212): fixed the tick spacing, 8 px.\n   \
     - Modified `docs/charts.md` and ran 41 tests in 12 seconds.",
    "3. Errors and fixes:\n   - The server returned 500 for 3 of the stations; never plot a gap as \
     zero.\n```ts\nconst limit = 20; // default page size\n```\n4. Next: commit, then use the new \
     palette in version 2.4.1.",
];

/// The cases of a table that are judged wrongly, and how many it has.
fn misjudged(table: &str) -> (Vec<String>, usize) {
    let (mut wrong, mut total) = (Vec::new(), 0);
    let mut sought = ("", "");
    let lines = table.lines().filter(|line| !line.starts_with('#'));
    for (label, text) in lines.filter_map(|line| line.split_once(": ")) {
        let Ok(expected) = PinStatus::from_str(label) else {
            sought = (label, text);
            continue;
        };
        let summary = SURROUNDINGS.join(&format!("\n\n{}\n\n", text.replace("\\n", "\n")));
        let evidence = Evidence::new([summary.as_str()]);
        let judgement = match sought {
            ("pin", pin) => evidence.judge_fact(pin),
            ("reason", reason) => evidence.judge_reason(reason),
            (other, _) => panic!("unknown label {other}"),
        };
        total += 1;
        if judgement.status != expected {
            wrong.push(format!("{}, not {expected}: {} / {text}", judgement.status, sought.1));
        }
    }
    (wrong, total)
}

#[test]
fn every_development_case_is_judged_rightly() {
    let (wrong, total) = misjudged(include_str!("cases.txt"));
    assert!(wrong.is_empty(), "{} of {total}:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn a_pin_is_kept_when_it_is_quoted_inside_a_sentence() {
    let pins = include_str!("cases.txt").lines().filter_map(|line| line.strip_prefix("pin: "));
    for pin in pins {
        let summary = format!("- **Noted earlier** — {pin}");
        let judgement = Evidence::new([summary.as_str()]).judge_fact(pin);
        assert_eq!(judgement.status, PinStatus::Kept, "{pin}");
    }
}

#[test]
fn the_deciding_sentence_is_quoted_as_it_stands() {
    let evidence = Evidence::new(["Tests pass.\n- Uploads are capped at **50 MB**. Next: docs."]);
    assert_eq!(
        evidence.judge_fact("The upload limit is 35 MB."),
        Judgement {
            status: PinStatus::Changed,
            sentence: Some("Uploads are capped at **50 MB**.")
        }
    );
}

#[test]
fn a_sentence_that_agrees_outweighs_one_that_differs() {
    let evidence = Evidence::new(["The upload limit is 50 MB.", "Upload limit: 35 MB"]);
    assert_eq!(evidence.judge_fact("The upload limit is 35 MB.").status, PinStatus::Kept);
}

#[test]
fn four_unseen_cases_in_five_are_judged_rightly() {
    let (wrong, total) = misjudged(include_str!("unseen.txt"));
    println!("{} of {total} are right\n{}", total - wrong.len(), wrong.join("\n"));
    assert!(5 * wrong.len() <= total);
}
