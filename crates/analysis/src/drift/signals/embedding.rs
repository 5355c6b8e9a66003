//! A window's embedding lies much further from the earlier ones than they do from each other.
//!
//! Each embedding model has a geometry of its own, so only the session's own distances can say
//! what is far.

use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::phrases::turnover;
use super::requests;
use super::signal::{Explanation, Measure, Signal};
use crate::drift::comparison::{came_and_went, embedding_distance};
use crate::drift::sample::Sample;
use crate::drift::sides::Sides;
use crate::drift::stats::prediction_p_value;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::TopicShift, measure: Measure::Ruled(measure), explain };

/// Distances below this are rounding and noise.
const LEAST_DISTANCE: f64 = 0.01;
/// The least spread taken for the logarithms of the distances.
const LEAST_SPREAD: f64 = 0.2;
/// A move is worth a finding only if it is this many times the usual one.
const LEAST_RATIO: f64 = 2.0;
/// Brings a p-value of one in 150 level with even odds in the fitted signals.
const PRIOR_LOG_ODDS: f64 = -5.0;

struct Move {
    distance: f64,
    /// The logarithms of the earlier windows' own distances.
    earlier: Vec<f64>,
}

impl Move {
    fn of(sides: &Sides<'_>) -> Option<Self> {
        let text = sides.text.as_ref()?;
        let nearest = |window: &Sample, past: &[&Sample]| {
            let distances = past.iter().filter_map(|old| embedding_distance(window, old));
            Some(distances.reduce(f64::min)?.max(LEAST_DISTANCE))
        };
        let distance = nearest(text.after.first()?, &text.before)?;
        let earlier = text.before.iter().enumerate();
        let earlier = earlier.filter_map(|(index, window)| nearest(window, &text.before[..index]));
        let earlier: Vec<f64> = earlier.map(f64::ln).collect();
        (earlier.len() >= 2).then_some(Self { distance, earlier })
    }

    fn usual(&self) -> f64 {
        (self.earlier.iter().sum::<f64>() / self.earlier.len() as f64).exp()
    }
}

fn measure(sides: &Sides<'_>) -> Option<f64> {
    let moved = Move::of(sides).filter(|moved| moved.distance >= LEAST_RATIO * moved.usual())?;
    if requests::explain_the_window(sides.text.as_ref()?) {
        return None;
    }
    let chance = prediction_p_value(&moved.earlier, moved.distance.ln(), LEAST_SPREAD)?;
    Some(PRIOR_LOG_ODDS - chance.max(1e-12).ln())
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let moved = Move::of(sides)?;
    let (distance, usual) = (moved.distance, moved.usual());
    let (gained, lost) = came_and_went(sides, |_| true);
    let message = format!(
        "The topic's embedding is {distance:.2} from the nearest earlier window, where {usual:.2} \
         is usual.{}",
        turnover(&gained, &lost)
    );
    let evidence = json!({
        "distance": distance,
        "usual_distance": usual,
        "terms_gained": gained,
        "terms_lost": lost,
    });
    Some((message, evidence))
}
