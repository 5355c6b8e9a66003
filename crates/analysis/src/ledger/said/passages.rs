//! What is left of a message without what was pasted into it, or written by a harness.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::text::sentences::{opening, sentences};
use seamwatch_model::text::{shortened, single_spaced};

use crate::ledger::cues::is_standing;
use crate::ledger::words::{is_unspaced, words};
use crate::pattern::pattern;

/// Prose up to this length is one passage, since its sentences lean on each other.
const PASSAGE_CHARS: usize = 1_000;
const PASSAGES: usize = 4;
/// The most standing rules taken from the rest of a longer message.
const RULES: usize = 4;
/// How much of each end of a message is read. People type before a paste, and after it.
const END_BYTES: usize = 16 << 10;
/// A text with this many headings is a document: a plan, a report or a command's expansion.
const DOCUMENT_HEADINGS: usize = 2;
/// Stands for lines that were left out.
const GAP: &str = "…";

/// A whole message that a harness wrote.
static HARNESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: \[request\ interrupted | \[image\ [^\]]*\]$ | /[a-z:-]+$ 
             | caveat:\ the\ messages | operation\ stopped\ by\ hook )",
    )
});

/// A line of a terminal, a log, a stack trace, a diff or a program.
static PASTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\s*(?: [❯➜│├└┌╭╰⎿⏺●✓✗{}] | \$\  | // | @@ | ===\  | \+\+\+ | at\ \S+\ ?\( | file\ "
                | traceback\ \( | \[?[0-9]{4}-[0-9]{2}-[0-9]{2}[t\ ][0-9:]{8} | [^\ ]+\.[a-z]+:[0-9]+: )
         | [0-9]{2}:[0-9]{2}:[0-9]{2}[.,][0-9]{3} | (?-i:^\W*(?:DEBUG|INFO|WARN|WARNING|ERROR|TRACE)\b[^:])
         | (?:\{|\);)\s*$ | \ :=\  | ":\ ?["{\[]"#,
    )
});

/// What the user typed, without the tagged blocks that a harness puts before it.
pub fn typed(message: &str) -> &str {
    let mut rest = message.trim();
    while let Some((tag, body)) = rest.strip_prefix('<').and_then(|rest| rest.split_once('>'))
        && tag.contains(['-', '_'])
        && let Some((inside, after)) = body.split_once(&format!("</{tag}>"))
    {
        if tag == "command-args" && !inside.trim().is_empty() {
            return inside.trim();
        }
        rest = after.trim_start();
    }
    if HARNESS.is_match(rest) { "" } else { rest }
}

pub struct Passage {
    pub text: String,
    /// It is from the body of a document, and is no standing rule.
    pub is_detail: bool,
}

/// The prose of a typed message: its first passages, the standing rules of the rest, and its end.
pub fn passages(typed: &str) -> Vec<Passage> {
    let lines = prose_lines(typed);
    let headings = lines.iter().filter(|line| line.starts_with("# ") || line.starts_with("##"));
    let is_document = headings.count() >= DOCUMENT_HEADINGS;

    let mut packed = pack(&lines);
    let searched = packed.iter().skip(if is_document { 1 } else { PASSAGES - 1 });
    let searched =
        searched.take(packed.len().saturating_sub(if is_document { 0 } else { PASSAGES }));
    let rules = searched.flat_map(|passage| sentences(passage)).filter(|it| is_standing(it.text));
    let rules = rules.map(|it| Passage { text: it.text.to_owned(), is_detail: false });
    let rules = rules.take(RULES).collect_vec();

    if packed.len() > PASSAGES {
        packed.drain(PASSAGES - 1..packed.len() - 1);
    }
    let read = |(index, text)| Passage { text, is_detail: is_document && index > 0 };
    packed.into_iter().enumerate().map(read).chain(rules).collect()
}

/// The lines that are prose, with a gap for each run of others between them.
fn prose_lines(text: &str) -> Vec<&str> {
    let head = opening(text, END_BYTES);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(END_BYTES)).max(head.len());
    let mut closer = None;
    let mut is_in_paste = false;
    let mut lines = Vec::new();
    for line in head.lines().chain(text[tail..].lines()).map(str::trim) {
        let is_hidden = match closer {
            Some(mark) => {
                closer = closer.filter(|_| !line.contains(mark));
                true
            }
            None => {
                closer = block_closer(line);
                closer.is_some() || line.starts_with('<') && line.ends_with('>')
            }
        };
        // A paste goes on until a blank line, or one that reads as a sentence.
        is_in_paste = !line.is_empty()
            && !opens_with_words(line)
            && (is_in_paste || !is_hidden && PASTED.is_match(line));
        if !is_hidden && !is_in_paste && words(line).next().is_some() {
            lines.push(line);
        } else if !line.is_empty() && lines.last().is_some_and(|last| *last != GAP) {
            lines.push(GAP);
        }
    }
    lines.pop_if(|last| *last == GAP);
    lines
}

/// What will end the fenced or tagged block that the line opens.
fn block_closer(line: &str) -> Option<&'static str> {
    let is_lone_tag = line.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    if is_lone_tag.is_some_and(|tag| tag.contains(['-', '_']) && !tag.contains(['/', '<', '@'])) {
        return Some("</");
    }
    (line.starts_with("```") && line.matches("```").count() == 1).then_some("```")
}

/// People also paste after their own words, on the same line.
fn opens_with_words(line: &str) -> bool {
    let is_word = |word: &&str| word.chars().all(|it| it.is_alphabetic() || "'’,.".contains(it));
    line.starts_with(is_unspaced) || line.split(' ').take(4).filter(is_word).count() == 4
}

/// Joins lines into passages, which end between lines or else between sentences.
fn pack(lines: &[&str]) -> Vec<String> {
    let pieces = lines.iter().flat_map(|line| match line.chars().count() {
        ..=PASSAGE_CHARS => vec![("\n", *line)],
        _ => sentences(line).iter().map(|sentence| (" ", sentence.text)).collect(),
    });
    let mut passages: Vec<String> = Vec::new();
    let mut room = 0;
    for (gap, piece) in pieces {
        let piece = single_spaced(&shortened(piece, PASSAGE_CHARS));
        let length = piece.chars().count();
        match passages.last_mut() {
            Some(passage) if length < room => {
                passage.extend([gap, &piece]);
                room -= length + 1;
            }
            _ => {
                passages.push(piece);
                room = PASSAGE_CHARS.saturating_sub(length);
            }
        }
    }
    passages
}
