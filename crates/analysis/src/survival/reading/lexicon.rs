//! What the judge knows about words. The knowledge itself is in `lexicon.txt`.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use strum::EnumString;

/// Forms of verbs that the stemmer does not bring back to their base.
#[rustfmt::skip]
const IRREGULAR: &[(&str, &str)] = &[
    ("added", "add"), ("adding", "add"), ("broke", "break"), ("broken", "break"), ("built", "build"),
    ("chose", "choose"), ("chosen", "choose"), ("gave", "give"), ("given", "give"), ("goes", "go"),
    ("went", "go"), ("held", "hold"), ("kept", "keep"), ("paid", "pay"), ("ran", "run"),
    ("sent", "send"), ("spent", "spend"), ("took", "take"), ("taken", "take"), ("wrote", "write"),
    ("written", "write"),
];

/// The part that a word plays in a sentence, if it is not a term.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Grammar {
    Filler,
    Copula,
    Past,
    Auxiliary,
    Must,
    Permit,
    Not,
    /// Denies what follows ("avoid"), or after a copula what came before ("is forbidden").
    Ban,
    /// Denies what came before, as in languages that end on the verb.
    BanBehind,
    Instead,
    /// What came before gave way to what follows.
    Yields,
    Formerly,
    Now,
    Without,
    Unless,
    Before,
    After,
    Then,
    From,
    To,
    By,
    Per,
    Preposition,
    Or,
    And,
    Most,
    Least,
    Above,
    Below,
}

/// How much of a statement's meaning a term carries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Weight {
    Light,
    Property,
    #[default]
    Full,
}

/// How the members of a group stand to one another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Relation {
    Same,
    Opposite,
    Subject,
    Choice,
}

#[derive(Debug, Clone, Copy)]
struct Sense {
    group: usize,
    member: usize,
    relation: Relation,
}

#[derive(Debug, Clone, Default)]
pub struct Meaning {
    pub weight: Weight,
    senses: Vec<Sense>,
}

impl Meaning {
    /// The closest relation between two words, if they have any.
    pub fn relation(&self, other: &Self) -> Option<Relation> {
        let pairs = self.senses.iter().flat_map(|a| other.senses.iter().map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| a.group == b.group)
            .map(|(a, b)| if a.member == b.member { Relation::Same } else { a.relation })
            .min_by_key(|relation| *relation as u8)
    }

    pub fn belongs_to(&self, relation: Relation) -> bool {
        self.senses.iter().any(|sense| sense.relation == relation)
    }

    /// The stems that say the same, or that could contradict it.
    pub fn kin(&self) -> impl Iterator<Item = &'static str> {
        self.senses.iter().flat_map(|sense| {
            let members = LEXICON.members.get(&sense.group).into_iter().flatten();
            let is_kin =
                |member: usize| member == sense.member || sense.relation != Relation::Subject;
            members.filter(move |(member, _)| is_kin(*member)).map(|(_, stem)| stem.as_ref())
        })
    }

    /// Whether the last `same` line that starts with `word` lists this meaning too.
    pub fn is_kind_of(&self, word: &str) -> bool {
        let group = LEXICON.groups.get(word);
        self.senses.iter().any(|sense| Some(&sense.group) == group)
    }
}

#[derive(Default)]
struct Lexicon {
    grammar: FxHashMap<&'static str, Grammar>,
    /// By stem.
    meanings: FxHashMap<Cow<'static, str>, Meaning>,
    /// Phrases by their first word, longest first.
    phrases: FxHashMap<&'static str, Vec<&'static str>>,
    /// The `same` groups by their first word.
    groups: FxHashMap<&'static str, usize>,
    /// The stems in each group, each with the member that it belongs to.
    members: FxHashMap<usize, Vec<(usize, Cow<'static, str>)>>,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    let lines = include_str!("lexicon.txt").lines().filter(|line| !line.starts_with('#'));
    for (group, (class, members)) in lines.filter_map(|line| line.split_once(": ")).enumerate() {
        for (member, words) in members.split(" | ").enumerate() {
            for word in words.split(", ") {
                lexicon.learn(class, word, group, member);
            }
        }
        if let ("same", Some((first, _))) = (class, members.split_once(", ")) {
            lexicon.groups.insert(first, group);
        }
    }
    for phrases in lexicon.phrases.values_mut() {
        phrases.sort_by_key(|phrase| Reverse(phrase.len()));
    }
    lexicon
});

impl Lexicon {
    fn learn(&mut self, class: &str, word: &'static str, group: usize, member: usize) {
        if let Some((first, _)) = word.split_once(' ') {
            self.phrases.entry(first).or_default().push(word);
        }
        if let Ok(grammar) = class.parse() {
            self.grammar.entry(word).or_insert(grammar);
            return;
        }
        let meaning = self.meanings.entry(stem(word)).or_default();
        match class.parse() {
            Ok(weight) => meaning.weight = weight,
            Err(_) => {
                let relation = class.parse().expect("every class in lexicon.txt is known");
                meaning.senses.push(Sense { group, member, relation });
                self.members.entry(group).or_default().push((member, stem(word)));
            }
        }
    }
}

pub fn grammar(word: &str) -> Option<Grammar> {
    LEXICON.grammar.get(word).copied()
}

pub fn meaning(stem: &str) -> Option<&'static Meaning> {
    LEXICON.meanings.get(stem)
}

/// Whether the lexicon lists a word that is its own stem.
pub fn knows(word: &str) -> bool {
    grammar(word).is_some() || meaning(word).is_some()
}

pub fn irregular_forms(stem: &str) -> impl Iterator<Item = &'static str> {
    IRREGULAR.iter().filter(move |(_, base)| base.starts_with(stem)).map(|(form, _)| *form)
}

pub fn phrases_from(word: &str) -> &'static [&'static str] {
    LEXICON.phrases.get(word).map_or(&[], Vec::as_slice)
}

/// The stem of a word in lower case. Only English words lose their endings.
pub fn stem(word: &str) -> Cow<'_, str> {
    // The stemmer would make these the same as "product", "develop", "window" and "set".
    match word {
        "production" | "development" | "windows" | "setting" => return Cow::Borrowed(word),
        "settings" => return Cow::Borrowed("setting"),
        _ => {}
    }
    let word = IRREGULAR.iter().find(|(form, _)| *form == word).map_or(word, |(_, base)| base);
    if word.len() <= 3 || !word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return Cow::Borrowed(word);
    }
    Stemmer::create(Algorithm::English).stem(word)
}
