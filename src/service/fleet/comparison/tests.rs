use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use seamwatch_model::drift::Verdict;
use seamwatch_model::fleet::Trend::{Better, Changed, InsufficientData, Unclear, Worse};
use seamwatch_model::fleet::{BoundaryMeasures, CostUnit, Trend, VersionSpan};
use seamwatch_model::time::Timestamp;

use super::{Sample, compare};

const USUAL: BoundaryMeasures = BoundaryMeasures {
    session: 0,
    generation: 1,
    verdict: Verdict::Stable,
    detail_kept: Some(0.6),
    summary_length: Some(4_000.0),
    turns: Some(1.0),
    cost_tokens: Some(900.0),
    cost: None,
};
const DRIFTED: BoundaryMeasures = BoundaryMeasures { verdict: Verdict::Drifted, ..USUAL };

/// A new session begins wherever the generation does not rise.
fn sample(version: &str, boundaries: &[BoundaryMeasures]) -> Sample {
    let (first, last) = (Timestamp::default(), Timestamp::default());
    let version = version.to_owned();
    let span = VersionSpan { version, first, last, boundaries: 0, pending: 0, drifted: 0 };
    let mut boundaries = boundaries.to_vec();
    for place in 1..boundaries.len() {
        let before = boundaries[place - 1];
        let is_new = boundaries[place].generation <= before.generation;
        boundaries[place].session = before.session + i64::from(is_new);
    }
    Sample { span, boundaries }
}

/// Sessions that each cross the generations up to `last`, and keep less at every one.
fn ageing(sessions: usize, last: u64, first_kept: f64) -> Vec<BoundaryMeasures> {
    let at = |generation: u64| BoundaryMeasures {
        generation,
        detail_kept: Some(first_kept / generation as f64),
        summary_length: Some(2_000.0 * generation as f64),
        cost_tokens: Some(500.0 * generation as f64),
        verdict: if generation > 3 { Verdict::Drifted } else { Verdict::Stable },
        ..USUAL
    };
    Vec::from_iter((1..=last).map(at)).repeat(sessions)
}

/// Of drift rate, detail kept, summary length and cost.
fn trends(old: &[BoundaryMeasures], new: &[BoundaryMeasures]) -> Vec<Trend> {
    let compared = compare("bot", &[sample("new", new), sample("old", old)]);
    compared.versions[0].measures.iter().map(|measurement| measurement.trend).collect()
}

#[test]
fn each_measure_has_its_own_worse_side() {
    let poor = BoundaryMeasures {
        detail_kept: Some(0.3),
        summary_length: Some(1_000.0),
        cost_tokens: Some(1_500.0),
        ..DRIFTED
    };
    assert_eq!(trends(&[USUAL; 8], &[poor; 8]), [Worse, Worse, Changed, Worse]);
    assert_eq!(trends(&[poor; 8], &[USUAL; 8]), [Better, Better, Changed, Better]);
}

#[test]
fn a_certain_but_small_difference_is_not_called() {
    let dearer = BoundaryMeasures { cost_tokens: Some(1_000.0), ..USUAL };
    assert_eq!(trends(&[USUAL; 500], &[dearer; 500]), [Unclear; 4]);
}

#[test]
fn many_boundaries_of_few_sessions_are_too_little() {
    let stuck =
        Vec::from_iter((1..=200).map(|generation| BoundaryMeasures { generation, ..DRIFTED }));
    assert_eq!(trends(&[USUAL; 50], &stuck.repeat(4)), [InsufficientData; 4]);
    let one_bad = [[USUAL; 9].as_slice(), &stuck].concat();
    assert_eq!(trends(&[USUAL; 50], &one_bad), [Unclear; 4]);
}

#[test]
fn early_verdicts_do_not_condemn_a_version_whose_other_boundaries_are_pending() {
    let pending = BoundaryMeasures { verdict: Verdict::Pending, ..USUAL };
    let old = [[USUAL; 200].as_slice(), &[DRIFTED; 6]].concat();
    assert_eq!(trends(&old, &[[pending; 200].as_slice(), &[DRIFTED; 6]].concat())[0], Unclear);
    assert_eq!(trends(&old, &[DRIFTED; 6])[0], Worse);
}

#[test]
fn sessions_are_compared_with_those_of_their_age() {
    let (young, grown) = (ageing(30, 1, 0.8), ageing(30, 6, 0.8));
    assert_eq!(trends(&grown, &young), [Unclear; 4]);
    assert_eq!(trends(&young, &grown), [Unclear; 4]);
    let mostly_young = [young, ageing(5, 3, 0.8)].concat();
    assert_eq!(trends(&grown, &mostly_young), [Unclear; 4]);
    // Its mean is above the baseline's, and it keeps less at the same age.
    assert_eq!(trends(&grown, &ageing(30, 1, 0.5))[1], Worse);
    assert_eq!(trends(&grown, &ageing(30, 3, 0.5))[1], Worse);
}

#[test]
fn with_no_age_in_common_only_drift_and_cost_are_compared() {
    let later = BoundaryMeasures { generation: 2, detail_kept: Some(0.3), ..DRIFTED };
    let expected = [Worse, InsufficientData, InsufficientData, Unclear];
    assert_eq!(trends(&[USUAL; 8], &[later; 8]), expected);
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
    let priced = BoundaryMeasures { cost: Some(0.003), ..USUAL };
    let unit = |old| compare("bot", &[sample("new", &[priced]), sample("old", &[old])]).cost_unit;
    assert_eq!([unit(priced), unit(USUAL)], [CostUnit::Money, CostUnit::Tokens]);
}

/// Lengths and costs have a long tail, as real ones do.
fn random_session(random: &mut StdRng, drift_rate: f64) -> BoundaryMeasures {
    let verdict = if random.random_bool(drift_rate) { DRIFTED } else { USUAL };
    BoundaryMeasures {
        detail_kept: Some(random.random::<f64>().powi(2)),
        summary_length: Some(1_000.0 * random.random_range(0.0..3.0_f64).exp()),
        cost_tokens: Some(200.0 * random.random_range(0.0..3.0_f64).exp()),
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
