//! A text as the passages that a model can be shown.

mod words;

use std::cell::OnceCell;
use std::collections::HashMap;

use itertools::Itertools;
use seamwatch_model::text::clip;
use seamwatch_model::text::sentences::sentences;
pub use words::{identifiers, words};

/// The most of a text that is read for one claim. Real summaries have under half as much.
pub const READ_BYTES: usize = 64 << 10;
/// A longer sentence is cut into several passages.
pub const PASSAGE_CHARS: usize = 400;
const HEADING_CHARS: usize = 120;

/// A sentence, an item of a list or a line of code, as the text has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Passage<'a> {
    pub text: &'a str,
    pub heading: Option<&'a str>,
}

pub struct Text<'a> {
    passages: Vec<Passage<'a>>,
    is_long: bool,
    /// The passages that each word is in. Only a long text needs it.
    index: OnceCell<HashMap<String, Vec<u32>>>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        let passages = sentences(text).into_iter().flat_map(|sentence| {
            let heading = sentence.heading.map(|heading| clip(heading, HEADING_CHARS));
            pieces(sentence.text).map(move |text| Passage { text, heading })
        });
        let passages = passages.filter(|passage| passage.text.contains(char::is_alphanumeric));
        let passages = passages.unique().collect_vec();
        let is_long = passages.iter().map(Passage::bytes).sum::<usize>() > READ_BYTES;
        Self { passages, is_long, index: OnceCell::new() }
    }

    pub fn passages(&self) -> &[Passage<'a>] {
        &self.passages
    }

    /// Whether `read_for` depends on the claim.
    pub fn is_long(&self) -> bool {
        self.is_long
    }

    /// All the passages or, of a long text, those that share the rarest words with `claim`. They
    /// stay in their order.
    pub fn read_for(&self, claim: &str) -> Vec<Passage<'a>> {
        if !self.is_long {
            return self.passages.clone();
        }
        let index = self.index.get_or_init(|| self.build_index());
        let mut scores = vec![0.0; self.passages.len()];
        for places in words(claim).unique().filter_map(|word| index.get(&word)) {
            let rarity = (1.0 + self.passages.len() as f32 / places.len() as f32).ln();
            for &place in places {
                scores[place as usize] += rarity;
            }
        }

        let best_first = (0..scores.len()).sorted_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let mut bytes = 0;
        let chosen = best_first.take_while(|&place| {
            bytes += self.passages[place].bytes();
            bytes <= READ_BYTES
        });
        chosen.sorted().map(|place| self.passages[place]).collect()
    }

    fn build_index(&self) -> HashMap<String, Vec<u32>> {
        let mut index: HashMap<String, Vec<u32>> = HashMap::new();
        for (place, passage) in (0..).zip(&self.passages) {
            for word in words(passage.text).unique() {
                index.entry(word).or_default().push(place);
            }
        }
        index
    }
}

impl Passage<'_> {
    fn bytes(&self) -> usize {
        self.text.len() + self.heading.map_or(0, str::len)
    }
}

/// A sentence in pieces of at most `PASSAGE_CHARS`, cut after a clause or else a word.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut piece = clip(rest, PASSAGE_CHARS);
        if piece.len() < rest.len() {
            let late = |gap| piece.rfind(gap).filter(|&at| at > piece.len() / 2);
            let gap = [". ", "; ", ", ", " "].into_iter().find_map(late);
            piece = &piece[..gap.map_or(piece.len(), |at| at + 1)];
        }
        rest = rest[piece.len()..].trim_start();
        (!piece.is_empty()).then(|| piece.trim_end())
    })
}

/// On one line, without Markdown's bold and code marks.
pub fn plain(text: &str) -> String {
    text.replace("**", "").replace('`', "").split_whitespace().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_and_bare_punctuation_are_dropped() {
        let text = Text::new("Ask first.\n```\n}\n```\nAsk first.\nThen book.");
        let texts = text.passages().iter().map(|passage| passage.text).collect_vec();
        assert_eq!(texts, ["Ask first.", "Then book."]);
    }

    #[test]
    fn an_endless_sentence_is_cut_and_loses_nothing() {
        for sentence in ["naïve words, ".repeat(200), "令".repeat(2_000)] {
            let cut = pieces(&sentence).collect_vec();
            assert!(cut.iter().all(|piece| piece.chars().count() <= PASSAGE_CHARS));
            assert_eq!(cut.concat().replace(' ', ""), sentence.replace(' ', ""));
        }
    }

    #[test]
    fn a_long_text_is_read_where_it_bears_on_the_claim() {
        let filler = (0..5_000).map(|number| format!("The parcel {number} was sent.\n")).join("");
        let text = format!("{filler}The guest is allergic to peanuts.");
        let read = Text::new(&text).read_for("The guest cannot eat peanuts.");
        assert_eq!(read.last().unwrap().text, "The guest is allergic to peanuts.");
        assert!(read.iter().map(Passage::bytes).sum::<usize>() <= READ_BYTES);
    }
}
