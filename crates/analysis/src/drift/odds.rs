//! One look at a boundary: each signal's log-odds of its fault.
//!
//! The highest of them, over every signal and look, is the one statistic that the null describes.
//! That is how they all share one false-alarm budget.

use std::sync::LazyLock;

use itertools::Itertools;
use seamwatch_model::calibration::{Calibration, Input, Model, Scorer, Scorers};
use seamwatch_model::drift::WINDOW_TURNS;
use strum::VariantArray;

use super::null::NO_EVIDENCE;
use super::sample::Form;
use super::sides::{Sides, Split};
use super::signals::{Features, Measure, SIGNALS, Signal};

/// What an early look gives up, to leave most of the budget for the look that sees more.
const EARLY_HANDICAP: f64 = 2.5;
/// Most fingerprints span a whole window, and could not use what an early look was given.
const EARLY_FINGERPRINT_HANDICAP: f64 = 3.5;
/// Log-odds that ordinary work stays under. A session whose own past is above them has a habit.
const ORDINARY: f64 = -2.0;
const OWN_PLACEBOS: usize = 5;

static BUILT_IN: LazyLock<Calibration> = LazyLock::new(|| {
    serde_json::from_str(include_str!("built-in.json")).expect("the built-in calibration is valid")
});

/// The model for `input`, and the name of the calibration that it comes from.
pub fn model_for(own: Option<&Calibration>, input: Input) -> Option<(&str, &Model)> {
    let mut calibrations = own.into_iter().chain([&*BUILT_IN]);
    calibrations.find_map(|from| Some((from.name.as_str(), from.models.get(&input)?)))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, VariantArray)]
pub enum Look {
    Early,
    Full,
}

impl Look {
    /// The look that falls due as a window grows from `before` turns to `now`.
    pub fn due(before: u64, now: u64) -> Option<Self> {
        Self::VARIANTS.iter().copied().rfind(|look| before < look.turns() && look.turns() <= now)
    }

    pub fn scorers(self, model: &Model) -> &Scorers {
        match self {
            Self::Early => &model.early,
            Self::Full => &model.full,
        }
    }

    fn turns(self) -> u64 {
        match self {
            Self::Early => WINDOW_TURNS / 2,
            Self::Full => WINDOW_TURNS,
        }
    }
}

pub struct Odds {
    pub signal: &'static Signal,
    pub score: f64,
}

/// The signals that have something to say, strongest first.
pub fn of_signals(split: &Split<'_>, sides: &Sides<'_>, model: &Model, look: Look) -> Vec<Odds> {
    let scorers = look.scorers(model);
    let handicap = match (look, split.form()) {
        (Look::Early, Form::Turns) => EARLY_HANDICAP,
        (Look::Early, Form::Fingerprints) => EARLY_FINGERPRINT_HANDICAP,
        (Look::Full, _) => 0.0,
    };
    let all = SIGNALS.iter().map(|signal| Odds { signal, score: score(signal, sides, scorers) });
    let mut all = all.filter(|odds| odds.score > NO_EVIDENCE).collect_vec();
    allow_for_habit(&mut all, split, scorers);
    all.iter_mut().for_each(|odds| odds.score -= handicap);
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    all
}

pub fn strongest(all: &[Odds]) -> f64 {
    all.iter().map(|odds| odds.score).fold(NO_EVIDENCE, f64::max)
}

fn score(signal: &Signal, sides: &Sides<'_>, scorers: &Scorers) -> f64 {
    let score = match signal.measure {
        Measure::Ruled(measure) => measure(sides),
        Measure::Fitted(measure) => {
            scorers.get(&signal.kind).and_then(|scorer| Some(weigh(scorer, &measure(sides)?)))
        }
    };
    score.filter(|score| score.is_finite()).unwrap_or(NO_EVIDENCE)
}

fn weigh(scorer: &Scorer, features: &Features) -> f64 {
    let terms =
        features.iter().filter_map(|(name, value)| Some(scorer.weights.get(*name)? * value));
    scorer.bias + terms.sum::<f64>()
}

/// Some agents change subject, or say the same things, by nature. A fitted signal that stands out
/// is scored at placebo boundaries in the session's own past too, and if it usually stands out there,
/// it counts only for what it adds to the highest of them.
fn allow_for_habit(all: &mut [Odds], split: &Split<'_>, scorers: &Scorers) {
    let stands_out = |odds: &&mut Odds| {
        odds.score > ORDINARY && matches!(odds.signal.measure, Measure::Fitted(_))
    };
    let mut suspects = all.iter_mut().filter(stands_out).peekable();
    if suspects.peek().is_none() {
        return;
    }
    let earlier = split.earlier().take(OWN_PLACEBOS).collect_vec();
    let placebos = earlier.iter().map(Split::sides).collect_vec();
    for odds in suspects {
        let own = placebos.iter().map(|sides| score(odds.signal, sides, scorers));
        let own = own.sorted_by(f64::total_cmp).collect_vec();
        let median = own.get(own.len().saturating_sub(1) / 2);
        if let Some(highest) = own.last().filter(|_| median > Some(&ORDINARY)) {
            odds.score = (odds.score - (highest - ORDINARY)).max(ORDINARY);
        }
    }
}
