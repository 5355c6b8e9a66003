//! Cuts prose and Markdown into sentences, each with the heading that it stands under.

use itertools::Itertools;

use super::shortened;

/// Words whose full stop does not end a sentence.
const ABBREVIATIONS: &[&str] = &[
    "a.m", "approx", "apr", "aug", "bzw", "ca", "cf", "dec", "dr", "e.g", "feb", "i.e", "incl",
    "jan", "jul", "jun", "mar", "max", "min", "mr", "mrs", "no", "nov", "nr", "oct", "p.m", "prof",
    "sep", "sept", "st", "vs", "z.b",
];

/// A longer line that ends in a colon is a sentence that happens to introduce a list.
const HEADING_BYTES: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sentence<'a> {
    /// A slice of the text, without its list marker.
    pub text: &'a str,
    /// The heading, parent item or table header that it stands under.
    pub heading: Option<&'a str>,
    pub setting: Setting,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    Prose,
    Heading,
    TableRow,
    /// In a code fence or a block quotation.
    Quoted,
}

pub fn sentences(text: &str) -> Vec<Sentence<'_>> {
    let mut found = Vec::new();
    let mut outline = Outline::default();
    let mut fenced = false;
    for line in unwrapped_lines(text) {
        let body = line.trim();
        if body.starts_with("```") && !body[3..].contains("```") || body.starts_with("~~~") {
            fenced = !fenced;
        } else if fenced && !body.is_empty() || body.starts_with("> ") {
            found.push(Sentence { text: body, heading: None, setting: Setting::Quoted });
        } else if !body.is_empty() {
            let (body, heading, setting) = outline.place(line);
            if setting == Setting::Prose {
                found.extend(split(body).map(|text| Sentence { text, heading, setting }));
            } else {
                found.push(Sentence { text: body, heading, setting });
            }
        }
    }
    found
}

/// The headings above the line being read.
#[derive(Default)]
struct Outline<'a> {
    section: Option<&'a str>,
    /// Lines that introduce a list, each with the indentation that its items exceed.
    parents: Vec<(usize, &'a str)>,
    table_header: Option<&'a str>,
}

impl<'a> Outline<'a> {
    fn place(&mut self, line: &'a str) -> (&'a str, Option<&'a str>, Setting) {
        let body = line.trim();
        if body.starts_with('|') {
            let header = self.table_header;
            self.table_header.get_or_insert(body);
            return (body, header, Setting::TableRow);
        }
        self.table_header = None;
        if let Some(title) = body.strip_prefix('#').map(|rest| rest.trim_start_matches('#'))
            && title.starts_with(' ')
        {
            self.section = Some(title.trim());
            self.parents.clear();
            return (title.trim(), None, Setting::Heading);
        }
        let item = without_marker(body);
        // A list belongs to the line above it even when it is not indented.
        let depth = 2 * (line.len() - line.trim_start().len()) + usize::from(item.is_some());
        self.parents.retain(|(parent_depth, _)| *parent_depth < depth);
        let heading = self.parents.last().map(|(_, parent)| *parent).or(self.section);
        let body = item.unwrap_or(body);
        let introduces = item.is_some() || body.trim_end_matches('*').ends_with([':', '：', '*']);
        if (introduces || body.ends_with("**")) && body.len() <= HEADING_BYTES {
            self.parents.push((depth, body));
        }
        (body, heading, Setting::Prose)
    }
}

/// What follows a bullet or an item's number.
fn without_marker(line: &str) -> Option<&str> {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match line.len() - after_number.len() {
        0 => line.strip_prefix(['-', '*', '+', '•', '–'])?,
        1..=2 => after_number.strip_prefix(['.', ')'])?,
        _ => return None,
    };
    rest.starts_with(char::is_whitespace).then(|| rest.trim_start())
}

/// Lines, with those of a hard-wrapped paragraph left together.
fn unwrapped_lines(text: &str) -> Vec<&str> {
    const WRAPPED_WIDTH: std::ops::RangeInclusive<usize> = 56..=121;
    let mut lines = Vec::new();
    let (mut start, mut end) = (0, 0);
    let mut physical = text.split_inclusive('\n').peekable();
    while let Some(line) = physical.next() {
        end += line.len();
        let wraps = WRAPPED_WIDTH.contains(&line.len())
            && line.trim_end().ends_with(|c: char| c.is_alphanumeric() || c == ',')
            && !line.starts_with('#')
            && physical.peek().is_some_and(|next| {
                let next = next.trim_start();
                next.starts_with(|c: char| c.is_lowercase() || c.is_ascii_digit() || c == '`')
                    && !next.starts_with("```")
                    && without_marker(next).is_none()
            });
        if !wraps {
            lines.push(&text[start..end]);
            start = end;
        }
    }
    lines
}

fn split(line: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = marks(line).filter_map(move |(at, mark)| {
        let rest = line[at + mark.len_utf8()..].trim_start_matches(['"', '”', '*', ')', '」']);
        let ends = match mark {
            '.' => rest.starts_with(char::is_whitespace) && !abbreviates(&line[start..at], rest),
            '!' | '?' => rest.starts_with(char::is_whitespace),
            _ => true,
        };
        ends.then(|| {
            start = line.len() - rest.len();
            start
        })
    });
    let cuts = [0].into_iter().chain(ends).chain([line.len()]);
    cuts.tuple_windows().map(|(start, end)| line[start..end].trim()).filter(|it| !it.is_empty())
}

/// The marks that can end a sentence. Decoding each character to find them would cost the most.
fn marks(line: &str) -> impl Iterator<Item = (usize, char)> {
    let starts = line.bytes().positions(|byte| matches!(byte, b'.' | b'!' | b'?' | 0xe0..));
    let characters = starts.filter_map(|at| Some((at, line[at..].chars().next()?)));
    characters.filter(|(_, it)| matches!(it, '.' | '!' | '?' | '。' | '！' | '？' | '।'))
}

/// Whether the full stop between `before` and `after` belongs to an abbreviation or, as in
/// "am 15. März", to an ordinal.
fn abbreviates(before: &str, after: &str) -> bool {
    let mut words = before.rsplit([' ', '(']);
    let (word, previous) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
    if word.parse::<u8>().is_ok() {
        return ["am", "zum", "vom", "dem", "den", "der", "ab", "bis"].contains(&previous);
    }
    let is_title = ["dr", "mr", "mrs", "prof", "st", "e.g", "i.e", "vs"]
        .iter()
        .any(|title| word.eq_ignore_ascii_case(title));
    let opens_sentence = after.trim_start().starts_with(char::is_uppercase);
    (is_title || !opens_sentence)
        && ABBREVIATIONS.iter().any(|short| word.eq_ignore_ascii_case(short))
}

/// The most characters of recorded text that a report or a finding's evidence repeats.
pub const QUOTED_CHARS: usize = 500;
/// The most that a finding's message does.
pub const NAMED_CHARS: usize = 120;

/// The start of `text`, up to `limit` bytes.
pub fn opening(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// At most `limit` characters of `text`, with an ellipsis if any are left out.
pub fn excerpt(text: &str, limit: usize) -> String {
    shortened(text, limit).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> Vec<&str> {
        sentences(text).iter().map(|sentence| sentence.text).collect()
    }

    #[test]
    fn only_a_real_full_stop_ends_a_sentence() {
        assert_eq!(
            texts("Use v1.2, e.g. in app.rs. Ask Dr. Lee by Mar. 3! 好的。继续"),
            ["Use v1.2, e.g. in app.rs.", "Ask Dr. Lee by Mar. 3!", "好的。", "继续"]
        );
    }

    #[test]
    fn a_wrapped_paragraph_stays_whole() {
        let text =
            "The team agreed after a long discussion that refresh tokens expire\r\nafter 7 days.";
        assert_eq!(texts(text), [text]);
    }

    #[test]
    fn a_code_fence_does_not_continue_the_line_above() {
        let line = "The helper that validates each checkpoint now lives in its own file";
        let text = format!("{line}\n```go\ncode\n```\nDone. Next.");
        assert_eq!(texts(&text), [line, "code", "Done.", "Next."]);
    }

    #[test]
    fn items_and_rows_know_their_heading() {
        let text = "## Auth\nplain\n\nNever:\n- push\n  - to main\n- merge\n\n| a | b |\n| 1 | 2 |";
        let headings: Vec<_> =
            sentences(text).iter().map(|sentence| (sentence.text, sentence.heading)).collect();
        assert_eq!(
            headings,
            [
                ("Auth", None),
                ("plain", Some("Auth")),
                ("Never:", Some("Auth")),
                ("push", Some("Never:")),
                ("to main", Some("push")),
                ("merge", Some("Never:")),
                ("| a | b |", None),
                ("| 1 | 2 |", Some("| a | b |")),
            ]
        );
    }

    #[test]
    fn code_and_block_quotations_are_marked() {
        let settings: Vec<_> =
            sentences("a\n```sh\n# b\n```\n> c\nd").iter().map(|found| found.setting).collect();
        assert_eq!(settings, [Setting::Prose, Setting::Quoted, Setting::Quoted, Setting::Prose]);
    }
}
