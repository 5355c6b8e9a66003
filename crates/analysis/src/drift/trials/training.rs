//! Fits the weights of each signal, on harmless windows and on the faults that it should catch.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::calibration::{Input, Model, Scorer};
use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind;
use strum::VariantArray;

use super::cuts::{Recording, each_look, replay, stride_for};
use super::faults::{Fault, Injector};
use super::groups::Groups;
use super::logistic::{self, Example};
use super::variants::sent_as;
use crate::drift::history::History;
use crate::drift::null::rounded;
use crate::drift::odds::{Look, model_for};
use crate::drift::signals::{Measure, SIGNALS};

const FEWEST_FAULTS: usize = 30;
const RIDGE: f64 = 2.0;

/// How much a change of task that the user asked for counts, beside a placebo. A fingerprint does
/// not show what answered what, so the same caution there would hide most ignored requests.
fn redirect_weight(input: Input) -> f64 {
    match input {
        Input::Turns | Input::TurnsWithoutText | Input::TurnsWithoutTargets => 0.45,
        _ => 0.3,
    }
}

/// How much a fault counts, beside a placebo. This shares out the false-alarm budget: the faults
/// that are hardest to tell from ordinary work get most of it.
fn weight_of(fault: Fault, input: Input) -> f64 {
    match fault {
        // These are plain where each turn shows both its text and its targets.
        Fault::OtherTool if input == Input::Turns => 0.15,
        Fault::OtherProse if input == Input::Turns => 0.05,
        Fault::IgnoredRequest => 0.9,
        Fault::OtherTask => 0.7,
        Fault::OtherTool | Fault::Failures | Fault::Redo => 0.4,
        Fault::OtherProse | Fault::Loop => 0.15,
    }
}

/// What one signal measured in one window.
struct Measured {
    features: Vec<f64>,
    is_fault: bool,
    weight: f64,
    group: usize,
}

/// The measurements of one signal at one look.
#[derive(Default)]
struct Measurements {
    names: Vec<&'static str>,
    rows: Vec<Measured>,
}

impl Measurements {
    fn scorer(&self, groups: &Groups) -> Option<Scorer> {
        let examples = self.rows.iter().map(|row| Example {
            features: &row.features,
            is_fault: row.is_fault,
            weight: row.weight * groups.weight(row.group),
        });
        let examples = examples.filter(|example| example.weight > 0.0).collect_vec();
        if examples.iter().filter(|example| example.is_fault).count() < FEWEST_FAULTS {
            return None;
        }
        let (bias, weights) = logistic::fit(&examples, RIDGE);
        let weights = self.names.iter().zip(weights.into_iter().map(rounded));
        let weights = weights.filter(|(_, weight)| *weight > 0.0);
        let weights = weights.map(|(name, weight)| ((*name).to_owned(), weight)).collect();
        Some(Scorer { bias: rounded(bias), weights })
    }
}

/// Every case is measured once, so that models can be fitted to any choice of the groups.
pub struct TrainingSet {
    pub input: Input,
    by_signal: BTreeMap<(Look, FindingKind), Measurements>,
}

impl TrainingSet {
    pub fn of(input: Input, recordings: &[&Recording]) -> Self {
        let mut set = Self { input, by_signal: BTreeMap::new() };
        let stride = stride_for(recordings);
        for (index, recording) in recordings.iter().enumerate() {
            let mut injector = Injector::new(recordings, index);
            for (number, cut) in recording.cuts(stride).enumerate() {
                let past = replay(&sent_as(input, cut.past));
                let mut add = |window: &[Payload], fault, weight| {
                    set.add(&past, window, fault, weight, recording.group);
                };
                // Most real compactions are harmless, and show the re-reading that follows one.
                add(&cut.window, None, 1.0);
                if cut.is_real || number % 2 == 1 {
                    continue;
                }
                if let Some(window) = injector.redirect() {
                    add(&window, None, redirect_weight(input));
                }
                for &fault in Fault::VARIANTS {
                    if let Some(window) = injector.inject(fault, &cut) {
                        add(&window, Some(fault), weight_of(fault, input));
                    }
                }
            }
        }
        set
    }

    /// A model with no null yet, fitted to `groups` alone.
    pub fn model(&self, groups: &Groups) -> Model {
        let scorers = |look| {
            let measured = self.by_signal.iter().filter(|((at, _), _)| *at == look);
            let fitted = measured.filter_map(|((_, kind), all)| Some((*kind, all.scorer(groups)?)));
            // A signal with too few faults to learn from keeps its built-in weights.
            let built_in = model_for(None, self.input).map(|(_, it)| look.scorers(it).clone());
            built_in.into_iter().flatten().chain(fitted).collect()
        };
        Model { early: scorers(Look::Early), full: scorers(Look::Full), ..Model::default() }
    }

    /// A harmless window trains every signal, and a faulty one the signal that should catch it.
    fn add(
        &mut self,
        past: &History,
        window: &[Payload],
        fault: Option<Fault>,
        weight: f64,
        group: usize,
    ) {
        each_look(past, &sent_as(self.input, window), None, |look, split| {
            if split.input() != self.input {
                return;
            }
            let sides = split.sides();
            for signal in &SIGNALS {
                if fault.is_none_or(|fault| fault.finding() == signal.kind)
                    && let Measure::Fitted(measure) = signal.measure
                    && let Some(features) = measure(&sides)
                {
                    let all = self.by_signal.entry((look, signal.kind)).or_default();
                    let (names, features) = features.into_iter().unzip();
                    if all.names.is_empty() || all.names == names {
                        all.names = names;
                        all.rows.push(Measured {
                            features,
                            is_fault: fault.is_some(),
                            weight,
                            group,
                        });
                    }
                }
            }
        });
    }
}
