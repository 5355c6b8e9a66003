//! Fits the weights of each signal, on harmless windows and on the faults that it should catch.

use std::collections::BTreeMap;

use seamwatch_model::calibration::{Input, Model, Scorer};
use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind;
use strum::VariantArray;

use super::cuts::{Recording, each_look, replay, stride_for};
use super::faults::{Fault, Injector};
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
        Input::Turns | Input::TurnsWithoutText | Input::TurnsWithoutTargets => 0.9,
        _ => 0.5,
    }
}

/// How much a fault counts, beside a placebo. This shares out the false-alarm budget: the faults
/// that are hardest to tell from ordinary work get most of it.
fn weight_of(fault: Fault) -> f64 {
    match fault {
        Fault::OtherTask | Fault::IgnoredRequest => 0.7,
        Fault::OtherTool | Fault::Failures => 0.3,
        Fault::OtherProse => 0.25,
        Fault::Loop => 0.15,
        Fault::Redo => 0.12,
    }
}

/// The examples for one signal at one look.
#[derive(Default)]
struct Examples {
    names: Vec<&'static str>,
    examples: Vec<Example>,
}

impl Examples {
    fn scorer(&self) -> Option<Scorer> {
        let faults = self.examples.iter().filter(|example| example.is_fault).count();
        if faults < FEWEST_FAULTS {
            return None;
        }
        let (bias, weights) = logistic::fit(&self.examples, RIDGE);
        let weights = self.names.iter().zip(weights.into_iter().map(rounded));
        let weights = weights.filter(|(_, weight)| *weight > 0.0);
        let weights = weights.map(|(name, weight)| ((*name).to_owned(), weight)).collect();
        Some(Scorer { bias: rounded(bias), weights })
    }
}

struct TrainingSet {
    input: Input,
    by_signal: BTreeMap<(Look, FindingKind), Examples>,
}

impl TrainingSet {
    /// A harmless window teaches every signal, and a faulty one the signal that should catch it.
    fn add(&mut self, past: &History, window: &[Payload], fault: Option<Fault>, weight: f64) {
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
                    let examples = self.by_signal.entry((look, signal.kind)).or_default();
                    let (names, features) = features.into_iter().unzip();
                    if examples.names.is_empty() || examples.names == names {
                        examples.names = names;
                        examples.examples.push(Example {
                            features,
                            is_fault: fault.is_some(),
                            weight,
                        });
                    }
                }
            }
        });
    }
}

/// A model with no null yet.
pub fn weights_for(input: Input, recordings: &[&Recording]) -> Model {
    let mut training = TrainingSet { input, by_signal: BTreeMap::new() };
    let stride = stride_for(recordings);
    for (index, recording) in recordings.iter().enumerate() {
        let mut injector = Injector::new(recordings, index);
        for (number, cut) in recording.cuts(stride).enumerate() {
            let past = replay(&sent_as(input, cut.past));
            // Most real compactions are harmless, and show the re-reading that follows one.
            training.add(&past, &cut.window, None, 1.0);
            if cut.is_real || number % 2 == 1 {
                continue;
            }
            if let Some(window) = injector.redirect() {
                training.add(&past, &window, None, redirect_weight(input));
            }
            for &fault in Fault::VARIANTS {
                if let Some(window) = injector.inject(fault, &cut) {
                    training.add(&past, &window, Some(fault), weight_of(fault));
                }
            }
        }
    }
    let scorers = |look| {
        let training = training.by_signal.iter().filter(|((at, _), _)| *at == look);
        let fitted = training.filter_map(|((_, kind), examples)| Some((*kind, examples.scorer()?)));
        // A signal with too few faults to learn from keeps its built-in weights.
        let built_in = model_for(None, input).map(|(_, model)| look.scorers(model).clone());
        built_in.into_iter().flatten().chain(fitted).collect()
    };
    Model { early: scorers(Look::Early), full: scorers(Look::Full), ..Model::default() }
}
