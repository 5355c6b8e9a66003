//! Pieces of the findings' messages.

use itertools::Itertools;
use seamwatch_model::text::{quote, shortened, single_spaced};

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// The first few of `items`, for a message.
pub fn some_of(items: &[String]) -> String {
    items.iter().take(4).map(|item| quote(item)).join(", ")
}

/// The start of what the user said, on one line and in quotation marks.
pub fn cited(request: &str) -> String {
    let line = single_spaced(request);
    format!("“{}”", shortened(&line, 120))
}

/// A sentence on the terms that came and went, with a space before it, or nothing.
pub fn turnover(gained: &[String], lost: &[String]) -> String {
    let parts = [("New", gained), ("Gone", lost)].into_iter().filter(|part| !part.1.is_empty());
    parts.map(|(label, terms)| format!(" {label}: {}.", some_of(terms))).collect()
}
