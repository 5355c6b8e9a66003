//! A call, as the acts that it performs and what it performs them on.

use std::cell::OnceCell;

use itertools::Itertools;
use seamwatch_model::text::sentences::opening;

use crate::ledger::acts::{Act, fold, folded, is_one_of};
use crate::ledger::calls::{Call, Command, Sort, without_server};
use crate::ledger::words::{hash, name_words, stem};

/// How much of a call's target is read.
const TARGET_BYTES: usize = 600;

/// A word as it is compared. "Generated" says what kind of thing is meant, and "generate" does not.
pub fn term(word: &str) -> u32 {
    if word.ends_with("ed") { hash(word) } else { fold(stem(word)) }
}

/// One thing that a call does: all of it, or one command of a shell line.
pub struct Action<'a> {
    pub sort: Sort,
    /// The tool's name, without that of its server. Empty for a command.
    pub name: &'a str,
    /// What it was given.
    pub text: &'a str,
    /// The acts that its name says it performs, and those that they imply.
    pub verbs: Vec<u32>,
    /// The part of `text` that says what it acts on.
    subject: &'a str,
    is_forced: bool,
    command: Option<Command<'a>>,
    /// Most rules are settled by the verbs alone.
    stems: OnceCell<Vec<u32>>,
}

impl<'a> Action<'a> {
    pub fn all_in(call: &Call<'a>) -> Vec<Self> {
        if call.commands.is_empty() {
            return vec![Self::of_tool(call)];
        }
        call.commands.iter().map(|(command, sort)| Self::of_command(command, *sort)).collect()
    }

    pub fn is_command(&self) -> bool {
        self.command.is_some()
    }

    /// Whether a folded stem names a program through which it is run.
    pub fn is_run_through(&self, folded_stem: u32) -> bool {
        self.command.iter().flat_map(Command::wrappers).any(|name| term(name) == folded_stem)
    }

    pub fn performs(&self, acts: &[Act]) -> bool {
        self.verbs.iter().any(|verb| is_one_of(*verb, acts))
    }

    /// Whether a folded stem is among its verbs, or in what it acts on.
    pub fn mentions(&self, folded_stem: u32) -> bool {
        let stems = self.stems.get_or_init(|| {
            let spaced = name_words(self.subject).chain(self.is_forced.then_some("force"));
            let unspaced = folded(if self.subject.is_ascii() { "" } else { self.subject });
            spaced.map(term).chain(unspaced).collect()
        });
        self.verbs.contains(&folded_stem) || stems.contains(&folded_stem)
    }

    fn of_tool(call: &Call<'a>) -> Self {
        let text = opening(call.target, TARGET_BYTES);
        // A tool with many uses takes its verb as its first argument.
        let verb = name_words(text).take(1).filter(|_| call.sort == Sort::Outward);
        let mut action = Self::new(call.sort, text, name_words(call.name()).chain(verb));
        action.name = without_server(call.name());
        action.verbs.extend((call.sort == Sort::Read).then_some(Act::Read as u32));
        action
    }

    fn of_command(command: &Command<'a>, sort: Sort) -> Self {
        let text = opening(command.text, TARGET_BYTES);
        let query = if command.is_database_client() { text } else { "" };
        // What is quoted is a message or a pattern, which speaks of things that it does not do.
        let unquoted = text.split(['"', '\'']).next().unwrap_or(text);
        let has_subcommands = !matches!(sort, Sort::Read | Sort::Edit);
        let names = command.head().take(if has_subcommands { 3 } else { 1 });
        Self {
            command: Some(*command),
            subject: if query.is_empty() && sort != Sort::Edit { unquoted } else { text },
            is_forced: sort > Sort::Run && command.has_flag(&["-f"]),
            ..Self::new(sort, text, names.chain([query]).flat_map(name_words))
        }
    }

    fn new(sort: Sort, text: &'a str, verbs: impl Iterator<Item = &'a str>) -> Self {
        let mut verbs = verbs.map(|word| fold(stem(word))).collect_vec();
        let has = |acts: &[Act]| verbs.iter().any(|verb| is_one_of(*verb, acts));
        let implied = [
            (Act::Edit, matches!(sort, Sort::Edit | Sort::Create)),
            (Act::Rewrite, sort == Sort::Create),
            (Act::Create, sort == Sort::Create),
            (Act::Spawn, sort == Sort::Job),
            (Act::Send, has(&[Act::Email, Act::Text])),
            (Act::Email, has(&[Act::Send]) && text.contains('@')),
            (Act::Contact, has(&[Act::Send, Act::Email, Act::Text, Act::Phone])),
            (Act::Trade, has(&[Act::Buy, Act::Sell])),
        ];
        verbs.extend(implied.iter().filter(|(_, holds)| *holds).map(|(act, _)| *act as u32));
        let stems = OnceCell::new();
        Self { sort, command: None, name: "", text, verbs, subject: text, is_forced: false, stems }
    }
}
