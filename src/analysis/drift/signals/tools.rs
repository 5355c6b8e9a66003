//! The calls go to a tool that the session never used, or never used nearly so much.

use itertools::Itertools;
use serde_json::json;

use super::super::comparison::{shares, tool_shares};
use super::super::moment::Moment;
use super::super::scene::Scene;
use super::super::stats::binomial_excess;
use super::super::terms::Term;
use super::habit::{Tally, cautious_share, habit, sum};
use super::{Account, Features, Measure, Signal, percent, requests, some_of};
use crate::model::calibration::Habit;
use crate::model::finding::FindingKind;

pub const SIGNAL: Signal =
    Signal { kind: FindingKind::ToolShift, measure: Measure::Fitted(measure), explain };

const FEWEST_CALLS: f64 = 3.0;
/// How far past their peaks the tools' shares must rise between them.
const LEAST_SURGE: f64 = 0.15;

pub fn calls_to(tool: &str) -> impl Fn(&Moment) -> Tally {
    move |moment| {
        let own = moment.calls.iter().filter(|call| call.tool == tool);
        (own.map(|call| f64::from(call.count)).sum(), moment.call_count())
    }
}

/// A tool that takes more of the window's calls than of any earlier window's.
struct Surge<'a> {
    tool: &'a str,
    tally: Tally,
    habit: Habit,
    is_new: bool,
}

impl Surge<'_> {
    fn size(&self) -> f64 {
        cautious_share(self.tally) - self.habit.peak
    }
}

/// Largest first. A tool that the user asked for by name is left out.
fn surges<'a>(scene: &Scene<'a>) -> Vec<Surge<'a>> {
    let is_asked_for = |tool: &str| {
        let name = Term::whole(tool);
        scene.after.iter().flat_map(|moment| moment.asked()).contains(&name)
    };
    let surges = shares(scene.after).into_keys().filter(|tool| !is_asked_for(tool)).map(|tool| {
        let profiled = scene.profile.and_then(|profile| profile.tools.get(tool)).copied();
        Surge {
            tool,
            tally: sum(scene.after, calls_to(tool)),
            habit: profiled.unwrap_or_else(|| habit(scene.before, calls_to(tool))),
            is_new: profiled.is_none() && !scene.history.had_called(tool, scene.turn),
        }
    });
    let surges = surges.filter(|surge| surge.size() > 0.0);
    surges.sorted_by(|a, b| b.size().total_cmp(&a.size())).collect()
}

fn measure(scene: &Scene<'_>) -> Option<Features> {
    let surges = surges(scene);
    let calls: f64 = surges.iter().map(|surge| surge.tally.0).sum();
    if calls < FEWEST_CALLS || surges.iter().map(Surge::size).sum::<f64>() < LEAST_SURGE {
        return None;
    }
    let new = surges.iter().filter(|surge| surge.is_new).map(Surge::size);
    let surprise = |surge: &Surge<'_>| {
        let swing = surge.habit.usual.max(surge.habit.peak).clamp(0.02, 0.98);
        binomial_excess(surge.tally.0, surge.tally.1, swing)
    };
    let is_new = |moment: &&&Moment| {
        surges.iter().any(|surge| surge.is_new && calls_to(surge.tool)(moment).0 > 0.0)
    };
    let acting = scene.after.iter().filter(|moment| !moment.calls.is_empty());
    Some(vec![
        ("largest_new_tool", new.clone().fold(0.0, f64::max)),
        ("new_tools", new.sum()),
        ("largest_surge", surges.first()?.size()),
        ("surprise", surges.iter().map(surprise).fold(0.0, f64::max).sqrt()),
        ("spread", acting.clone().filter(is_new).count() as f64 / acting.count() as f64),
        ("unexplained", scene.text.as_ref().map_or(requests::UNEXPLAINED, requests::unexplained)),
    ])
}

fn explain(scene: &Scene<'_>) -> Option<Account> {
    let surges = surges(scene);
    let Surge { tool, tally: (own, calls), habit, is_new } = *surges.first()?;
    let past = if is_new {
        "it had never been called before".to_owned()
    } else {
        format!("before, it took {} of them", percent(habit.usual))
    };
    let mut message = format!("{own:.0} of {calls:.0} tool calls went to `{tool}`; {past}.");
    let shares = tool_shares(scene).into_iter().sorted_by(|a, b| b.before.total_cmp(&a.before));
    let dropped = shares.filter(|share| share.before >= 0.1 && share.after == 0.0);
    let dropped = dropped.map(|share| share.name).collect_vec();
    if !dropped.is_empty() {
        message += &format!(" No longer called: {}.", some_of(&dropped));
    }
    let new = surges.iter().filter(|surge| surge.is_new).map(|surge| surge.tool).take(8);
    let evidence = json!({
        "tool": tool,
        "share": own / calls,
        "share_before": if is_new { 0.0 } else { habit.usual },
        "tools_gained": new.collect_vec(),
        "tools_lost": dropped,
    });
    Some((message, evidence))
}
