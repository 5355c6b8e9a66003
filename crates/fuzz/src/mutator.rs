//! Damages valid input: its bytes, its text, or the shape of its JSON.

use std::ops::Range;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use seamwatch_model::limits::NOTE_BYTES;
use serde_json::{Value, json};

/// Bytes that mean something to one of the decoders.
const BYTES: &[&[u8]] = &[
    b"",
    b"\"",
    b"\\",
    b"\\ud83d",
    b"NaN",
    b"[",
    b"]",
    b"{",
    b"}",
    b",",
    b":",
    b"\n",
    b"\0",
    b"\xe2",
    b"\xff\xfe",
    b"\xef\xbb\xbf",
    b"\x1f\x8b",
    b"\xff\xff\xff\xff\x7f",
];

/// Characters that mean something to a reader of prose, values or commands, or whose length in
/// bytes changes with their case.
const CHARACTERS: &str = "\0\t\n\r \"'`\\$()[]{}<>|&;#*_-+=/:.,?!@%^~09aTZ\
    \u{a0}\u{85}\u{301}\u{200b}\u{2028}\u{3000}éßİıſȺK’“”«…—€°²½٣１。、日한🙂";

/// Runs of them that do, with a space between.
const MARKS: &str = "``` ~~~ <!-- --> </ <<EOF <<-'E' $( ${ && || 2>&1 :// ../ \r\n \n\n \n- \n1. \n# \n> \n| \
    e.g. 1e999 -0.0 99999999999999999999999 1,000.5 0x 12:60 2026-02-30 [REDACTED] -----BEGIN password= n't";

pub struct Mutator(StdRng);

impl Mutator {
    pub fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// `sample` with a few stretches replaced.
    pub fn bytes(&mut self, sample: &[u8]) -> Vec<u8> {
        self.spliced(sample, |it| match it.one_in(4) {
            true => vec![it.0.random()],
            false => it.pick(BYTES).to_vec(),
        })
    }

    /// The same, in whole characters.
    pub fn text(&mut self, sample: &str) -> String {
        let characters = Vec::from_iter(CHARACTERS.chars());
        let marks = Vec::from_iter(MARKS.split(' '));
        let text = self.spliced(&Vec::from_iter(sample.chars()), |it| match it.one_in(3) {
            true => it.pick(&marks).chars().collect(),
            false => vec![*it.pick(&characters)],
        });
        String::from_iter(text)
    }

    /// `sample` with a few of its values, at any depth, changed.
    pub fn json(&mut self, sample: &Value) -> Value {
        let mut json = sample.clone();
        for _ in 0..=self.below(4) {
            let pointers = pointers(&json, "");
            let other = json.pointer(self.pick::<String>(&pointers)).unwrap().clone();
            let target = json.pointer_mut(self.pick::<String>(&pointers)).unwrap();
            *target = match &*target {
                _ if self.one_in(3) => self.odd_value(),
                Value::String(text) if !self.one_in(4) => self.text(text).into(),
                Value::Array(items) => self.shuffled(items).into(),
                _ => other,
            };
        }
        json
    }

    /// `items` with a few dropped, repeated or swapped.
    pub fn shuffled<T: Clone>(&mut self, items: &[T]) -> Vec<T> {
        let mut items = items.to_vec();
        for _ in 0..self.below(4).min(items.len()) {
            let (one, other) = (self.below(items.len()), self.below(items.len()));
            match self.below(3) {
                0 => _ = items.remove(one),
                1 => items.insert(one, items[other].clone()),
                _ => items.swap(one, other),
            }
        }
        items
    }

    fn spliced<T: Clone>(&mut self, sample: &[T], filling: impl Fn(&mut Self) -> Vec<T>) -> Vec<T> {
        let mut items = sample.to_vec();
        for _ in 0..=self.below(5) {
            let (place, source) = (self.stretch(items.len()), self.stretch(items.len()));
            let new = if self.one_in(4) { items[source].to_vec() } else { filling(self) };
            // A long run shows a reader that takes more than linear time, or recurses.
            let times = if self.one_in(100) { 2_000 } else { 1 };
            items.splice(place, new.iter().cycle().take(new.len() * times).cloned());
        }
        if self.one_in(10) {
            items.truncate(self.below(items.len() + 1));
        }
        items
    }

    fn stretch(&mut self, length: usize) -> Range<usize> {
        let start = self.below(length + 1);
        let longest = if self.one_in(4) { 40 } else { 2 };
        start..length.min(start + self.below(longest))
    }

    fn odd_value(&mut self) -> Value {
        let edges = json!([null, true, false, 0, -0.0, -1, 0.5, 1e12, 1e308, u64::MAX, i64::MIN, "", " ",
            " \0", "1", "NaN", "turn", "<command-name>é", "0000-01-01T00:00:00+23:59",
            "9999-12-31T23:59:60-23:59", [], {}, [[], {}], {"": {}}]);
        match self.below(20) {
            0 => "€".repeat(NOTE_BYTES / 2).into(),
            1 | 2 => f64::from_bits(self.0.random()).into(),
            _ => self.pick(edges.as_array().unwrap()).clone(),
        }
    }
}

/// The JSON pointer of `json` and of every value in it.
fn pointers(json: &Value, pointer: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match json {
        Value::Array(items) => (0..).map(|at: usize| at.to_string()).zip(items).collect(),
        Value::Object(members) => {
            let names = members.keys().map(|name| name.replace('~', "~0").replace('/', "~1"));
            names.zip(members.values()).collect()
        }
        _ => Vec::new(),
    };
    let below =
        children.iter().flat_map(|(key, child)| pointers(child, &format!("{pointer}/{key}")));
    below.chain([pointer.to_owned()]).collect()
}
