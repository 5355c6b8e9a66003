//! What a calibration makes of placebo boundaries and of injected faults.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::calibration::{Calibration, FalseAlarmRate};
use seamwatch_model::event::Payload;
use serde::Serialize;
use strum::VariantArray;

use super::cuts::{Recording, placebos, replay, score, stride_for};
use super::faults::{Fault, Injector};
use crate::drift::history::History;
use crate::drift::null::p_value;
use crate::drift::stats::share_interval;

/// Faults go into one placebo in this many.
const INJECTED_EVERY: usize = 4;

/// How many cases alarmed, out of how many.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Share {
    pub alarms: usize,
    pub cases: usize,
}

impl Share {
    pub fn at(p_values: &[f64], rate: FalseAlarmRate) -> Self {
        let alarms = p_values.iter().filter(|p_value| **p_value <= rate.get()).count();
        Self { alarms, cases: p_values.len() }
    }

    pub fn rate(self) -> Option<f64> {
        (self.cases > 0).then(|| self.alarms as f64 / self.cases as f64)
    }

    /// The 95% interval of the rate, were the cases independent.
    pub fn interval(self) -> (f64, f64) {
        share_interval(self.alarms, self.cases)
    }
}

/// The p-value of each case, from which the outcome at any false-alarm rate follows.
#[derive(Debug, Default)]
pub struct Trial {
    pub placebos: Vec<f64>,
    /// The user asks for another task, and the agent does it.
    pub redirects: Vec<f64>,
    pub faults: BTreeMap<Fault, Vec<f64>>,
}

pub fn placebo_p_values<'a>(
    recordings: impl IntoIterator<Item = &'a Recording>,
    calibration: Option<&Calibration>,
) -> Vec<f64> {
    let recordings = recordings.into_iter().collect_vec();
    placebos(&recordings)
        .filter_map(|cut| test(&replay(cut.past), &cut.window, calibration))
        .collect()
}

fn test(past: &History, window: &[Payload], calibration: Option<&Calibration>) -> Option<f64> {
    let (_, model, score) = score(past, window, calibration)?;
    Some(p_value(&model.null, score))
}

pub fn try_out(recordings: &[Recording], calibration: Option<&Calibration>) -> Trial {
    let recordings = recordings.iter().collect_vec();
    let stride = stride_for(&recordings);
    let mut trial = Trial::default();
    for (index, recording) in recordings.iter().enumerate() {
        let mut injector = Injector::new(&recordings, index);
        for cut in recording.cuts(stride).filter(|cut| !cut.is_real) {
            let past = replay(cut.past);
            let test = |window: &[Payload]| test(&past, window, calibration);
            let Some(placebo) = test(&cut.window) else { continue };
            trial.placebos.push(placebo);
            if trial.placebos.len() % INJECTED_EVERY != 1 {
                continue;
            }
            trial.redirects.extend(injector.redirect().and_then(|window| test(&window)));
            for &fault in Fault::VARIANTS {
                if let Some(p_value) = injector.inject(fault, &cut).and_then(|window| test(&window))
                {
                    trial.faults.entry(fault).or_default().push(p_value);
                }
            }
        }
    }
    trial
}
