//! Fits a calibration to recorded sessions.

use std::collections::BTreeMap;

use itertools::Itertools;
use strum::VariantArray;

use super::super::history::History;
use super::super::judge::{Look, model_for};
use super::super::null::{p_value, rounded, tabulate};
use super::super::signals::{Measure, SIGNALS, profile_of};
use super::backtest::Share;
use super::cuts::{Cut, Recording, each_look, replay, score, stride_for};
use super::faults::{Fault, Injector};
use super::logistic::{self, Example};
use super::variants::{VARIANTS, sent_as};
use crate::model::calibration::{Calibration, FalseAlarmRate, Input, Model, Scorer};
use crate::model::event::Payload;
use crate::model::finding::FindingKind;

/// With fewer, a rate of one in a hundred would be read from a single placebo or none.
pub const FEWEST_PLACEBOS: usize = 200;
const FEWEST_FAULTS: usize = 30;
const FOLDS: usize = 4;
const RIDGE: f64 = 2.0;
/// How much each case counts in the fit, beside a placebo.
const REDIRECT_WEIGHT: f64 = 0.3;
const FAULT_WEIGHT: f64 = 0.3;

#[derive(Debug, Clone)]
pub struct Plan {
    pub name: String,
    /// Fit the signals' weights too, for every input, instead of keeping the built-in ones.
    pub refit: bool,
    /// Carry the agent's usual habits, for sessions too short to have their own.
    pub profile: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "too little history: it has room for {placebos} placebo boundaries, and a calibration needs \
     {FEWEST_PLACEBOS} (about 3,000 turns, in sessions of 40 turns or more)"
)]
pub struct TooLittle {
    pub placebos: usize,
}

pub fn fit(recordings: &[Recording], plan: &Plan) -> Result<Calibration, TooLittle> {
    fit_to(&recordings.iter().collect_vec(), plan, FEWEST_PLACEBOS)
}

/// The placebos that alarm when each session is scored by a calibration fitted without it. With a
/// single session there is nothing to hold out.
pub fn held_out(recordings: &[Recording], plan: &Plan, rate: FalseAlarmRate) -> Share {
    let mut alarms = Share::default();
    for fold in 0..FOLDS {
        let (held, rest): (Vec<_>, Vec<_>) =
            recordings.iter().enumerate().partition_map(|(index, recording)| {
                if index % FOLDS == fold {
                    itertools::Either::Left(recording)
                } else {
                    itertools::Either::Right(recording)
                }
            });
        let Ok(calibration) = fit_to(&rest, plan, FEWEST_PLACEBOS / 2) else { continue };
        for cut in placebos(&held) {
            if let Some((_, model, score)) =
                score(&replay(cut.past), &cut.window, Some(&calibration))
            {
                alarms.count(p_value(&model.null, score) <= rate.get());
            }
        }
    }
    alarms
}

fn placebos<'a>(recordings: &[&'a Recording]) -> impl Iterator<Item = Cut<'a>> {
    let stride = stride_for(recordings);
    recordings.iter().flat_map(move |recording| recording.cuts(stride)).filter(|cut| !cut.is_real)
}

fn fit_to(recordings: &[&Recording], plan: &Plan, fewest: usize) -> Result<Calibration, TooLittle> {
    let mut calibration = Calibration { name: plan.name.clone(), ..Calibration::default() };
    if plan.refit {
        calibration.models = VARIANTS.map(|input| (input, weights_for(input, recordings))).into();
    }
    if plan.profile {
        let histories = recordings.iter().map(|recording| replay(&recording.events)).collect_vec();
        let sessions = histories.iter().map(|history| history.split(0).1).collect_vec();
        calibration.profile = Some(profile_of(&sessions));
        let borrowed = model_for(Some(&calibration), Input::Turns).map(|(_, model)| model.clone());
        calibration.models.extend(borrowed.map(|model| (Input::ShortHistory, model)));
    }

    let mut scored: BTreeMap<Input, (&Model, Vec<f64>)> = BTreeMap::new();
    let variants = if plan.refit { &VARIANTS[..] } else { &VARIANTS[..1] };
    for (cut, &variant) in placebos(recordings).flat_map(|cut| {
        let cut = std::rc::Rc::new(cut);
        variants.iter().map(move |variant| (cut.clone(), variant))
    }) {
        let (past, window) = (replay(&sent_as(variant, cut.past)), sent_as(variant, &cut.window));
        if let Some((input, model, score)) = score(&past, &window, Some(&calibration))
            && (variant == Input::Turns || input == variant)
        {
            scored.entry(input).or_insert((model, Vec::new())).1.push(score);
        }
    }
    let placebos = scored.values().map(|(_, scores)| scores.len()).max().unwrap_or(0);
    if placebos < fewest {
        return Err(TooLittle { placebos });
    }
    // A short history has fewer signals, so the null that it borrows errs on the quiet side.
    let borrowed = calibration.models.get(&Input::ShortHistory).filter(|_| !plan.refit).cloned();
    let fitted = scored.into_iter().filter(|(_, (_, scores))| scores.len() >= fewest);
    let fitted = fitted.map(|(input, (model, scores))| {
        (input, Model { null: tabulate(&scores), ..model.clone() })
    });
    let mut models: BTreeMap<_, _> =
        borrowed.map(|model| (Input::ShortHistory, model)).into_iter().collect();
    models.extend(fitted);
    Ok(Calibration { models, ..calibration })
}

/// The examples for one signal at one look.
#[derive(Default)]
struct Lesson {
    names: Vec<&'static str>,
    examples: Vec<Example>,
}

impl Lesson {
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

struct Lessons {
    input: Input,
    by_signal: BTreeMap<(Look, FindingKind), Lesson>,
}

impl Lessons {
    /// A harmless window teaches every signal, and a faulty one the signal that should catch it.
    fn add(&mut self, past: &History, window: &[Payload], fault: Option<Fault>, weight: f64) {
        each_look(past, &sent_as(self.input, window), None, |look, sides| {
            if sides.input() != self.input {
                return;
            }
            let scene = sides.scene();
            for signal in &SIGNALS {
                if fault.is_none_or(|fault| fault.finding() == signal.kind)
                    && let Measure::Fitted(measure) = signal.measure
                    && let Some(features) = measure(&scene)
                {
                    let lesson = self.by_signal.entry((look, signal.kind)).or_default();
                    let (names, features) = features.into_iter().unzip();
                    if lesson.names.is_empty() || lesson.names == names {
                        lesson.names = names;
                        lesson.examples.push(Example {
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
fn weights_for(input: Input, recordings: &[&Recording]) -> Model {
    let mut lessons = Lessons { input, by_signal: BTreeMap::new() };
    let stride = stride_for(recordings);
    for (index, recording) in recordings.iter().enumerate() {
        let mut injector = Injector::new(recordings, index);
        for (number, cut) in recording.cuts(stride).enumerate() {
            let past = replay(&sent_as(input, cut.past));
            // Most real compactions are harmless, and show the re-reading that follows one.
            lessons.add(&past, &cut.window, None, 1.0);
            if cut.is_real || number % 2 == 1 {
                continue;
            }
            if let Some(window) = injector.redirect() {
                lessons.add(&past, &window, None, REDIRECT_WEIGHT);
            }
            for &fault in Fault::VARIANTS {
                if let Some(window) = injector.inject(fault, &cut) {
                    lessons.add(&past, &window, Some(fault), FAULT_WEIGHT);
                }
            }
        }
    }
    let scorers = |look| {
        let lessons = lessons.by_signal.iter().filter(|((at, _), _)| *at == look);
        lessons.filter_map(|((_, kind), lesson)| Some((*kind, lesson.scorer()?))).collect()
    };
    Model { early: scorers(Look::Early), full: scorers(Look::Full), ..Model::default() }
}
