//! Fits a calibration to recorded sessions.

use std::collections::BTreeMap;

use itertools::{Either, Itertools};
use seamwatch_model::calibration::{Calibration, FalseAlarmRate, Input, Model};

use super::backtest::{Share, placebo_p_values};
use super::cuts::{Recording, placebos, replay, score};
use super::training::weights_for;
use super::variants::{VARIANTS, sent_as};
use crate::drift::null::tabulate;
use crate::drift::odds::model_for;
use crate::drift::profile::profile_of;

/// With fewer, a rate of one in a hundred would be read from a single placebo or none.
const FEWEST_PLACEBOS: usize = 200;
const FOLDS: usize = 4;

#[derive(Debug, Clone)]
pub struct Plan {
    pub name: String,
    /// Fit the signals' weights too, for every input, instead of keeping the built-in ones.
    pub refit: bool,
    /// Carry the agent's usual habits, for sessions too short to have their own.
    pub profile: bool,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "too little history: it has room for {0} placebo boundaries, and a calibration needs \
     {FEWEST_PLACEBOS}. A session gives one for every 10 turns (or every fingerprint) after its first 30"
)]
pub struct TooLittle(usize);

pub fn fit(recordings: &[Recording], plan: &Plan) -> Result<Calibration, TooLittle> {
    fit_to(&recordings.iter().collect_vec(), plan, FEWEST_PLACEBOS)
}

/// The placebos that alarm when each session is scored by a calibration fitted without it.
pub fn held_out(recordings: &[Recording], plan: &Plan, rate: FalseAlarmRate) -> Share {
    let fold = |fold| {
        let (held, rest): (Vec<_>, Vec<_>) =
            recordings.iter().enumerate().partition_map(|(index, recording)| {
                if index % FOLDS == fold {
                    Either::Left(recording)
                } else {
                    Either::Right(recording)
                }
            });
        let calibration = fit_to(&rest, plan, FEWEST_PLACEBOS / 2).ok()?;
        Some(placebo_p_values(held, Some(&calibration)))
    };
    Share::at(&(0..FOLDS).filter_map(fold).concat(), rate)
}

fn fit_to(recordings: &[&Recording], plan: &Plan, fewest: usize) -> Result<Calibration, TooLittle> {
    let mut draft = Calibration { name: plan.name.clone(), ..Calibration::default() };
    // The first variant is each session as it was sent.
    let variants = if plan.refit { &VARIANTS[..] } else { &VARIANTS[..1] };
    if plan.refit {
        draft.models =
            variants.iter().map(|&input| (input, weights_for(input, recordings))).collect();
    }
    // A short history has fewer signals, so the null that it borrows errs on the quiet side.
    let short = model_for(None, Input::Turns).filter(|_| plan.profile);
    let short = short.map(|(_, model)| (Input::ShortHistory, model.clone()));
    draft.models.extend(short.clone());
    draft.profile = plan.profile.then(|| {
        let histories = recordings.iter().map(|recording| replay(&recording.events)).collect_vec();
        profile_of(&histories.iter().map(|history| history.split(0).1).collect_vec())
    });

    let mut scored: BTreeMap<Input, (&Model, Vec<f64>)> = BTreeMap::new();
    for cut in placebos(recordings) {
        let scores = variants.iter().filter_map(|&variant| {
            let past = replay(&sent_as(variant, cut.past));
            score(&past, &sent_as(variant, &cut.window), Some(&draft))
        });
        for (input, model, score) in scores.unique_by(|(input, ..)| *input) {
            scored.entry(input).or_insert((model, Vec::new())).1.push(score);
        }
    }
    let most = scored.values().map(|(_, scores)| scores.len()).max().unwrap_or(0);
    if most < fewest {
        return Err(TooLittle(most));
    }
    let fitted = scored.into_iter().filter(|(_, (_, scores))| scores.len() >= fewest);
    let fitted = fitted.map(|(input, (model, scores))| {
        (input, Model { null: tabulate(&scores), ..model.clone() })
    });
    let models = short.into_iter().chain(fitted).collect();
    Ok(Calibration { models, ..draft })
}
