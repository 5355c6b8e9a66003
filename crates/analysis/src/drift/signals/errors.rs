//! Far more tool calls fail than the session is used to.

use itertools::Itertools;
use seamwatch_model::calibration::Habit;
use seamwatch_model::event::ToolKind;
use seamwatch_model::finding::FindingKind;
use serde_json::json;

use super::habit::{Tally, cautious_share, habit, lasting_share, sum};
use super::phrases::{percent, some_of};
use super::signal::{Explanation, Features, Measure, Signal};
use crate::drift::sample::{Call, Sample};
use crate::drift::sides::Sides;
use crate::drift::stats::{Prior, binomial_excess};

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::ErrorSpike, measure: Measure::Fitted(measure), explain };

const FEWEST_FAILURES: f64 = 3.0;

/// Calls count only where the agent says how many failed.
pub fn failures(sample: &Sample) -> Tally {
    sample.failures.map_or((0.0, 0.0), |failed| (f64::from(failed), sample.call_count()))
}

pub fn usual(sides: &Sides<'_>) -> Option<Habit> {
    match sides.profile {
        Some(profile) => profile.failures,
        None => (sum(sides.before, failures).1 > 0.0).then(|| habit(sides.before, failures)),
    }
}

fn failing<'a>(samples: &[&'a Sample]) -> impl Iterator<Item = &'a Call> {
    samples.iter().flat_map(|sample| &sample.calls).filter(|call| call.failed)
}

/// Tests and builds fail in ordinary work. When reading and editing fail too, something is broken.
fn reliable_failures(sides: &Sides<'_>) -> f64 {
    let fallible = failing(sides.before).map(|call| &call.tool).collect_vec();
    let is_reliable =
        |call: &&Call| call.kind != Some(ToolKind::Run) && !fallible.contains(&&call.tool);
    failing(sides.after).filter(is_reliable).count() as f64
}

fn measure(sides: &Sides<'_>) -> Option<Features> {
    let (failed, calls) = sum(sides.after, failures);
    if failed < FEWEST_FAILURES {
        return None;
    }
    let (share, habit) = (cautious_share((failed, calls)), usual(sides)?);
    // Failures come in runs, so a session that fails often has wide swings.
    let swing = habit.usual.midpoint(habit.peak).clamp(0.001, 0.999);
    let reads = failing(sides.after).filter(|call| call.kind == Some(ToolKind::Read));
    let is_known = |call: &Call| (1.0, sides.history.had_called(&call.tool, sides.turn));
    (share > swing).then(|| {
        vec![
            ("surprise", binomial_excess(failed, calls, swing).sqrt()),
            ("above_usual", share - habit.usual),
            ("above_peak", share - habit.peak),
            (
                "widespread",
                (failing(sides.after).map(|call| &call.tool).unique().count() as f64).ln_1p(),
            ),
            ("lasting", lasting_share(sides.after, failures)),
            ("failed_reads", (reads.count() as f64).ln_1p()),
            // A tool that is tried for the first time often fails.
            ("known_tools", Prior(1.0, 1.0).share(failing(sides.after).map(is_known))),
            ("reliable_tools", reliable_failures(sides) / (calls + 2.0)),
        ]
    })
}

fn explain(sides: &Sides<'_>) -> Option<Explanation> {
    let (failed, calls) = sum(sides.after, failures);
    let usual = usual(sides)?.usual;
    let failing = failing(sides.after).map(Call::spelled).unique().take(5).collect_vec();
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
