//! Far more tool calls fail than the session is used to.

use itertools::Itertools;
use seamwatch_model::calibration::Habit;
use seamwatch_model::event::ToolKind;
use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::habit::{Tally, cautious_share, habit, sum};
use super::{Account, Features, Measure, Signal, percent, some_of};
use crate::drift::moment::{Call, Moment};
use crate::drift::scene::Scene;
use crate::drift::stats::binomial_excess;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::ErrorSpike, measure: Measure::Fitted(measure), explain };

const FEWEST_FAILURES: f64 = 3.0;

/// Calls count only where the agent says how many failed.
pub fn failures(moment: &Moment) -> Tally {
    moment.failures.map_or((0.0, 0.0), |failed| (f64::from(failed), moment.call_count()))
}

fn usual(scene: &Scene<'_>) -> Option<Habit> {
    match scene.profile {
        Some(profile) => profile.failures,
        None => (sum(scene.before, failures).1 > 0.0).then(|| habit(scene.before, failures)),
    }
}

fn failing<'a>(moments: &[&'a Moment]) -> impl Iterator<Item = &'a Call> {
    moments.iter().flat_map(|moment| &moment.calls).filter(|call| call.failed)
}

/// Tests and builds fail in ordinary work. When reading and editing fail too, something is broken.
fn reliable_failures(scene: &Scene<'_>) -> f64 {
    let fallible = failing(scene.before).map(|call| &call.tool).collect_vec();
    let is_reliable =
        |call: &&Call| call.kind != Some(ToolKind::Run) && !fallible.contains(&&call.tool);
    failing(scene.after).filter(is_reliable).count() as f64
}

fn measure(scene: &Scene<'_>) -> Option<Features> {
    let (failed, calls) = sum(scene.after, failures);
    if failed < FEWEST_FAILURES {
        return None;
    }
    let (share, habit) = (cautious_share((failed, calls)), usual(scene)?);
    // Failures come in runs, so a session that fails often has wide swings.
    let swing = habit.usual.midpoint(habit.peak).clamp(0.001, 0.999);
    (share > swing).then(|| {
        vec![
            ("surprise", binomial_excess(failed, calls, swing).sqrt()),
            ("above_usual", share - habit.usual),
            ("above_peak", share - habit.peak),
            (
                "widespread",
                (failing(scene.after).map(|call| &call.tool).unique().count() as f64).ln_1p(),
            ),
            ("reliable_tools", reliable_failures(scene) / (calls + 2.0)),
        ]
    })
}

fn explain(scene: &Scene<'_>) -> Option<Account> {
    let (failed, calls) = sum(scene.after, failures);
    let usual = usual(scene)?.usual;
    let failing = failing(scene.after).map(Call::spelled).unique().take(5).collect_vec();
    let mut message =
        format!("{failed:.0} of {calls:.0} tool calls failed, against {} before.", percent(usual));
    if !failing.is_empty() {
        message += &format!(" Among them: {}.", some_of(&failing[..failing.len().min(2)]));
    }
    let evidence = json!({
        "failed": failed.round() as u64,
        "calls": calls.round() as u64,
        "share_before": usual,
        "failing_calls": failing,
    });
    Some((message, evidence))
}
