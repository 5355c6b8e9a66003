//! Reads a sentence into the words and values that the rules compare.
//!
//! It knows no synonyms and no grammar: only notations, and the words that call for caution.

mod notation;
mod pieces;
mod units;
mod value;
mod words;

use xxhash_rust::xxh3::xxh3_64;

pub use self::pieces::identifier_parts;
use self::pieces::pieces;
pub use self::value::{Agreement, Value};
use self::words::Role;

const SHORT_WORDS: usize = 4;

#[derive(Debug, Default)]
pub struct Reading {
    pub tokens: Vec<Token>,
    /// The words that tell what it is about, each once.
    pub words: Vec<Word>,
    /// How many of its words negate, limit or revise.
    pub cautions: usize,
    /// It may take back what another sentence says.
    pub revises: bool,
    /// It opens with a pronoun.
    refers_back: bool,
}

#[derive(Debug)]
pub struct Token {
    pub content: Content,
    pub opens_clause: bool,
    pub closes_clause: bool,
}

#[derive(Debug)]
pub enum Content {
    Word(Word),
    Value(Value),
}

/// The hash of a word in lower case, without the "s" of a plural or a verb.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(u64);

impl Word {
    pub fn new(word: &str) -> Self {
        let is_plain = word.len() > 3 && word.bytes().all(|byte| byte.is_ascii_lowercase());
        // Without it, "https" would be another protocol, and "less" another word.
        let is_ending = |stem: &&str| is_plain && *stem != "http" && !stem.ends_with('s');
        Self(xxh3_64(word.strip_suffix('s').filter(is_ending).unwrap_or(word).as_bytes()))
    }
}

impl Reading {
    pub fn of(sentence: &str) -> Self {
        let sentence = pieces::normalized(sentence);
        let pieces = pieces(&sentence);
        let mut reader = Reader { reading: Self::default(), is_at_opening: true };
        let mut rest = &pieces[..];
        while let Some(piece) = rest.first() {
            let mut length = 1;
            match notation::value(rest) {
                Some((value, taken)) => {
                    reader.push(Content::Value(value));
                    length = taken;
                }
                None => reader.read(piece),
            }
            rest = &rest[length..];
        }
        reader.close_clause();

        let mut reading = reader.reading;
        for role in words::unspaced_cautions(&sentence) {
            reading.count_caution(role);
        }
        reading.refers_back = pieces.first().is_some_and(|first| words::refers_back(first));
        reading.words.sort_unstable();
        reading.words.dedup();
        reading
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.tokens.iter().filter_map(Token::value)
    }

    /// Whether it has too few words for a subject of its own.
    pub fn is_short(&self) -> bool {
        self.words.len() <= SHORT_WORDS
    }

    /// Whether it may take back the sentence beside it: "That is not so", "Later changed to rail".
    pub fn revises_neighbour(&self) -> bool {
        self.refers_back && self.cautions > 0 || self.revises && self.is_short()
    }

    fn count_caution(&mut self, role: Role) {
        self.cautions += 1;
        self.revises |= role == Role::Revision;
    }
}

impl Token {
    pub fn value(&self) -> Option<&Value> {
        match &self.content {
            Content::Value(value) => Some(value),
            Content::Word(_) => None,
        }
    }
}

struct Reader {
    reading: Reading,
    is_at_opening: bool,
}

impl Reader {
    fn read(&mut self, piece: &str) {
        let word = Word::new(piece);
        match words::role(piece) {
            None => {
                self.reading.words.push(word);
                self.push(Content::Word(word));
            }
            Some(Role::Filler) => {}
            Some(Role::Quotation) => self.is_at_opening = true,
            Some(Role::Comma) => self.close_clause(),
            Some(Role::Break) => {
                self.close_clause();
                self.is_at_opening = true;
            }
            Some(role @ (Role::Conjunction | Role::Opener)) => {
                if role == Role::Conjunction {
                    self.close_clause();
                }
                self.push(Content::Word(word));
                self.is_at_opening = true;
            }
            Some(role @ (Role::Not | Role::Limit | Role::Revision)) => {
                self.reading.count_caution(role);
                self.push(Content::Word(if role == Role::Not { Word::new("not") } else { word }));
            }
        }
    }

    fn push(&mut self, content: Content) {
        let token = Token { content, opens_clause: self.is_at_opening, closes_clause: false };
        self.reading.tokens.push(token);
        self.is_at_opening = false;
    }

    fn close_clause(&mut self) {
        if let Some(last) = self.reading.tokens.last_mut() {
            last.closes_clause = true;
        }
    }
}
