//! Which of many sessions most deserve a look.

use std::cmp::Reverse;
use std::io;

use console::style;
use itertools::Itertools;
use seamwatch_model::drift::Verdict;
use seamwatch_model::recommendation::Action;
use seamwatch_model::text::{counted, grouped};
use seamwatch_sources::files::shell_word;

use super::Analysed;
use super::layout::{Page, in_colour_of, minute};
use crate::cli::terminal::harmless;

const SHOWN: usize = 10;

/// Sorts the worst finding first, then the most drastic advice, then the most findings that would
/// alert, then sessions that were compacted at all, then the most recent.
pub fn rank(analysed: &Analysed) -> impl Ord + use<> {
    let overview = &analysed.session.overview;
    Reverse((
        analysed.worst().map(|finding| finding.severity),
        overview.recommendation.action,
        analysed.unrepaired().filter(|finding| finding.alerts()).count(),
        overview.generation > 0,
        overview.last_event_at,
    ))
}

pub fn write(page: &mut Page<'_>, sessions: &[Analysed]) -> io::Result<()> {
    page.line(style(totals(sessions)).bold())?;
    for (place, analysed) in (1..).zip(sessions.iter().sorted_by_key(|it| rank(it)).take(SHOWN)) {
        let overview = &analysed.session.overview;
        let (turns, crossed) = (counted(overview.turns, "turn"), boundaries(overview.generation));
        let last = overview.last_event_at.map(minute).unwrap_or_default();
        let facts = style(format!("{turns}, {crossed}, until {last}")).dim();
        page.line(format_args!("\n{place:>2}. {}  {facts}", harmless(&overview.key)))?;
        if let Some(worst) = analysed.worst() {
            let findings = analysed.unrepaired().sorted_by_key(|it| Reverse(it.severity));
            let headlines = findings.map(|finding| finding.kind.headline()).unique().join("; ");
            page.entry(in_colour_of(worst.severity, worst.severity), headlines)?;
        }
        if overview.recommendation.action != Action::None {
            page.entry("Action", overview.recommendation.action)?;
        }
        if analysed.source.size().is_some() {
            let path = analysed.source.name();
            let folder = if path.starts_with('-') { "./" } else { "" };
            page.entry("Report", format_args!("seamwatch analyze {folder}{}", shell_word(&path)))?;
        }
    }
    if sessions.len() > SHOWN {
        page.line(format_args!("\n{} more rank lower.", grouped((sessions.len() - SHOWN) as u64)))?;
    }
    Ok(())
}

fn totals(sessions: &[Analysed]) -> String {
    let crossed = sessions.iter().map(|it| it.session.overview.generation).sum();
    let all = sessions.iter().flat_map(Analysed::boundaries);
    let drifted = all.filter(|boundary| boundary.behaviour.verdict == Verdict::Drifted).count();
    let troubled =
        sessions.iter().filter(|it| it.worst().is_some_and(|worst| worst.alerts())).count();
    format!(
        "{}, {troubled} with a warning or worse; {}, {drifted} drifted",
        counted(sessions.len() as u64, "session"),
        boundaries(crossed),
    )
}

pub fn boundaries(count: u64) -> String {
    if count == 1 { "1 boundary".to_owned() } else { format!("{} boundaries", grouped(count)) }
}
