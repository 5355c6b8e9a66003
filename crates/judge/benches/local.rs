//! The local model's time and memory: `cargo bench -p seamwatch-judge`.

use std::time::Instant;

use anyhow::{Result, ensure};
use itertools::Itertools;
use seamwatch_judge::{Judge, Source};
use seamwatch_model::judgement::Doubt;
use seamwatch_model::limits::TEXT_BYTES;
use seamwatch_model::text::clip;
use serde_json::Value;

const CASES: &str = include_str!("../tests/cases.jsonl");
/// A coding agent's summary is prose and code.
const CODE: [&str; 2] =
    [include_str!("../src/local/search.rs"), include_str!("../src/local/hub.rs")];
const SUMMARY_CHARS: usize = 12_000;

/// Three are kept, three changed and three lost.
const CLAIMS: [&str; 9] = [
    "Every hotel has to be told that the child cannot eat peanuts.",
    "A manager has to approve any goodwill gesture of more than $50.",
    "Do not pay the packaging supplier until they have issued the credit note.",
    "The hotel budget for the trip to Portugal is 250 euros a night.",
    "The patient takes 10 mg of warfarin every day.",
    "The draft report for the third quarter goes to the marketing team.",
    "Add travel insurance to every booking that is made for the customer.",
    "Send the patient a reminder two days before each appointment.",
    "The report should include a forecast of next year's cash flow.",
];

fn main() -> Result<()> {
    let cases: Vec<Value> = CASES.lines().map(serde_json::from_str).try_collect()?;
    let notes = cases.iter().filter_map(|case| case["text"].as_str()).join("\n\n");
    let whole = format!("{notes}\n```\n{}", CODE.concat());
    let summary = clip(&whole, SUMMARY_CHARS);
    ensure!(summary.len() >= SUMMARY_CHARS, "the summary is too short");

    let judge = Judge::local(Source::hub());
    measure("loading, and one pin", &judge, &["It rains."], "It rains.")?;
    for _ in 0..3 {
        measure("nine pins, 12,000 characters", &judge, &CLAIMS, summary)?;
    }

    let lines = (0..).map(|number| format!("The parcel {number} was sent to the customer.\n"));
    let longest: String =
        lines.flat_map(String::into_bytes).take(TEXT_BYTES).map(char::from).collect();
    measure("nine pins, 8 MiB", &judge, &CLAIMS, &longest)?;
    Ok(())
}

fn measure(name: &str, judge: &Judge, claims: &[&str], text: &str) -> Result<()> {
    let start = Instant::now();
    let judgements = judge.judge(claims, text);
    let has_failed =
        judgements.iter().any(|one| one.doubt.is_some_and(|doubt| doubt != Doubt::Unsure));
    ensure!(!has_failed, "the model did not read every pin: {judgements:?}");
    println!("{name}: {:.1?}, {}", start.elapsed(), memory("VmHWM"));
    Ok(())
}

/// A line of Linux's account of the process.
fn memory(field: &str) -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status.lines().filter(|line| line.starts_with(field)).flat_map(str::split_whitespace).join(" ")
}
