//! Which compactions hurt, and what each lost.

use std::cmp::Reverse;
use std::io;

use console::style;
use itertools::Itertools;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::harm::{Harm, Loss, LossKind, harms, losses};
use seamwatch_model::survival::EntryKind;
use seamwatch_model::text::{counted, grouped};

use super::analysed::Analysed;
use super::layout::{Page, in_colour_of, minute, name, without_long_paths};
use crate::cli::terminal::harmless;

const HURT_SHOWN: usize = 10;
/// What has done no harm is shown only while there is room.
const ALL_SHOWN: usize = 8;
const LOSSES_SHOWN: usize = 5;
const COSTS_SHOWN: usize = 4;

pub struct Ranked<'a> {
    pub boundary: &'a Boundary,
    analysed: &'a Analysed,
    harm: Harm,
}

/// The boundaries that did harm or lost something, each sort with the worst first.
pub struct Ranking<'a> {
    pub hurt: Vec<Ranked<'a>>,
    pub lossy: Vec<Ranked<'a>>,
    /// The report is about one conversation, so its entries need no names.
    is_single: bool,
}

impl<'a> Ranking<'a> {
    pub fn of(sessions: &[&'a Analysed]) -> Self {
        let ranked = sessions.iter().flat_map(|&analysed| {
            let rank = move |boundary| Ranked { boundary, analysed, harm: Harm::of(boundary) };
            analysed.boundaries().map(rank)
        });
        let (hurt, lossy) = (ranked.filter(|it| it.harm.rank() > 0))
            .sorted_by_key(|it| Reverse((it.harm, it.boundary.timestamp)))
            .partition(|it| it.harm.severity.is_some());
        Self { hurt, lossy, is_single: sessions.len() == 1 }
    }

    pub fn write(&self, page: &mut Page<'_>) -> io::Result<()> {
        let room = ALL_SHOWN.saturating_sub(self.hurt.len());
        let mut place = 0;
        for (heading, all, most) in [
            ("Compactions that hurt", &self.hurt, HURT_SHOWN),
            ("Compactions that lost something, with no harm seen", &self.lossy, room),
        ] {
            if all.is_empty() || most == 0 {
                continue;
            }
            page.heading(heading)?;
            for ranked in all.iter().take(most) {
                place += 1;
                self.write_entry(page, place, ranked)?;
            }
            if let more @ 1.. = all.len().saturating_sub(most) {
                page.paragraph(format_args!("And {} more.", grouped(more as u64)))?;
            }
        }
        Ok(())
    }

    fn write_entry(&self, page: &mut Page<'_>, place: u32, ranked: &Ranked<'_>) -> io::Result<()> {
        let Ranked { boundary, analysed, harm } = *ranked;
        let (turn, time) = (grouped(boundary.turn), minute(boundary.timestamp));
        let when = format!("{} after turn {turn}, {time}", boundary.generation);
        if self.is_single {
            page.line(format_args!("\n{place:>2}. {}", style(format!("Boundary {when}")).bold()))?;
        } else {
            let name = style(name(&analysed.session.overview)).bold();
            let place_in_session = format!("{}, boundary {when}", harmless(&boundary.key));
            page.line(format_args!("\n{place:>2}. {name}\n    {}", style(place_in_session).dim()))?;
        }

        let by_severity = harms(boundary).sorted_by_key(|finding| Reverse(finding.severity));
        let (faults, costs): (Vec<_>, Vec<_>) = by_severity.partition(|it| is_fault_of_cut(it));
        if let Some(severity) = harm.severity {
            let headlines = faults.iter().chain(&costs).map(|finding| finding.kind.headline());
            // `info` says only that nobody is alerted, which is no name for harm.
            let label =
                if severity == Severity::Info { "Harm".to_owned() } else { severity.to_string() };
            page.entry(in_colour_of(severity, label), headlines.unique().join("; "))?;
        }
        page.entries("The cut", some_of(faults.iter().map(|it| it.message.clone()), COSTS_SHOWN))?;
        page.entries("Lost", lost(boundary))?;
        page.entries(
            "Cost",
            some_of(costs.iter().map(|it| without_long_paths(&it.message)), COSTS_SHOWN),
        )?;
        match analysed.details_command() {
            Some(command) if harm.severity.is_some() && !self.is_single => {
                page.command("More", &command)
            }
            _ => Ok(()),
        }
    }
}

/// Whether it is about the cut itself, where others are about what followed.
pub fn is_fault_of_cut(finding: &Finding) -> bool {
    use FindingKind::*;
    matches!(
        finding.kind,
        SummaryFailed
            | SummaryInvented
            | RequestLost
            | FactLost
            | FactChanged
            | RationaleLost
            | ModelChanged
            | UnobservedForgetting
            | DuplicateForget
            | UnannouncedDrop
    )
}

fn lost(boundary: &Boundary) -> Vec<String> {
    let lost = some_of(losses(boundary).map(in_words), LOSSES_SHOWN);
    if !lost.is_empty() {
        return lost;
    }
    let why_none = match boundary.survival.summary_length {
        Some(_) => "Nothing that the user said or the agent did, as far as words show",
        None if boundary.is_compaction() => "Not known, since the summary cannot be read",
        None if boundary.announced => "Old tool output",
        None => "Not known, since the context shrank with no summary",
    };
    vec![why_none.to_owned()]
}

fn in_words(loss: Loss<'_>) -> String {
    let what = match loss.kind {
        LossKind::Request => "The open request",
        LossKind::Pin => "The pin",
        LossKind::Rule => "The instruction",
        LossKind::Said => EntryKind::Said.headline(),
        LossKind::Effect => EntryKind::Effect.headline(),
        LossKind::Knowledge => EntryKind::Knowledge.headline(),
    };
    format!("{what} “{}”", without_long_paths(loss.text))
}

/// The first `most` lines, and one that counts the rest.
fn some_of(lines: impl Iterator<Item = String>, most: usize) -> Vec<String> {
    let mut lines = lines.unique().collect_vec();
    if lines.len() > most + 1 {
        let more = counted((lines.len() - most) as u64, "more thing");
        lines.truncate(most);
        lines.push(format!("And {more}"));
    }
    lines
}
