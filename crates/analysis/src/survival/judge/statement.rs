//! The sentences of a text, each with what its surroundings do to it.

use rustc_hash::FxHashSet;
use seamwatch_model::text::sentences::{Sentence, Setting, sentences};

use crate::survival::reading::Reading;

pub struct Statement<'a> {
    pub sentence: Sentence<'a>,
    pub reading: Reading,
    /// A heading above it or a sentence beside it may take it back.
    pub is_in_question: bool,
}

pub fn read_statements<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Statement<'a>> {
    let mut statements: Vec<Statement<'a>> = Vec::new();
    // A heading is known by where it starts, which is where its first sentence does.
    let mut doubtful_headings = FxHashSet::default();
    for sentence in texts.into_iter().flat_map(sentences) {
        let is_in_question =
            sentence.heading.is_some_and(|heading| doubtful_headings.contains(&heading.as_ptr()));
        let reading = Reading::of(sentence.text);
        let mut statement = Statement { sentence, reading, is_in_question };
        if statement.puts_items_in_question() {
            doubtful_headings.insert(sentence.text.as_ptr());
        }
        if let Some(previous) = statements.last_mut() {
            let is_same_list = previous.sentence.heading == sentence.heading;
            // A heading such as "Deprecated" is about what follows it.
            let looks_back = sentence.setting != Setting::Heading;
            previous.is_in_question |= looks_back && statement.reading.revises_neighbour();
            statement.is_in_question |= is_same_list && previous.reading.revises_neighbour();
        }
        statements.push(statement);
    }
    statements
}

impl Statement<'_> {
    /// As "Rejected ideas" does. The cautions of a long sentence are about its own subject.
    fn puts_items_in_question(&self) -> bool {
        let introduces = self.sentence.text.trim_end_matches('*').ends_with([':', '：']);
        self.is_in_question || self.reading.cautions > 0 && (introduces || self.reading.is_short())
    }
}
