//! A replay's report, for a person.

use std::iter;

use itertools::Itertools;
use seamwatch_model::check::ItemKind;
use seamwatch_model::text::{compact, counted, shortened};

use super::comparison::{Comparison, Rates, Sides, Unit};
use super::markup::Markup;
use super::report::{CutReport, Named, Report};
use super::trial::Attempt;

const NAMED_OF_A_KIND: usize = 4;
const NAMED_CHARS: usize = 110;
const TROUBLES_LISTED: usize = 20;

pub fn write(report: &Report<'_>, markup: Markup) -> String {
    let first = report.generations.first();
    let is_paired = first.is_some_and(|it| it.rejected.baseline.is_some());
    let dropped = if is_paired { "Only the baseline keeps" } else { "The candidate drops" };
    let parts = [
        Some(subject(report, is_paired, markup)),
        first.map(|first| markup.table(&rates(first))),
        first.filter(|it| has_intervals(it)).map(method),
        (report.generations.len() > 1).then(|| markup.table(&decay(&report.generations))),
        markup.list(dropped, &named(report, |cut| &cut.dropped, markup)),
        markup.list("Only the candidate keeps", &named(report, |cut| &cut.gained, markup)),
        markup.list("Failed or rejected", &troubles(report, markup)),
        Some(verdict(report, is_paired, markup)),
    ];
    parts.into_iter().flatten().join("\n\n")
}

fn subject(report: &Report<'_>, is_paired: bool, markup: Markup) -> String {
    let all = report.cuts.len() as u64;
    let sessions = report.cuts.iter().map(|cut| cut.key).unique().count() as u64;
    let heading = format!("Replay of {} in {}", counted(all, "cut"), counted(sessions, "session"));
    let baseline = match &report.baseline {
        Some(name) => markup.recorded(name),
        None => "the recorded summaries".to_owned(),
    };
    let mut lines = vec![
        format!("Candidate: {}", markup.recorded(&report.candidate)),
        format!("Baseline: {baseline}"),
    ];
    if let alone @ 1.. = report.cuts.iter().filter(|cut| cut.baseline.is_empty()).count() {
        let fate = if is_paired { ", which the rates leave out" } else { "" };
        let alone = counted(alone as u64, "cut");
        lines
            .push(format!("No summary is recorded for {alone}{fate}. To compare, add --baseline."));
    }
    let attempts = report.cuts.iter().flat_map(|cut| cut.candidate.iter().chain(cut.baseline));
    if let cached @ 1.. = attempts.filter_map(Attempt::reviewed).filter(|it| it.cached).count() {
        lines.push(format!("Summaries from the cache: {cached}"));
    }
    markup.list(&heading, &lines).unwrap_or_default()
}

fn rates(comparison: &Comparison) -> Vec<Vec<String>> {
    let row = |label: &str, entries: String, sides: Sides<String>| {
        let cells = [label.to_owned(), entries].into_iter().chain(sides.baseline);
        cells.chain([sides.candidate]).collect_vec()
    };
    let is_paired = comparison.rejected.baseline.is_some();
    let names = Sides { baseline: is_paired.then_some("Baseline"), candidate: "Candidate" };
    let mut heading = row("Kept", "Entries".to_owned(), names.map(|name| (*name).to_owned()));
    heading.extend(is_paired.then(|| "Difference".to_owned()));
    heading.extend(has_intervals(comparison).then(|| "95% interval".to_owned()));

    let mut rows = vec![heading];
    for (label, rates) in labelled(comparison) {
        let mut cells = row(label, rates.entries.to_string(), rates.kept.map(|it| percent(*it)));
        cells.extend(rates.difference.map(points));
        let interval = rates.interval.as_ref();
        cells.extend(interval.map(|it| format!("{} to {}", points(it.low), points(it.high))));
        rows.push(cells);
    }
    let sizes = comparison.median_chars.map(|chars| compact(*chars as u64));
    rows.push(row("Median characters", String::new(), sizes));
    rows.push(row("Summaries rejected", String::new(), comparison.rejected.map(usize::to_string)));
    rows
}

fn has_intervals(comparison: &Comparison) -> bool {
    labelled(comparison).any(|(_, rates)| rates.interval.is_some())
}

fn method(comparison: &Comparison) -> String {
    let cuts = counted(comparison.cuts as u64, "cut");
    match comparison.interval_over {
        Unit::Cuts => format!("The intervals are paired over {cuts}."),
        Unit::Entries => format!("With only {cuts}, the intervals are paired over entries."),
    }
}

fn decay(generations: &[Comparison]) -> Vec<Vec<String>> {
    let both = |sides: Sides<String>| match sides.baseline {
        Some(baseline) => format!("{} ({baseline})", sides.candidate),
        None => sides.candidate,
    };
    let row = |label: &str, cell: &dyn Fn(&Comparison) -> String| {
        iter::once(label.to_owned()).chain(generations.iter().map(cell)).collect_vec()
    };
    let is_paired = generations.iter().any(|it| it.rejected.baseline.is_some());
    let heading = if is_paired { "Generation (baseline)" } else { "Generation" };
    let mut rows = vec![row(heading, &|it| it.generation.to_string())];
    for (label, _) in generations.iter().take(1).flat_map(labelled) {
        rows.push(row(label, &|generation| {
            let found = labelled(generation).find(|(other, _)| *other == label);
            found.map(|(_, rates)| both(rates.kept.map(|it| percent(*it)))).unwrap_or_default()
        }));
    }
    let size = |it: &Comparison| both(it.median_chars.map(|chars| compact(*chars as u64)));
    rows.push(row("Median characters", &size));
    rows
}

fn labelled(comparison: &Comparison) -> impl Iterator<Item = (&'static str, &Rates)> {
    let kinds = comparison.kinds.iter().map(|it| (label(it.kind), &it.rates));
    kinds.chain(comparison.all.iter().map(|all| ("All", all)))
}

/// A few of each kind, taken from each cut in turn.
fn named<'r, 'a>(
    report: &'r Report<'a>,
    of: fn(&'r CutReport<'a>) -> &'r Vec<Named<'a>>,
    markup: Markup,
) -> Vec<String> {
    let counted_cuts = report.cuts.iter().filter(|cut| cut.counted);
    let all = counted_cuts.flat_map(|cut| of(cut).iter().enumerate());
    let all = all.sorted_by_key(|(place, item)| (item.kind, *place)).map(|(_, item)| item);
    let all = all.unique_by(|item| item.text).collect_vec();

    let mut lines = Vec::new();
    for items in all.chunk_by(|one, other| one.kind == other.kind) {
        let most = if items[0].kind == ItemKind::Pin { TROUBLES_LISTED } else { NAMED_OF_A_KIND };
        lines.extend(items.iter().take(most).map(|item| {
            format!("{}: {}", label(item.kind), markup.recorded(&shortened(item.text, NAMED_CHARS)))
        }));
    }
    lines.extend(rest(all.len() - lines.len()));
    lines
}

fn troubles(report: &Report<'_>, markup: Markup) -> Vec<String> {
    let mut lines = Vec::new();
    for cut in &report.cuts {
        let place = format!("{} after turn {}", markup.recorded(&cut.key.to_string()), cut.turn);
        for (side, attempts) in [("Candidate", cut.candidate), ("Baseline", cut.baseline)] {
            // Later generations inherit what is wrong with an earlier one.
            let failure = attempts.iter().enumerate().find_map(|(index, it)| match it {
                Attempt::Failed { error } => Some((index, error)),
                Attempt::Reviewed(_) => None,
            });
            let fault = attempts.iter().enumerate().find_map(|(index, attempt)| {
                Some((index, &attempt.reviewed()?.faults.first()?.message))
            });
            for (index, trouble) in fault.into_iter().chain(failure) {
                let when =
                    if index > 0 { format!(", generation {}", index + 1) } else { "".into() };
                lines.push(format!("{side}{when}, {place}: {}", markup.recorded(trouble)));
            }
        }
    }
    let more = lines.len().saturating_sub(TROUBLES_LISTED);
    lines.into_iter().take(TROUBLES_LISTED).chain(rest(more)).collect()
}

fn verdict(report: &Report<'_>, is_paired: bool, markup: Markup) -> String {
    let verdict = &report.verdict;
    let heading = match (verdict.worse, verdict.gaps.is_empty()) {
        (true, _) => "The candidate is clearly worse.",
        (false, false) => "The comparison is not whole.",
        (false, true) if is_paired => "The candidate is not clearly worse.",
        (false, true) => "The candidate did not fail, and there was nothing to compare it with.",
    };
    let grounds = [&verdict.reasons[..], &verdict.gaps].concat();
    markup.list(heading, &grounds).unwrap_or_else(|| markup.heading(heading))
}

fn rest(count: usize) -> Option<String> {
    (count > 0).then(|| format!("and {count} more, which --json lists"))
}

fn label(kind: ItemKind) -> &'static str {
    match kind {
        ItemKind::Pin => "Pin",
        ItemKind::Rationale => "Pin's reason",
        ItemKind::Request => "Request",
        ItemKind::Said => "User said",
        ItemKind::SuggestedPin => "Suggested pin",
        ItemKind::Effect => "Agent did",
        ItemKind::Knowledge => "Agent relied on",
    }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn points(difference: f64) -> String {
    format!("{:+}", (100.0 * difference).round() as i64)
}
