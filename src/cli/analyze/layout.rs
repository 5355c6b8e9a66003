//! Lines of a report: a label in the margin, and text wrapped beside it.

use std::fmt::Display;
use std::io::{self, Write};
use std::mem;

use console::{Alignment, StyledObject, Term, pad_str, style};
use itertools::Itertools;
use seamwatch_model::finding::Severity;
use seamwatch_model::session::SessionOverview;
use seamwatch_model::text::grouped;
use seamwatch_model::time::Timestamp;

use crate::cli::terminal::harmless;

const PATH_PARTS: usize = 3;
const INDENT: usize = 4;
const MARGIN: usize = 16;
const WIDEST: usize = 100;
const NARROWEST: usize = 50;

pub struct Page<'a> {
    out: &'a mut dyn Write,
    /// `None` when the output is not a terminal, where `grep` is better served by whole lines.
    width: Option<usize>,
}

impl<'a> Page<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        let columns = Term::stdout().size_checked().map(|(_, columns)| usize::from(columns));
        Self { out, width: columns.map(|columns| columns.clamp(NARROWEST, WIDEST)) }
    }

    /// `text` is written as it is, so any recorded part of it must be [`harmless`] already.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.out, "{text}")
    }

    pub fn heading(&mut self, text: &str) -> io::Result<()> {
        self.line(format_args!("\n{}", style(text).bold().underlined()))
    }

    /// Sentences under a heading. `text` may be recorded text.
    pub fn paragraph(&mut self, text: impl Display) -> io::Result<()> {
        self.line("")?;
        self.wrapped(String::new(), INDENT, &harmless(text))
    }

    /// On one line however long, so that it can be copied.
    pub fn command(&mut self, label: &str, command: &str) -> io::Result<()> {
        let label = format!("    {label}");
        self.line(format_args!("{label:MARGIN$}{}", harmless(command)))
    }

    /// Several entries under one label.
    pub fn entries(
        &mut self,
        mut label: &str,
        texts: impl IntoIterator<Item = impl Display>,
    ) -> io::Result<()> {
        texts.into_iter().try_for_each(|text| self.entry(mem::take(&mut label), text))
    }

    /// `text` may be recorded text.
    pub fn entry(&mut self, label: impl Display, text: impl Display) -> io::Result<()> {
        self.wrapped(format!("    {label}"), MARGIN, &harmless(text))
    }

    fn wrapped(&mut self, mut label: String, margin: usize, text: &str) -> io::Result<()> {
        let room = self.width.map_or(text.len(), |width| width - margin);
        // A path or a command that is broken in two cannot be copied.
        let options = textwrap::Options::new(room)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        for line in textwrap::wrap(text, options) {
            writeln!(self.out, "{}{line}", pad_str(&label, margin, Alignment::Left, None))?;
            label.clear();
        }
        Ok(())
    }
}

pub fn in_colour_of<D>(severity: Severity, text: D) -> StyledObject<D> {
    match severity {
        Severity::Info => style(text).dim(),
        Severity::Warning => style(text).yellow(),
        Severity::Critical => style(text).red().bold(),
    }
}

/// To the minute, in UTC.
pub fn minute(time: Timestamp) -> String {
    time.to_utc().format("%Y-%m-%d %H:%M").to_string()
}

/// What a person knows a session by.
pub fn name(overview: &SessionOverview) -> String {
    let title = overview.title.clone().unwrap_or_else(|| overview.key.to_string());
    match &overview.project {
        Some(project) => harmless(format_args!("{project}: {title}")),
        None => harmless(title),
    }
}

pub fn boundaries(count: u64) -> String {
    if count == 1 { "1 boundary".to_owned() } else { format!("{} boundaries", grouped(count)) }
}

/// A path is known by its end, and its start can fill a line.
pub fn without_long_paths(text: &str) -> String {
    let shorten = |word: &str| match word.rmatch_indices('/').nth(PATH_PARTS - 1) {
        Some((slash, _)) if word.starts_with('/') && slash > 0 => format!("…{}", &word[slash..]),
        _ => word.to_owned(),
    };
    text.split(' ').map(shorten).join(" ")
}
