//! Every boundary of one session in order, with its statistics.

use std::io;

use console::style;
use itertools::Itertools;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::finding::Finding;
use seamwatch_model::forgetting::{Audit, Barrier, Observation};
use seamwatch_model::rent::Rent;
use seamwatch_model::session::{Session, SessionOverview};
use seamwatch_model::survival::{PinReport, PinStatus, Survival};
use seamwatch_model::text::{compact, counted, grouped};
use strum::VariantArray;

use super::layout::{Page, boundaries, in_colour_of, minute, name};
use crate::cli::terminal::harmless;

pub fn write(page: &mut Page<'_>, session: &Session) -> io::Result<()> {
    let overview = &session.overview;
    page.line("")?;
    write_heading(page, overview)?;
    for boundary in &session.boundaries {
        write_boundary(page, boundary)?;
    }

    page.line(format_args!("\n  {}", style("Whole session").bold()))?;
    if overview.generation == 0 {
        page.entry("Behaviour", "not judged, since nothing was compacted")?;
    }
    if overview.rent.prompt_tokens > 0 {
        page.entry("Rent", rent(&overview.rent))?;
    }
    write_findings(page, &overview.findings)?;
    page.entry("Action", overview.recommendation.action)
}

pub fn write_heading(page: &mut Page<'_>, overview: &SessionOverview) -> io::Result<()> {
    page.line(style(name(overview)).bold())?;
    page.line(style(harmless(headline(overview))).dim())
}

fn headline(overview: &SessionOverview) -> String {
    let span = overview.started_at.zip(overview.last_event_at);
    let parts = [
        overview.title.as_ref().map(|_| overview.key.to_string()),
        Some(counted(overview.turns, "turn")),
        Some(counted(overview.tool_calls, "tool call")),
        Some(boundaries(overview.generation)),
        span.map(|(start, end)| format!("{} to {} UTC", minute(start), minute(end))),
        overview.parent_session.as_ref().map(|parent| format!("sub-agent of {parent}")),
        (overview.forked_from.as_ref())
            .map(|parent| format!("forked from {parent} after turn {}", overview.inherited_turns)),
    ];
    parts.into_iter().flatten().join(", ")
}

fn write_boundary(page: &mut Page<'_>, boundary: &Boundary) -> io::Result<()> {
    let title = style(format!("Boundary {}", boundary.generation)).bold();
    let verdict = match boundary.behaviour.verdict {
        Verdict::Stable => style("stable").green(),
        Verdict::Drifted => style("drifted").red().bold(),
        Verdict::FalseAlarm => style("false alarm").dim(),
        Verdict::Pending => style("pending").cyan(),
        Verdict::InsufficientData => style("insufficient data").cyan(),
    };
    let cause = match (&boundary.trigger, boundary.announced) {
        (Some(trigger), _) => format!(", {}", harmless(trigger)),
        (None, true) => String::new(),
        (None, false) => ", inferred".to_owned(),
    };
    let (turn, time) = (grouped(boundary.turn), minute(boundary.timestamp));
    let place = style(format!("after turn {turn}, {time}{cause}")).dim();
    page.line(format_args!("\n  {title}: {verdict}  {place}"))?;

    let entries = [
        ("Behaviour", behaviour(&boundary.behaviour)),
        ("Summary", summary(&boundary.survival)),
        ("Pins", pins(boundary.survival.pins.iter().filter(|pin| !pin.suggested))),
        ("Suggested", pins(boundary.survival.pins.iter().filter(|pin| pin.suggested))),
        ("Forgetting", forgetting(&boundary.audit)),
    ];
    for (label, text) in entries {
        text.map_or(Ok(()), |text| page.entry(label, text))?;
    }
    for (index, lack) in boundary.survival.lacks.iter().enumerate() {
        let label = if index == 0 { "Lacks" } else { "" };
        let (headline, turn) = (lack.kind.headline(), grouped(lack.turn));
        page.entry(label, format_args!("{headline}, at turn {turn}: {}", lack.text))?;
    }
    write_findings(page, &boundary.findings)
}

fn behaviour(behaviour: &Behaviour) -> Option<String> {
    let Behaviour { verdict, p_value, turns_after, scores, .. } = behaviour;
    let signals =
        [("tools", scores.tools), ("vocabulary", scores.vocabulary), ("topic", scores.topic)];
    let scores =
        signals.iter().filter_map(|(name, score)| Some(format!("{name} {:.2}", (*score)?)));
    let parts = [
        (*verdict != Verdict::Drifted && *turns_after < WINDOW_TURNS)
            .then(|| format!("{turns_after} of {WINDOW_TURNS} turns seen")),
        p_value.map(|p| if p < 0.001 { "p < 0.001".to_owned() } else { format!("p = {p:.3}") }),
        listed(scores, ", ").map(|scores| format!("divergence in {scores}")),
    ];
    listed(parts.into_iter().flatten(), "; ")
}

fn summary(survival: &Survival) -> Option<String> {
    let length = counted(survival.summary_length?, "character");
    Some(match survival.detail_kept {
        Some(share) => format!("{length}; {:.0}% of details still in context", share * 100.0),
        None => length,
    })
}

/// How many pins have each status. Those that were set by hand and did not survive are named.
fn pins<'a>(pins: impl Iterator<Item = &'a PinReport> + Clone) -> Option<String> {
    let groups = PinStatus::VARIANTS.iter().filter_map(|&status| {
        let group = pins.clone().filter(|pin| pin.status == status).collect_vec();
        let set = || group.iter().filter(|pin| !pin.suggested);
        let named = set().filter(|_| status.is_damage()).map(|pin| pin.key.clone());
        let grounds = set().filter_map(|pin| pin.grounds()).unique();
        let notes = listed(listed(named, ", ").into_iter().chain(grounds), "; ");
        let notes = notes.map(|notes| format!(" ({notes})")).unwrap_or_default();
        (!group.is_empty()).then(|| format!("{} {status}{notes}", group.len()))
    });
    listed(groups, ", ")
}

fn forgetting(audit: &Audit) -> Option<String> {
    let state = match (audit.observation, audit.barrier) {
        (Observation::NotApplicable, _) => return None,
        (Observation::Unobserved, _) if audit.forgetting.record_delta.is_none() => return None,
        (Observation::Unobserved, _) => "unobserved",
        (Observation::Observed, Barrier::Proven) if audit.is_by_id() => "ids match, order proven",
        (Observation::Observed, _) if audit.is_by_id() => "ids match, order unproven",
        (Observation::Observed, Barrier::Proven) => "counts match, order proven, ids not checked",
        (Observation::Observed, Barrier::Unproven) => "counts match, order unproven",
    };
    let (traced, unexplained) = (audit.forgetting.traced, audit.forgetting.unexplained);
    Some(format!(
        "{state}: {} traced, {} unexplained",
        counted(traced, "record"),
        grouped(unexplained)
    ))
}

fn rent(rent: &Rent) -> String {
    let share = 100.0 * rent.tail_tokens as f64 / rent.prompt_tokens as f64;
    let parts = [
        Some(format!("{} prompt tokens", compact(rent.prompt_tokens))),
        Some(format!("{} uncached ({share:.0}%)", compact(rent.tail_tokens))),
        rent.cost.map(|cost| format!("costing {cost:.2}")),
        Some(format!("{} avoidable", compact(rent.avoidable_tokens))),
        Some(counted(rent.cache_busts, "cache bust")),
        (rent.estimated_turns > 0)
            .then(|| format!("estimated for {}", counted(rent.estimated_turns, "turn"))),
    ];
    parts.into_iter().flatten().join(", ")
}

fn write_findings(page: &mut Page<'_>, findings: &[Finding]) -> io::Result<()> {
    for finding in findings.iter().sorted_by_key(|it| std::cmp::Reverse((it.stands(), it.severity)))
    {
        let label = match finding {
            Finding { false_alarm: true, .. } => style("false alarm".to_owned()).dim(),
            Finding { repaired: true, .. } => style("repaired".to_owned()).green(),
            Finding { superseded: true, .. } => style("superseded".to_owned()).dim(),
            Finding { severity, .. } => in_colour_of(*severity, severity.to_string()),
        };
        page.entry(label, format_args!("{} [{}]", finding.message, finding.kind))?;
    }
    Ok(())
}

fn listed(mut items: impl Iterator<Item = String>, separator: &str) -> Option<String> {
    Some(items.join(separator)).filter(|text| !text.is_empty())
}
