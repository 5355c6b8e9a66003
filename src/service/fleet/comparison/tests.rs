use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use seamwatch_model::fleet::Trend::{Better, Changed, InsufficientData, Unclear, Worse};
use seamwatch_model::fleet::{CostUnit, SessionMeasures, Trend, VersionSpan};
use seamwatch_model::time::Timestamp;

use super::{Sample, compare};

const USUAL: SessionMeasures = SessionMeasures {
    drifted: 0,
    stable: 1,
    pending: 0,
    detail_kept: Some(0.6),
    summary_length: Some(4_000.0),
    tokens_per_turn: Some(900.0),
    money_per_turn: None,
};
const DRIFTED: SessionMeasures = SessionMeasures { drifted: 1, stable: 0, ..USUAL };

fn sample(version: &str, sessions: &[SessionMeasures]) -> Sample {
    let (first, last) = (Timestamp::default(), Timestamp::default());
    let version = version.to_owned();
    let span = VersionSpan { version, first, last, boundaries: 0, pending: 0, drifted: 0 };
    Sample { span, sessions: sessions.to_vec() }
}

/// Of drift rate, detail kept, summary length and cost.
fn trends(old: &[SessionMeasures], new: &[SessionMeasures]) -> Vec<Trend> {
    let compared = compare("bot", &[sample("new", new), sample("old", old)]);
    compared.versions[0].measures.iter().map(|measurement| measurement.trend).collect()
}

#[test]
fn each_measure_has_its_own_worse_side() {
    let poor = SessionMeasures {
        detail_kept: Some(0.3),
        summary_length: Some(1_000.0),
        tokens_per_turn: Some(1_500.0),
        ..DRIFTED
    };
    assert_eq!(trends(&[USUAL; 8], &[poor; 8]), [Worse, Worse, Changed, Worse]);
    assert_eq!(trends(&[poor; 8], &[USUAL; 8]), [Better, Better, Changed, Better]);
}

#[test]
fn a_certain_but_small_difference_is_not_called() {
    let dearer = SessionMeasures { tokens_per_turn: Some(1_000.0), ..USUAL };
    assert_eq!(trends(&[USUAL; 500], &[dearer; 500]), [Unclear; 4]);
}

#[test]
fn many_boundaries_of_few_sessions_are_too_little() {
    let stuck = SessionMeasures { drifted: 200, ..DRIFTED };
    assert_eq!(trends(&[USUAL; 50], &[stuck; 4]), [InsufficientData; 4]);
    let one_bad = [[USUAL; 9].as_slice(), &[stuck]].concat();
    assert_eq!(trends(&[USUAL; 50], &one_bad), [Unclear; 4]);
}

#[test]
fn early_verdicts_do_not_condemn_a_version_whose_other_boundaries_are_pending() {
    let pending = SessionMeasures { stable: 0, pending: 1, ..USUAL };
    let old = [[USUAL; 200].as_slice(), &[DRIFTED; 6]].concat();
    assert_eq!(trends(&old, &[[pending; 200].as_slice(), &[DRIFTED; 6]].concat())[0], Unclear);
    assert_eq!(trends(&old, &[DRIFTED; 6])[0], Worse);
}

#[test]
fn a_short_lived_version_is_nobodys_baseline() {
    let samples = [("v4", 1), ("v3", 5), ("v2", 2), ("v1", 5)];
    let compared = compare("bot", &samples.map(|(name, size)| sample(name, &vec![USUAL; size])));
    let baselines: Vec<_> = compared.versions.iter().map(|it| it.baseline.as_deref()).collect();
    assert_eq!(baselines, [None, Some("v1"), None, None]);
    let (newest, baseline) = compared.latest_pair().unwrap();
    assert_eq!([&newest.version, &baseline.version], ["v3", "v1"]);
}

#[test]
fn cost_is_in_money_only_if_everything_has_a_price() {
    let priced = SessionMeasures { money_per_turn: Some(0.003), ..USUAL };
    let unit = |old| compare("bot", &[sample("new", &[priced]), sample("old", &[old])]).cost_unit;
    assert_eq!([unit(priced), unit(USUAL)], [CostUnit::Money, CostUnit::Tokens]);
}

/// Lengths and costs have a long tail, as real ones do.
fn random_session(random: &mut StdRng, drift_rate: f64) -> SessionMeasures {
    let verdict = if random.random_bool(drift_rate) { DRIFTED } else { USUAL };
    SessionMeasures {
        detail_kept: Some(random.random::<f64>().powi(2)),
        summary_length: Some(1_000.0 * random.random_range(0.0..3.0_f64).exp()),
        tokens_per_turn: Some(200.0 * random.random_range(0.0..3.0_f64).exp()),
        ..verdict
    }
}

/// How many of 200 deploys are called worse at any point in their first 60 sessions.
fn deploys_called_worse(drift_rate: f64) -> usize {
    let mut random = StdRng::seed_from_u64(7);
    let mut is_called = || {
        let old: Vec<_> = (0..60).map(|_| random_session(&mut random, 0.05)).collect();
        let new: Vec<_> = (0..60).map(|_| random_session(&mut random, drift_rate)).collect();
        (1..=new.len()).any(|seen| trends(&old, &new[..seen]).contains(&Worse))
    };
    (0..200).filter(|_| is_called()).count()
}

#[test]
fn looking_after_every_session_seldom_condemns_an_unchanged_version() {
    let (unchanged, broken) = (deploys_called_worse(0.05), deploys_called_worse(0.5));
    println!("called worse: {unchanged} unchanged, {broken} broken");
    // Three measures can be worse, at 1% each.
    assert!(unchanged <= 6, "{unchanged} false alarms");
    assert!(broken >= 180, "{broken} found");
}
