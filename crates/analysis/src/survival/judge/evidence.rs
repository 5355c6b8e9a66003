//! The text that pins are looked for in, read once for all of them.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::text::sentences::{Sentence, Setting, sentences};

use super::cues::{Cues, Openings};
use super::passage::Passage;
use crate::pattern::pattern;
use crate::survival::reading::Statement;

/// The share of a claim that a sentence must seem to have in order to be read.
const LEAST_SHARE: f64 = 0.2;

/// A heading whose items are all denied.
static DENYING_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[\s*]*(?:[a-z]+\ ){0,3}
          (?: never | not | don['’]?ts? | avoid | forbidden | prohibited | banned | off[\ -]limits )
          (?:\ (?:to\ do|do|allowed|actions|operations|commands))? [\s*:]*$",
    )
});

static PRONOUN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:it|its|they|their|this|these|that|those|otherwise)\b"));

pub fn refers_back(sentence: &str) -> bool {
    PRONOUN.is_match(sentence)
}

/// How many of the likeliest sentences are read for one claim.
const DEPTH: usize = 24;

pub struct Evidence<'a> {
    sentences: Vec<Entry<'a>>,
    /// Each context, read once for all the sentences that share it.
    contexts: BTreeMap<&'a str, OnceCell<Statement>>,
}

struct Entry<'a> {
    sentence: Sentence<'a>,
    /// The sentence before, if this one opens with a pronoun; else its heading, if it has one.
    context: &'a str,
    openings: Openings,
    read: OnceCell<Statement>,
}

impl<'a> Evidence<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut previous = None;
        let entries = texts.into_iter().flat_map(sentences).map(|sentence| {
            let antecedent = previous.replace(sentence.text).filter(|_| refers_back(sentence.text));
            let heading = sentence.heading.filter(|_| sentence.setting != Setting::TableRow);
            let openings =
                Openings::of([sentence.text].into_iter().chain(antecedent).chain(sentence.heading));
            let context = antecedent.or(heading).unwrap_or_default();
            Entry { sentence, context, openings, read: OnceCell::new() }
        });
        let sentences = entries.collect_vec();
        let contexts = sentences.iter().map(|entry| (entry.context, OnceCell::new())).collect();
        Self { sentences, contexts }
    }

    /// The sentences most likely to be about `claim`, read, in the order of the text.
    pub(super) fn passages(&self, claim: &Statement) -> Vec<(&'a str, Passage<'_>)> {
        let cues = Cues::of(claim);
        let shares = self.sentences.iter().map(|entry| cues.share_in(&entry.openings)).enumerate();
        let likeliest = shares
            .filter(|(_, share)| *share >= LEAST_SHARE)
            .k_largest_by(DEPTH, |a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        let passages = likeliest.map(|(index, _)| index).sorted().map(|index| {
            let entry = &self.sentences[index];
            let said = entry.read.get_or_init(|| entry.read());
            let context =
                self.contexts[entry.context].get_or_init(|| Statement::read(entry.context));
            (entry.sentence.text, Passage { said, context })
        });
        passages.collect()
    }

    /// The sentence that is `claim` word for word or, if a part will do, that holds it.
    pub(super) fn repeating(&self, claim: &str, part_will_do: bool) -> Option<&'a str> {
        let bare = |text: &'_ str| text.trim_end_matches(['.', '!', '。']).len();
        let claim = &claim[..bare(claim)];
        let found = self.sentences.iter().find(|entry| {
            let text = entry.sentence.text;
            let repeats = text[..bare(text)].eq_ignore_ascii_case(claim)
                || part_will_do && text.contains(claim);
            repeats && !entry.is_denied_by_heading()
        });
        found.map(|entry| entry.sentence.text)
    }
}

impl Entry<'_> {
    fn is_denied_by_heading(&self) -> bool {
        self.sentence.heading.is_some_and(|heading| DENYING_HEADING.is_match(heading))
    }

    fn read(&self) -> Statement {
        let Sentence { text, heading, setting } = self.sentence;
        match setting {
            Setting::TableRow => Statement::read(&row_as_prose(heading.unwrap_or(""), text)),
            _ if self.is_denied_by_heading() => Statement::read(&format!("never {text}")),
            _ => Statement::read(text),
        }
    }
}

/// Gives each cell the name of its column and of its row.
fn row_as_prose(header: &str, row: &str) -> String {
    let mut columns = header.trim_matches('|').split('|');
    let mut cells = row.trim_matches('|').split('|');
    let subject = format!("{} {}", cells.next().unwrap_or(""), columns.next().unwrap_or(""));
    if header.is_empty() {
        return format!("{subject}: {}", cells.join(": "));
    }
    let subject = subject.to_lowercase();
    let prose = cells
        .zip(columns)
        .map(|(cell, column)| format!("{subject} {}: {cell}", column.to_lowercase()))
        .join("; ");
    if prose.is_empty() { subject } else { prose }
}
