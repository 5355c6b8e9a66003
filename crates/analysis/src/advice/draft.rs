//! A text that never outgrows its budget. What is written first has the first claim on it.

use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::text::{clip, quote_block};

/// Room for the line that says how many items of a list were left out.
const OMISSION_CHARS: usize = 24;
const BREAK: &str = "\n\n";
const BULLET: &str = "\n- ";

pub struct Draft {
    text: String,
    /// The characters left.
    room: usize,
}

impl Draft {
    pub fn new(budget: TextBudget) -> Self {
        Self { text: String::new(), room: budget.0 }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    pub fn has(&self, part: &str) -> bool {
        self.text.contains(part)
    }

    /// Adds a paragraph whole, or not at all. Returns whether it fitted.
    pub fn paragraph(&mut self, paragraph: &str) -> bool {
        let gap = if self.text.is_empty() { "" } else { BREAK };
        let Some(room) = self.room.checked_sub(gap.len() + length(paragraph)) else { return false };
        self.room = room;
        self.text.extend([gap, paragraph]);
        true
    }

    /// Adds each item that fits whole, and says how many did not.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        self.part_of_list(heading, items, 0);
    }

    /// The same, for a list from which some items were `omitted` already.
    pub fn part_of_list(
        &mut self,
        heading: &str,
        items: impl IntoIterator<Item = String>,
        mut omitted: usize,
    ) {
        let mut room = self.room.saturating_sub(room_for_paragraph(heading) + OMISSION_CHARS);
        let mut lines = String::new();
        for item in items {
            let line = format!("{BULLET}{item}");
            match room.checked_sub(length(&line)) {
                Some(rest) => {
                    room = rest;
                    lines.push_str(&line);
                }
                None => omitted += 1,
            }
        }
        if omitted > 0 {
            lines.push_str(&format!("\n({omitted} did not fit)"));
        }
        if !lines.is_empty() {
            self.paragraph(&format!("{heading}{lines}"));
        }
    }

    /// Quotes as much of `text` as fits.
    pub fn quotation(&mut self, heading: &str, text: &str) {
        let write = |text: &str| format!("{heading}\n{}", quote_block(text));
        let whole = write(text);
        let excess = (BREAK.len() + length(&whole)).saturating_sub(self.room);
        if excess == 0 {
            self.paragraph(&whole);
        } else if let Some(kept @ 1..) = length(text).checked_sub(excess + 1) {
            self.paragraph(&write(&format!("{}…", clip(text, kept))));
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

pub fn room_for_paragraph(text: &str) -> usize {
    BREAK.len() + length(text)
}

/// What a list needs if no item is to be left out.
pub fn room_for_list(heading: &str, items: &[String]) -> usize {
    match items.iter().map(|item| BULLET.len() + length(item)).sum() {
        0 => 0,
        lines => room_for_paragraph(heading) + OMISSION_CHARS + lines,
    }
}

pub fn length(text: &str) -> usize {
    text.chars().count()
}
