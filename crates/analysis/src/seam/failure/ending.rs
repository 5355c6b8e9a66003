//! Whether a summary breaks off, as one does that runs into its token limit.
//!
//! One good summary in ten ends without punctuation, so that alone shows nothing.

use std::sync::LazyLock;

use regex::Regex;

use crate::drift::Term;
use crate::pattern::pattern;
use crate::seam::fault::Certainty;
use crate::seam::record::Record;

/// A shorter text is a note, which may end anyhow.
const SHORTEST_BYTES: usize = 200;
/// So many finished lines in a row show that the summary finishes its lines.
const LINES_COMPARED: usize = 3;
const STOPS: [char; 8] = ['.', '!', '?', '…', '。', '！', '？', '।'];

/// Words and marks that no sentence ends with.
static DANGLING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: \ (?-i: the | an? | and | or | but | of | because | whose | und | oder | eine? | et | les? | la | el | los | una | que )
            | [,，、(（\[] )$",
    )
});

pub fn breaks_off(body: &str, record: &Record) -> Option<Certainty> {
    let (earlier, last_line) = body.rsplit_once('\n').unwrap_or(("", body));
    if body.len() < SHORTEST_BYTES || is_finished(last_line) {
        return None;
    }
    if DANGLING.is_match(last_line) || leaves_open(last_line) || is_in_code_block(body) {
        return Some(Certainty::Firm);
    }
    let word = last_line.rsplit([' ', '\t']).next().unwrap_or_default();
    let before = &body[..body.len() - word.len()];
    let is_plain = !word.is_empty() && word.chars().all(char::is_alphabetic);
    let is_unheard = is_plain && !has_word(before, word) && !record.knows(Term::word(word));
    match (is_unheard, finishes_its_lines(earlier, last_line)) {
        (true, true) => Some(Certainty::Firm),
        (true, false) => begins_a_word(before, word).then_some(Certainty::Firm),
        (false, true) => Some(Certainty::Doubtful),
        (false, false) => None,
    }
}

fn is_finished(line: &str) -> bool {
    line.trim_end_matches(['"', '”', '\'', '*', '`', ')', '」', ' ']).ends_with(STOPS)
}

fn leaves_open(line: &str) -> bool {
    let count = |mark| line.matches(mark).count();
    !line.trim_start().starts_with("```") && (count('`') % 2 == 1 || count('(') > count(')'))
}

fn is_in_code_block(body: &str) -> bool {
    body.lines().filter(|line| line.trim_start().starts_with("```")).count() % 2 == 1
}

/// Whether the lines just above the last, or the sentences before its last, are all finished.
fn finishes_its_lines(earlier: &str, last_line: &str) -> bool {
    let above = earlier.rsplit('\n').take_while(|line| is_finished(line));
    let beside = last_line.matches(". ").count() + last_line.matches('。').count();
    above.take(LINES_COMPARED).count() + beside >= LINES_COMPARED
}

fn has_word(text: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|other| other == word)
}

/// Whether `text` has a longer word that starts with `fragment`, and is no mere form of it.
fn begins_a_word(text: &str, fragment: &str) -> bool {
    let fragment = fragment.to_lowercase();
    let continues =
        |word: &str| word.starts_with(&fragment) && Term::word(word) != Term::word(&fragment);
    text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(continues)
}
