//! What the agent learnt and relies on: values that recur in calls that succeeded.

use std::cmp::Reverse;

use itertools::Itertools;
use seamwatch_model::text::sentences::opening;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::calls::{Call, Sort, is_scratch};
use super::effects::file_name;
use super::presence::{Presence, WordsLeft};
use crate::byte_set::ByteSet;

const VALUES_KEPT: usize = 48;
const VALUES_IN_A_CALL: usize = 4;
const VALUE_BYTES: std::ops::RangeInclusive<usize> = 6..=160;
const TARGET_BYTES: usize = 400;
/// Each use counts as this many turns of recency, up to [`USES_COUNTED`].
const TURNS_FOR_A_USE: u64 = 25;
const USES_COUNTED: u32 = 12;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Knowledge(Vec<Known>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Known {
    pub form: Form,
    pub text: String,
    hash: u32,
    /// In how many turns it was used.
    pub uses: u32,
    /// The turn of its last use.
    pub turn: u64,
    /// The position of its first use.
    position: u64,
    pub presence: Presence,
}

/// From the easiest to find again to the hardest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Form {
    Path,
    Command,
    Host,
    Id,
}

impl Known {
    fn is_relied_on(&self) -> bool {
        self.uses >= if self.form == Form::Path { 4 } else { 2 }
    }

    fn weight(&self) -> u64 {
        self.turn + TURNS_FOR_A_USE * u64::from(self.uses.min(USES_COUNTED))
    }
}

impl Knowledge {
    /// Paths come last, and otherwise what is used most and most lately comes first.
    pub fn relied_on(&self) -> impl Iterator<Item = &Known> {
        let relied_on = self.0.iter().filter(|known| known.is_relied_on());
        relied_on.sorted_by_key(|known| (known.form == Form::Path, Reverse(known.weight())))
    }

    /// What `call` uses of what is relied on.
    pub fn used_by(&self, call: &Call<'_>) -> Option<&Known> {
        let known = |(_, text)| self.0.iter().find(|known| known.text == text);
        values(call).filter_map(known).find(|known| known.is_relied_on())
    }

    pub(super) fn note(&mut self, call: &Call<'_>, turn: u64, position: u64) {
        for (form, text) in values(call).filter(|_| !call.tool.error) {
            let hash = xxh3_64(text.as_bytes()) as u32;
            if let Some(known) = self.0.iter_mut().find(|known| known.hash == hash) {
                known.uses = known.uses.saturating_add((known.turn < turn).into());
                known.turn = turn;
                known.presence = Presence::Kept;
                continue;
            }
            if self.0.len() == VALUES_KEPT {
                let least = self.0.iter().position_min_by_key(|known| known.weight());
                self.0.swap_remove(least.unwrap_or(0));
            }
            let (text, presence) = (text.to_owned(), Presence::Kept);
            self.0.push(Known { form, text, hash, uses: 1, turn, position, presence });
        }
    }

    pub(super) fn cross(&mut self, left: &WordsLeft) {
        for known in self.0.iter_mut().filter(|known| known.is_relied_on()) {
            let sought =
                if known.form == Form::Path { file_name(&known.text) } else { &known.text };
            known.presence.advance(left.find_exact(sought));
        }
    }

    pub(super) fn go_back_to(&mut self, checkpoint: u64) {
        self.0.iter_mut().for_each(|known| known.presence.go_back_to(checkpoint, known.position));
    }
}

fn values<'a>(call: &Call<'a>) -> impl Iterator<Item = (Form, &'a str)> {
    static IN_SCRIPTS: ByteSet = ByteSet::EMPTY.and(b"()<{}\n");
    // Everyone knows git, and a script that is written out in the call is no command.
    let commands = call.commands.iter().filter_map(|(command, sort)| {
        let text = command.text.trim_end_matches("2>&1").trim_end();
        let is_learnt = matches!(sort, Sort::Check | Sort::Run)
            && command.program() != "git"
            && text.contains([' ', '/'])
            && !IN_SCRIPTS.is_in(text);
        is_learnt.then_some((Form::Command, text))
    });
    let target = opening(&call.tool.target, TARGET_BYTES);
    let is_shell = !call.commands.is_empty();
    let named = marked_tokens(target)
        .filter(|token| VALUE_BYTES.contains(&token.len()))
        .filter_map(named_value)
        .filter(move |(form, _)| !(is_shell && *form == Form::Path));
    commands
        .chain(named)
        .filter(|(_, text)| VALUE_BYTES.contains(&text.len()))
        .take(VALUES_IN_A_CALL)
}

/// The tokens with a digit, a slash or an at sign. No other can be a value.
fn marked_tokens(text: &str) -> impl Iterator<Item = &str> {
    static MARKS: ByteSet = ByteSet::DIGITS.and(b"/@");
    static IN_TOKENS: ByteSet = ByteSet::EMPTY.and(b" \n\"'=,;()").complement();
    IN_TOKENS.runs_with(&MARKS, text)
}

fn named_value(token: &str) -> Option<(Form, &str)> {
    static WILDCARDS: ByteSet = ByteSet::EMPTY.and(b"*|$");
    if let Some((scheme, rest)) = token.split_once(':')
        && let Some(rest) = rest.strip_prefix("//")
    {
        let host = rest.find(['/', '?']).unwrap_or(rest.len());
        return Some((Form::Host, &token[..scheme.len() + "://".len() + host]));
    }
    let is_plain =
        |marks: &[u8]| token.bytes().all(|it| it.is_ascii_alphanumeric() || marks.contains(&it));
    let digits = || token.bytes().filter(u8::is_ascii_digit).count();
    if token.contains('/') {
        let is_file = file_name(token).contains('.') && !WILDCARDS.is_in(token);
        (is_file && !is_scratch(token)).then_some((Form::Path, token))
    } else if !token.starts_with(|first: char| first.is_ascii_alphanumeric()) {
        None
    } else if token.contains('@') && is_plain(b"@.-_:")
        || digits() >= 4 && token.matches('.').count() == 3
    {
        Some((Form::Host, token))
    } else {
        (digits() >= 3 && is_plain(b"-_")).then_some((Form::Id, token))
    }
}
