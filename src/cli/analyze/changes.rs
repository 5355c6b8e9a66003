//! What to change, from what these summaries keep losing.

use std::cmp::Reverse;
use std::{io, iter};

use itertools::Itertools;
use seamwatch_model::harm::{EntryLost, KindLost, LossKind, Losses};
use seamwatch_model::text::{grouped, quote};
use seamwatch_sources::files::Harness;

use super::analysed::Analysed;
use super::layout::{Page, without_long_paths};
use crate::cli::terminal::harmless;

const EXAMPLES_SHOWN: usize = 2;
const PROJECTS_SHOWN: usize = 5;

pub fn write(page: &mut Page<'_>, sessions: &[&Analysed]) -> io::Result<()> {
    let losses = losses_of(sessions);
    let has_opaque = |analysed: &Analysed| {
        analysed.boundaries().any(|it| it.is_compaction() && it.survival.summary_length.is_none())
    };
    let needs_hook =
        sessions.iter().any(|it| harness(it) == Some(Harness::Codex) && has_opaque(it));
    if losses.kinds.is_empty() && !needs_hook {
        return Ok(());
    }
    page.heading("What to change")?;
    if !losses.kinds.is_empty() {
        write_instructions(page, &losses, sessions)?;
        write_projects(page, sessions)?;
    }
    if needs_hook {
        page.paragraph(
            "Codex's encrypted summaries take no instructions. To put back what each may have \
             lost, run: seamwatch hook install",
        )?;
    }
    Ok(())
}

fn losses_of(sessions: &[&Analysed]) -> Losses {
    Losses::of(sessions.iter().flat_map(|analysed| analysed.boundaries()))
}

fn harness(analysed: &Analysed) -> Option<Harness> {
    Harness::with_agent(&analysed.session.overview.key.agent)
}

fn write_instructions(
    page: &mut Page<'_>,
    losses: &Losses,
    sessions: &[&Analysed],
) -> io::Result<()> {
    if losses.summaries > 1 {
        let summaries = grouped(losses.summaries);
        page.paragraph(format_args!("Of the {summaries} summaries that can be read:"))?;
        for lost in &losses.kinds {
            let again = lost.entries.iter().filter(|entry| entry.summaries > 1);
            let example = |entry: &EntryLost| {
                format!("“{}” {} times", without_long_paths(&entry.text), grouped(entry.summaries))
            };
            let mut parts = iter::once(lost.kind.in_words().to_owned())
                .chain(again.take(EXAMPLES_SHOWN).map(example));
            let what = parts.join("; ");
            page.entry(format_args!("{} lost", grouped(lost.summaries)), what)?;
        }
    }
    let lossy = sessions.iter().filter(|&&analysed| !losses_of(&[analysed]).kinds.is_empty());
    let places = lossy.map(|analysed| match harness(analysed) {
        Some(Harness::ClaudeCode) => "CLAUDE.md (Claude Code)",
        Some(Harness::Codex) => "compact_prompt in config.toml (Codex)",
        Some(Harness::Pi) => "what you type after /compact (pi)",
        _ => "your compaction prompt",
    });
    page.paragraph(format_args!("Add this to {}:", places.unique().format(", and to ")))?;
    page.line("\n        # Compact instructions")?;
    for lost in &losses.kinds {
        page.line(format_args!("        - {}", lost.kind.instruction()))?;
    }
    Ok(())
}

/// What a project loses in one session after another belongs where no compaction reaches it.
fn write_projects(page: &mut Page<'_>, sessions: &[&Analysed]) -> io::Result<()> {
    let by_project = sessions.iter().copied().into_group_map_by(|&analysed| {
        let overview = &analysed.session.overview;
        overview.project.as_ref().unwrap_or(&overview.key.agent)
    });
    let with_lines = |(project, sessions): (_, Vec<_>)| {
        let lines = losses_of(&sessions).kinds.iter().flat_map(recurring).collect_vec();
        (!lines.is_empty()).then_some((project, lines))
    };
    let projects = by_project.into_iter().filter_map(with_lines);
    let projects = projects.sorted_by_key(|(project, lines)| (Reverse(lines.len()), *project));
    for (project, lines) in projects.take(PROJECTS_SHOWN) {
        page.paragraph(format_args!(
            "Several sessions of {project} lost these. Put them in its instruction file or system \
             prompt, which no compaction removes:"
        ))?;
        page.line("")?;
        lines
            .iter()
            .try_for_each(|line| page.line(format_args!("        - {}", harmless(line))))?;
    }
    Ok(())
}

fn recurring(lost: &KindLost) -> impl Iterator<Item = String> {
    let entries = lost.entries.iter().filter(|entry| entry.sessions > 1);
    entries.filter_map(|entry| match lost.kind {
        LossKind::Knowledge => Some(format!("Use {}.", quote(&entry.text))),
        LossKind::Pin | LossKind::Said => Some(entry.text.clone()),
        LossKind::Request | LossKind::Rule | LossKind::Effect => None,
    })
}
