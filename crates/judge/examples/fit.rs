//! Fits the local model's decision to labelled pins, and scores it on groups left out of the fit.
//!
//! A file of cases has one on each line. Those of one `group` are left out of the fit together.
//!
//! ```text
//! {"group": "travel", "text": "No red-eyes.", "pins": [{"text": "Fly by day.", "status": "kept"}]}
//!
//! fit read cases.jsonl > evidence.jsonl   # runs the model
//! fit score evidence.jsonl                # figures for the weights in use
//! fit fit evidence.jsonl                  # figures left out by group, and new weights
//! ```
//!
//! New weights go in `src/local/decision.rs`. Raise `METHOD` with them, so that stored judgements
//! are not reused.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use itertools::Itertools;
use seamwatch_judge::Source;
use seamwatch_judge::fitting::{Evidence, FITTED, Probe, Weights};
use seamwatch_model::survival::PinStatus::{self, Changed, Kept, Lost, Unknown};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const STEPS: usize = 20_000;
const STEP_SIZE: f32 = 0.2;
/// Pulls the weights towards zero, so that they stay finite on cases that are easy to tell apart.
const DECAY: f32 = 1e-4;

#[derive(Parser)]
enum Command {
    /// Run the model on labelled cases, and print its evidence. This is the slow step
    Read { cases: PathBuf },
    /// Fit weights to the evidence, and score each group by a fit to the others
    Fit { evidence: PathBuf },
    /// Score the weights in use on the evidence
    Score { evidence: PathBuf },
}

#[derive(Deserialize)]
struct Case {
    group: String,
    text: String,
    pins: Vec<Pin>,
}

#[derive(Deserialize)]
struct Pin {
    text: String,
    status: PinStatus,
}

#[derive(Serialize, Deserialize)]
struct Row {
    group: String,
    label: PinStatus,
    evidence: Option<Evidence>,
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Read { cases } => read(json_lines(&cases)?)?,
        Command::Fit { evidence } => cross_validate(&json_lines(&evidence)?)?,
        Command::Score { evidence } => {
            let rows: Vec<Row> = json_lines(&evidence)?;
            report(&rows.iter().map(|row| outcome(&FITTED, row)).collect_vec());
        }
    }
    Ok(())
}

fn json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let name = || format!("cannot read {}", path.display());
    let text = fs::read_to_string(path).with_context(name)?;
    serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<_, _>>()
        .with_context(name)
}

fn read(cases: Vec<Case>) -> Result<()> {
    let probe = Probe::load(&Source::hub()).map_err(|error| anyhow!(error))?;
    for case in cases {
        let claims = case.pins.iter().map(|pin| pin.text.as_str()).collect_vec();
        let found = probe.evidence(&claims, &case.text).map_err(|error| anyhow!(error))?;
        for (pin, evidence) in case.pins.iter().zip(found) {
            let row = Row { group: case.group.clone(), label: pin.status, evidence };
            println!("{}", serde_json::to_string(&row)?);
        }
    }
    Ok(())
}

fn cross_validate(rows: &[Row]) -> Result<()> {
    let groups = rows.iter().map(|row| &row.group).unique().collect_vec();
    ensure!(groups.len() > 1, "leaving a group out takes at least two groups");
    let mut outcomes = Vec::new();
    for group in groups {
        let weights = fit(rows.iter().filter(|row| row.group != *group));
        let left_out = rows.iter().filter(|row| row.group == *group);
        outcomes.extend(left_out.map(|row| outcome(&weights, row)));
    }
    report(&outcomes);
    println!("fitted to all: {:.2?}", fit(rows.iter()));
    Ok(())
}

/// Multinomial logistic regression, by gradient descent.
fn fit<'a>(rows: impl Iterator<Item = &'a Row>) -> Weights {
    let samples = rows.filter_map(|row| Some((row.evidence?, row.label))).collect_vec();
    let step = STEP_SIZE / samples.len() as f32;
    let mut weights = Weights::default();
    for _ in 0..STEPS {
        let current = weights;
        for (evidence, label) in &samples {
            let chances = current.chances(evidence);
            let kept_error = chances.kept - f32::from(*label == Kept);
            let changed_error = chances.changed - f32::from(*label == Changed);
            for (at, feature) in evidence.features().into_iter().enumerate() {
                weights.kept[at] -= step * (kept_error * feature + DECAY * current.kept[at]);
                weights.changed[at] -=
                    step * (changed_error * feature + DECAY * current.changed[at]);
            }
        }
    }
    weights
}

struct Judged {
    label: PinStatus,
    answer: PinStatus,
}

fn outcome(weights: &Weights, row: &Row) -> Judged {
    let answer = row.evidence.map_or(Unknown, |evidence| weights.decide(&evidence));
    Judged { label: row.label, answer }
}

fn report(outcomes: &[Judged]) {
    let count = |labels: &[PinStatus], answers: &[PinStatus]| {
        let fits = |one: &&Judged| labels.contains(&one.label) && answers.contains(&one.answer);
        outcomes.iter().filter(fits).count()
    };
    let share = |name: &str, part: usize, whole: usize| {
        println!("{name}: {part} of {whole}, {:.1}%", 100.0 * part as f64 / whole as f64);
    };
    let any = [Kept, Changed, Lost, Unknown];
    let gone = [Changed, Lost];

    for label in [Kept, Changed, Lost] {
        let answers = any.map(|answer| format!("{} {answer:?}", count(&[label], &[answer])));
        println!("labelled {label:?}: {}", answers.join(", "));
    }
    share("right", outcomes.iter().filter(|one| one.label == one.answer).count(), outcomes.len());
    share("unknown", count(&any, &[Unknown]), outcomes.len());
    share("kept, yet reported", count(&[Kept], &gone), count(&[Kept], &any));
    share("gone, yet read as kept", count(&gone, &[Kept]), count(&gone, &any));
}
