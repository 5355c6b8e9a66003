//! Finds that a claim is gone. A paraphrase may replace every word, so words alone never show that.
//! It cannot do without the claim's values and identifiers.

use std::cell::OnceCell;

use itertools::Itertools;

use super::IndexedText;
use crate::drift::{Language, Votes, each_term};
use crate::survival::reading::{Agreement, Reading, Value, Word, identifier_parts};

/// What is needed of the text only when a claim seems to be gone.
pub struct WholeText {
    lowered: String,
    values: Vec<Value>,
    language: OnceCell<Option<Language>>,
}

impl WholeText {
    /// Numbers and units that are spelled out are read in English only.
    fn is_english(&self) -> bool {
        let language = self.language.get_or_init(|| {
            let mut votes = Votes::default();
            each_term(&self.lowered, &mut |term, _| _ = votes.cast(term));
            votes.winner()
        });
        *language == Some(Language::English)
    }
}

impl IndexedText<'_> {
    pub(super) fn has_nothing_near(&self, claim: &str, parts: &[Reading]) -> bool {
        if parts.iter().any(|part| self.has_sentence_near(part)) {
            return false;
        }
        let values = parts.iter().flat_map(Reading::values).collect_vec();
        let identifiers = identifier_parts(claim);
        if values.is_empty() && identifiers.is_empty() {
            return false;
        }
        let whole = self.whole.get_or_init(|| self.read_whole());
        identifiers.iter().all(|part| !whole.lowered.contains(part))
            && values.iter().all(|value| self.lacks(value, whole, &identifiers))
    }

    /// One with a third of the claim's words may have changed it, or put it in another way.
    fn has_sentence_near(&self, claim: &Reading) -> bool {
        self.sharing(claim).any(|(_, shared)| shared * 3 >= claim.words.len())
    }

    /// Whether the text has neither `value` nor anything that could stand for it.
    fn lacks(&self, value: &Value, whole: &WholeText, identifiers: &[String]) -> bool {
        let is_unrelated = |said| value.compare(said) == Agreement::Unrelated;
        let has_word = |word| self.by_word.contains_key(&Word::new(word));
        match value {
            Value::Code(code) if identifiers.contains(code) => {
                whole.values.iter().all(is_unrelated)
            }
            Value::Amount(amount) if let Some(unit) = amount.unit => {
                whole.values.iter().all(is_unrelated)
                    && !unit.related_words().any(has_word)
                    && whole.is_english()
            }
            // It may be in a notation or a unit that is not read here, so any value could be it.
            _ => whole.values.is_empty() && whole.is_english(),
        }
    }

    fn read_whole(&self) -> WholeText {
        let text = self.statements.iter().map(|statement| statement.sentence.text).join("\n");
        let values = self.statements.iter().flat_map(|statement| statement.reading.values());
        WholeText {
            language: OnceCell::new(),
            values: values.cloned().collect(),
            lowered: text.to_lowercase(),
        }
    }
}
