//! The parts of a report, for a terminal or in Markdown.

use std::iter;

use itertools::Itertools;
use seamwatch_model::text::quote;

use crate::cli::terminal::harmless;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Markup {
    Plain,
    Markdown,
}

impl Markup {
    /// Recorded text, which stays text.
    pub fn recorded(self, text: &str) -> String {
        let line = harmless(text.split_whitespace().join(" "));
        match self {
            Self::Plain => line,
            Self::Markdown => quote(&line),
        }
    }

    pub fn heading(self, text: &str) -> String {
        match self {
            Self::Plain => console::style(text).bold().to_string(),
            Self::Markdown => format!("**{text}**\n"),
        }
    }

    /// `None` without an item.
    pub fn list(self, heading: &str, items: &[String]) -> Option<String> {
        let lines = items.iter().map(|item| self.item(item));
        (!items.is_empty()).then(|| iter::once(self.heading(heading)).chain(lines).join("\n"))
    }

    pub fn item(self, text: &str) -> String {
        match self {
            Self::Plain => format!("  {text}"),
            Self::Markdown => format!("- {text}"),
        }
    }

    /// The first row names the columns, and all but the first column hold figures.
    pub fn table(self, rows: &[Vec<String>]) -> String {
        let columns = rows.first().map_or(0, Vec::len);
        let cell = |row: &[String], column: usize| row.get(column).cloned().unwrap_or_default();
        let width = |column| rows.iter().map(|row| cell(row, column).len()).max().unwrap_or(0);
        let line = |row: &Vec<String>| {
            let mut cells = (0..columns).map(|column| match column {
                0 => format!("{:<1$}", cell(row, column), width(column)),
                _ => format!("{:>1$}", cell(row, column), width(column)),
            });
            match self {
                Self::Plain => cells.join("  ").trim_end().to_owned(),
                Self::Markdown => format!("| {} |", cells.join(" | ")),
            }
        };
        let mut lines = rows.iter().map(line).collect_vec();
        if self == Self::Markdown && columns > 0 {
            lines.insert(1, format!("|---|{}", "--:|".repeat(columns - 1)));
        }
        lines.join("\n")
    }
}
