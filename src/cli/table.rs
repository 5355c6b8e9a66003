//! Lists of alerts, silences and deliveries: their flags, and printing them.

use std::io::{self, Write};

use console::{Alignment, measure_text_width, pad_str};
use itertools::Itertools;
use seamwatch_model::query::Page;
use seamwatch_model::time::Timestamp;
use serde::Serialize;

use crate::cli::terminal::{harmless, tell};

#[derive(clap::Args)]
pub struct Output {
    /// Print JSON, as the API gives it
    #[arg(long, global = true)]
    json: bool,
}

impl Output {
    pub fn one<T: Serialize>(
        &self,
        value: &T,
        describe: impl FnOnce(&T) -> io::Result<()>,
    ) -> io::Result<()> {
        match self.json {
            true => writeln!(io::stdout(), "{}", serde_json::to_string_pretty(value)?),
            false => describe(value),
        }
    }

    pub fn list<T: Serialize, const N: usize>(
        &self,
        page: &Page<T>,
        plural: &str,
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> io::Result<()> {
        self.one(page, |page| {
            if page.items.is_empty() {
                return writeln!(io::stdout(), "No {plural}.");
            }
            let rows = page.items.iter().map(|item| row(item).map(harmless));
            print(&std::iter::once(headings.map(str::to_owned)).chain(rows).collect_vec())?;
            if let Some(next) = &page.next {
                tell(format!("For more {plural}, add --cursor={next}"));
            }
            Ok(())
        })
    }
}

fn print<const N: usize>(rows: &[[String; N]]) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max();
    let widths = (0..N).filter_map(width).collect_vec();
    let mut out = io::stdout().lock();
    for row in rows {
        let cells = row.iter().zip(&widths);
        let line =
            cells.map(|(cell, &width)| pad_str(cell, width, Alignment::Left, None)).join("  ");
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct PageFlags {
    /// How many to list, from 1 to 1,000 [default: 100]
    #[arg(long, value_name = "N")]
    limit: Option<String>,
    /// Carry on where an earlier list stopped
    #[arg(long)]
    cursor: Option<String>,
}

/// The query parameters that have a value.
pub fn query<'a>(
    filters: &[(&'a str, Option<&'a str>)],
    page: &'a PageFlags,
) -> Vec<(&'a str, &'a str)> {
    let paging = [("limit", page.limit.as_deref()), ("cursor", page.cursor.as_deref())];
    filters.iter().chain(&paging).filter_map(|&(name, value)| Some((name, value?))).collect()
}

/// The time without its fraction of a second.
pub fn seconds(time: Timestamp) -> String {
    time.whole_seconds().to_string()
}
