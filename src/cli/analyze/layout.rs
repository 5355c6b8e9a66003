//! Lines of a report: a label in the margin, and text wrapped beside it.

use std::fmt::Display;
use std::io::{self, Write};

use console::{Alignment, StyledObject, Term, pad_str, style};
use seamwatch_model::finding::Severity;
use seamwatch_model::time::Timestamp;

use crate::cli::terminal::harmless;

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

    /// `text` may be recorded text.
    pub fn entry(&mut self, label: impl Display, text: impl Display) -> io::Result<()> {
        let text = harmless(text);
        let mut label = format!("    {label}");
        let room = self.width.map_or(text.len(), |width| width - MARGIN);
        // A path or a command that is broken in two cannot be copied.
        let options = textwrap::Options::new(room)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        for line in textwrap::wrap(&text, options) {
            writeln!(self.out, "{}{line}", pad_str(&label, MARGIN, Alignment::Left, None))?;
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
