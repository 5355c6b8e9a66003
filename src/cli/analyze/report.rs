//! The answers to a person's questions: which compactions hurt, what each lost, what that cost, and
//! what to do and to change.

use std::io;

use console::style;
use itertools::Itertools;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::harm::{Waste, harms};
use seamwatch_model::recommendation::Action;
use seamwatch_model::text::{compact, counted, grouped};

use super::analysed::Analysed;
use super::hurt::{Ranking, is_fault_of_cut};
use super::layout::{Page, in_colour_of, name};
use super::{changes, details};

const SESSIONS_SHOWN: usize = 5;

pub fn write(page: &mut Page<'_>, sessions: &[&Analysed]) -> io::Result<()> {
    let ranking = Ranking::of(sessions);
    match sessions {
        [only] => details::write_heading(page, &only.session.overview)?,
        _ => page.line(style(counted(sessions.len() as u64, "session")).bold())?,
    }
    page.line(totals(sessions, &ranking))?;
    ranking.write(page)?;

    let worst_first = sessions.iter().copied().sorted_by_cached_key(|it| it.rank()).collect_vec();
    write_other_warnings(page, &worst_first)?;
    write_cost(page, &ranking)?;
    write_advice(page, &worst_first)?;
    changes::write(page, sessions)
}

fn totals(sessions: &[&Analysed], ranking: &Ranking<'_>) -> String {
    let all = sessions.iter().flat_map(|analysed| analysed.boundaries());
    let is_counted = |it: &&Boundary| it.is_compaction() || harms(it).next().is_some();
    let compactions = all.filter(is_counted).collect_vec();
    if compactions.is_empty() {
        return "Nothing was compacted.".to_owned();
    }
    let is_unread = |it: &&&Boundary| it.survival.summary_length.is_none();
    let unread = match compactions.iter().filter(is_unread).count() {
        0 => String::new(),
        count => format!(" {} left no summary that can be read.", grouped(count as u64)),
    };
    format!(
        "{}: {} hurt, and {} lost something with no harm seen.{unread}",
        counted(compactions.len() as u64, "compaction"),
        grouped(ranking.hurt.len() as u64),
        grouped(ranking.lossy.len() as u64),
    )
}

/// What no boundary is to blame for.
fn write_other_warnings(page: &mut Page<'_>, sessions: &[&Analysed]) -> io::Result<()> {
    let troubled = sessions.iter().filter(|it| other_warnings(it).next().is_some()).collect_vec();
    if !troubled.is_empty() {
        page.heading("Other warnings")?;
    }
    for analysed in troubled.iter().take(SESSIONS_SHOWN) {
        write_name(page, analysed, sessions)?;
        for finding in other_warnings(analysed).unique_by(|finding| finding.kind) {
            page.entry(in_colour_of(finding.severity, finding.severity), &finding.message)?;
        }
    }
    write_rest(page, troubled.len())
}

fn other_warnings(analysed: &Analysed) -> impl Iterator<Item = &Finding> {
    let findings = analysed.session.overview.findings.iter();
    findings.filter(|finding| finding.alerts() && !finding.repaired && !finding.false_alarm)
}

fn write_cost(page: &mut Page<'_>, ranking: &Ranking<'_>) -> io::Result<()> {
    // The entry of a single compaction has said it all.
    if ranking.hurt.len() < 2 {
        return Ok(());
    }
    let boundaries = || ranking.hurt.iter().map(|ranked| ranked.boundary);
    let mut lines = Vec::new();
    let sum =
        |part: fn(Waste) -> u64| boundaries().map(Waste::at).map(part).fold(0, u64::saturating_add);
    if let turns @ 1.. = sum(|waste| waste.turns) {
        let (turns, tokens) = (counted(turns, "turn"), compact(sum(|waste| waste.tokens)));
        lines.push((turns, format!("Found again what it had known, reading {tokens} tokens")));
    }
    let others = (boundaries().flat_map(harms))
        .filter(|finding| !is_fault_of_cut(finding) && finding.kind != FindingKind::Relearnt);
    for (kind, times) in others.map(|finding| finding.kind).counts().into_iter().sorted() {
        lines.push((counted(times as u64, "time"), kind.headline().to_owned()));
    }
    if !lines.is_empty() {
        page.heading("What that cost")?;
        page.line("")?;
    }
    lines.into_iter().try_for_each(|(amount, what)| page.entry(amount, what))
}

fn write_advice(page: &mut Page<'_>, sessions: &[&Analysed]) -> io::Result<()> {
    let has_advice = |it: &&&Analysed| it.session.overview.recommendation.action != Action::None;
    let advised = sessions.iter().filter(has_advice).collect_vec();
    if !advised.is_empty() {
        page.heading("What to do")?;
    }
    for analysed in advised.iter().take(SESSIONS_SHOWN) {
        let advice = &analysed.session.overview.recommendation;
        write_name(page, analysed, sessions)?;
        page.entry(advice.action, &advice.reason)?;
        if let Some(command) = analysed.recover_command()
            && advice.action != Action::Investigate
        {
            page.command("Run", &command)?;
        }
        if sessions.len() == 1 && advice.action != Action::Investigate {
            page.entries("Or tell it", advice.text.lines().filter(|line| !line.trim().is_empty()))?;
        }
    }
    write_rest(page, advised.len())
}

fn write_name(page: &mut Page<'_>, analysed: &Analysed, among: &[&Analysed]) -> io::Result<()> {
    page.line("")?;
    if among.len() > 1 {
        page.line(format_args!("    {}", style(name(&analysed.session.overview)).bold()))?;
    }
    Ok(())
}

fn write_rest(page: &mut Page<'_>, sessions: usize) -> io::Result<()> {
    match sessions.saturating_sub(SESSIONS_SHOWN) {
        0 => Ok(()),
        more => page.paragraph(format_args!("And {}.", counted(more as u64, "more session"))),
    }
}
