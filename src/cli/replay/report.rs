//! All that a replay found, as `--json` prints it.

use itertools::Itertools;
use seamwatch_analysis::check::Item;
use seamwatch_model::check::ItemKind;
use seamwatch_model::event::SessionKey;
use serde::Serialize;

use super::comparison::{Comparison, Pair};
use super::summariser::Summariser;
use super::trial::{Attempt, Bench, Trial};
use super::verdict::Verdict;

#[derive(Serialize)]
pub struct Report<'a> {
    pub candidate: String,
    /// Null for the recorded summaries.
    pub baseline: Option<String>,
    #[serde(flatten)]
    pub verdict: Verdict,
    pub generations: Vec<Comparison>,
    pub cuts: Vec<CutReport<'a>>,
}

#[derive(Serialize)]
pub struct CutReport<'a> {
    #[serde(flatten)]
    pub key: &'a SessionKey,
    /// How many turns came before the cut.
    pub turn: u64,
    pub history_chars: usize,
    /// Whether the rates count it.
    pub counted: bool,
    /// One for each generation.
    pub candidate: &'a [Attempt],
    pub baseline: &'a [Attempt],
    /// What the candidate's first summary lacks and the baseline's does not, and the reverse.
    pub dropped: Vec<Named<'a>>,
    pub gained: Vec<Named<'a>>,
}

#[derive(Serialize)]
pub struct Named<'a> {
    pub kind: ItemKind,
    pub key: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> Report<'a> {
    pub fn new(bench: &Bench, trials: &'a [Trial]) -> Self {
        // Every generation is measured on the same cuts, or a change of cuts would read as decay.
        let first = Pair::all(&trials.iter().collect_vec(), 1);
        let counted = first.iter().map(|pair| pair.trial).collect_vec();
        let compare = |generation| Comparison::of(&Pair::all(&counted, generation), generation);
        let generations = (1..=bench.generations).map_while(compare).collect_vec();

        let is_paired = first.iter().any(|pair| pair.baseline.is_some());
        Self {
            candidate: bench.candidate.name(),
            baseline: bench.baseline.as_ref().map(Summariser::name),
            verdict: Verdict::of(trials, &generations),
            generations,
            cuts: trials.iter().map(|trial| CutReport::new(trial, is_paired)).collect(),
        }
    }
}

impl<'a> CutReport<'a> {
    fn new(trial: &'a Trial, needs_baseline: bool) -> Self {
        let pair = Pair::of(trial, 1);
        let named = |items: Vec<&'a Item>| items.into_iter().map(Named::from).collect_vec();
        Self {
            key: &trial.key,
            turn: trial.turn,
            history_chars: trial.history_chars,
            counted: pair.is_some_and(|pair| pair.baseline.is_some() || !needs_baseline),
            candidate: &trial.candidate,
            baseline: &trial.baseline,
            dropped: pair.map(Pair::dropped).map(named).unwrap_or_default(),
            gained: pair.map(Pair::gained).map(named).unwrap_or_default(),
        }
    }
}

impl<'a> From<&'a Item> for Named<'a> {
    fn from(item: &'a Item) -> Self {
        Self { kind: item.kind, key: item.key.as_deref(), text: &item.text }
    }
}
