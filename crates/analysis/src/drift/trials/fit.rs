//! Fits a calibration to recorded sessions.

use std::collections::BTreeMap;

use itertools::Itertools;
use seamwatch_model::calibration::{Calibration, FalseAlarmRate, Input, Model, Null};

use super::backtest::{Share, placebo_p_values};
use super::cuts::{Recording, replay, score, stride_for};
use super::groups::Groups;
use super::training::TrainingSet;
use super::variants::{VARIANTS, sent_as};
use crate::drift::null::{p_value, tabulate};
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

#[derive(Debug)]
pub struct Fit {
    pub calibration: Calibration,
    placebos: BTreeMap<Input, Vec<Placebo>>,
}

#[derive(Debug)]
struct Placebo {
    group: usize,
    weight: f64,
    score: f64,
    /// It is scored as it was recorded, and not as another agent would have sent it.
    is_as_sent: bool,
}

/// Where the recordings are in several groups, each group's placebos are scored with weights fitted
/// without it. The null then describes an agent that the fit has never seen.
pub fn fit(recordings: &[Recording], plan: &Plan) -> Result<Fit, TooLittle> {
    fit_to(&recordings.iter().collect_vec(), plan, FEWEST_PLACEBOS)
}

impl Fit {
    /// The placebos that alarm when each group, or else each quarter of the sessions, is left out.
    pub fn held_out(&self, recordings: &[Recording], plan: &Plan, rate: FalseAlarmRate) -> Share {
        let groups = Groups::of(recordings);
        let p_values = if groups.are_several() {
            groups.iter().flat_map(|group| self.p_values_of(group)).collect_vec()
        } else {
            (0..FOLDS).filter_map(|fold| p_values_of_fold(recordings, plan, fold)).concat()
        };
        Share::at(&p_values, rate)
    }

    /// Of the placebos of `group`, under the null of the other groups.
    fn p_values_of(&self, group: usize) -> Vec<f64> {
        let mut p_values = Vec::new();
        for placebos in self.placebos.values() {
            let null = null_of(placebos.iter().filter(|other| other.group != group));
            let own = placebos.iter().filter(|own| own.group == group && own.is_as_sent);
            p_values.extend(own.map(|placebo| p_value(&null, placebo.score)));
        }
        p_values
    }
}

fn p_values_of_fold(recordings: &[Recording], plan: &Plan, fold: usize) -> Option<Vec<f64>> {
    let held = recordings.iter().skip(fold).step_by(FOLDS);
    let rest = recordings.iter().enumerate().filter(|(index, _)| index % FOLDS != fold);
    let rest = rest.map(|(_, recording)| recording).collect_vec();
    let fit = fit_to(&rest, plan, FEWEST_PLACEBOS / 2).ok()?;
    Some(placebo_p_values(held, Some(&fit.calibration)))
}

fn fit_to(recordings: &[&Recording], plan: &Plan, fewest: usize) -> Result<Fit, TooLittle> {
    let groups = Groups::of(recordings.iter().copied());
    let inputs = if plan.refit { &VARIANTS[..] } else { &[] };
    let training = inputs.iter().map(|&input| TrainingSet::of(input, recordings)).collect_vec();
    let profile = plan.profile.then(|| {
        let histories = recordings.iter().map(|recording| replay(&recording.events)).collect_vec();
        profile_of(&histories.iter().map(|history| history.split(0).1).collect_vec())
    });
    // A short history has fewer signals, so the null that it borrows errs on the quiet side.
    let short = model_for(None, Input::Turns).filter(|_| plan.profile);
    let short = short.map(|(_, model)| (Input::ShortHistory, model.clone()));
    let draft_for = |groups: &Groups| {
        let refitted = training.iter().map(|set| (set.input, set.model(groups)));
        let models = refitted.chain(short.clone()).collect();
        Calibration { name: plan.name.clone(), models, profile: profile.clone() }
    };

    let draft = draft_for(&groups);
    let mut placebos: BTreeMap<Input, Vec<Placebo>> = BTreeMap::new();
    for group in groups.iter() {
        let others = recordings.iter().copied().filter(|other| other.group != group);
        let without = groups.are_several().then(|| draft_for(&Groups::of(others)));
        let scorer = without.as_ref().unwrap_or(&draft);
        for (input, placebo) in score_placebos(recordings, group, &groups, plan, scorer) {
            placebos.entry(input).or_default().push(placebo);
        }
    }

    let most = placebos.values().map(Vec::len).max().unwrap_or(0);
    if most < fewest {
        return Err(TooLittle(most));
    }
    placebos.retain(|_, placebos| placebos.len() >= fewest);
    let fitted = placebos.iter().filter_map(|(&input, placebos)| {
        let (_, model) = model_for(Some(&draft), input)?;
        Some((input, Model { null: null_of(placebos), ..model.clone() }))
    });
    let models = short.into_iter().chain(fitted).collect();
    Ok(Fit { calibration: Calibration { models, ..draft }, placebos })
}

fn score_placebos(
    recordings: &[&Recording],
    group: usize,
    groups: &Groups,
    plan: &Plan,
    calibration: &Calibration,
) -> Vec<(Input, Placebo)> {
    // The first variant is each session as it was sent.
    let variants = if plan.refit { &VARIANTS[..] } else { &VARIANTS[..1] };
    let stride = stride_for(recordings);
    let weight = groups.weight(group);
    let own = recordings.iter().filter(|recording| recording.group == group);
    let mut placebos = Vec::new();
    for cut in own.flat_map(|recording| recording.cuts(stride)).filter(|cut| !cut.is_real) {
        let scored = variants.iter().filter_map(|&variant| {
            let past = replay(&sent_as(variant, cut.past));
            let window = sent_as(variant, &cut.window);
            let (input, _, score) = score(&past, &window, Some(calibration))?;
            Some((input, Placebo { group, weight, score, is_as_sent: variant == VARIANTS[0] }))
        });
        placebos.extend(scored.unique_by(|(input, _)| *input));
    }
    placebos
}

fn null_of<'a>(placebos: impl IntoIterator<Item = &'a Placebo>) -> Null {
    tabulate(placebos.into_iter().map(|placebo| (placebo.score, placebo.weight)))
}
