//! Checks what a summary quotes the user as saying against what the user said.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::pattern::pattern;
use crate::step::Step;

/// The size of the filter, in 64-bit words.
const FILTER_WORDS: usize = 512;
/// A quotation with fewer pairs of words could be anyone's.
const FEWEST_PAIRS: usize = 4;
/// A quotation is invented if the user said less than this share of its pairs of words.
const FAITHFUL: f64 = 0.4;

/// More unknown quotations than this show a gap in the events.
const MOST_INVENTED: usize = 2;

/// Words that give a quotation to the user, and the quotation.
static ATTRIBUTED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?:user|customer|human)
           (?: (?:\ [a-z]+)?\ (?: said | says | wrote | asked | stated | replied | requested | instructed
                                 | confirmed | added | told\ (?:me|us) )
             | (?:['’]s)?\ (?:[a-z]+\ ){0,2}(?:message|request|words|instruction)(?:\ was|\ is|\ were)? | [*]*: )
           [\ *:,]* ["“] ([^"“”\n]+) ["”]"#,
    )
});

static MESSAGES_HEADING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^[^a-z\n]*(?:all\ )?(?:the\ )?user(?:['’]s)?\ messages[^a-z\n]*$")
});

/// A list item that opens with a quotation.
static QUOTED_ITEM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^\s*(?:[-*]|[0-9]+\.)\s+["“]([^"“”]+)["”]"#));

/// Every pair of neighbouring words that the user wrote, as a Bloom filter with one hash. As it
/// fills up it takes more quotations for true, and never a true one for invented.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct UserWords(Vec<u64>);

impl UserWords {
    pub fn add(&mut self, message: &str) {
        self.0.resize(FILTER_WORDS, 0);
        for (word, bit) in pairs(message) {
            self.0[word] |= bit;
        }
    }

    /// One finding for all that `summary` misquotes. A session that sends no user events, or whose
    /// earlier ones were removed, is not checked.
    pub fn misquoted_in(&self, summary: &str, step: &Step<'_>) -> Option<Finding> {
        if self.0.is_empty() || step.settings.history_removed {
            return None;
        }
        let invented = quotations(summary)
            .filter(|quoted| self.lacks(quoted))
            .unique()
            .take(MOST_INVENTED + 1)
            .collect_vec();
        // Not every harness records what the user types while the agent works. A summary that has
        // several such messages, or a question, is more likely right than the events are complete.
        if invented.len() > MOST_INVENTED
            || invented.iter().any(|quoted| quoted.contains(['?', '[']))
        {
            return None;
        }
        let message = format!(
            "The summary quotes the user as saying “{}”, which no user event holds.",
            excerpt(invented.first()?, NAMED_CHARS)
        );
        let quotations = invented.iter().map(|quoted| excerpt(quoted, QUOTED_CHARS)).collect_vec();
        Some(step.finding(
            FindingKind::SummaryInvented,
            message,
            json!({ "quotations": quotations }),
        ))
    }

    fn lacks(&self, quotation: &str) -> bool {
        let said = pairs(quotation).map(|(word, bit)| self.0[word] & bit != 0).collect_vec();
        let known = said.iter().filter(|said| **said).count();
        said.len() >= FEWEST_PAIRS && (known as f64) < FAITHFUL * said.len() as f64
    }
}

/// The place in the filter of each pair of words. Case and apostrophes make no difference.
fn pairs(text: &str) -> impl Iterator<Item = (usize, u64)> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"'’".contains(c));
    let hashes = words.filter(|word| !word.is_empty()).map(|word| {
        let letters = word.chars().filter(|c| c.is_alphanumeric());
        letters.fold(0, |hash: u64, c| {
            hash.wrapping_mul(131).wrapping_add(c.to_ascii_lowercase().into())
        })
    });
    hashes.tuple_windows().map(|(first, second): (u64, u64)| {
        let hash = xxh3_64(&(u128::from(first) << 64 | u128::from(second)).to_le_bytes());
        ((hash >> 6) as usize % FILTER_WORDS, 1 << (hash % 64))
    })
}

fn quotations(summary: &str) -> impl Iterator<Item = &str> {
    let listed = MESSAGES_HEADING.find(summary).into_iter().flat_map(|heading| {
        let lines = summary[heading.end()..].lines().skip_while(|line| line.trim().is_empty());
        lines
            .take_while(|line| !line.trim().is_empty())
            .filter_map(|line| QUOTED_ITEM.captures(line))
    });
    ATTRIBUTED.captures_iter(summary).chain(listed).filter_map(|found| Some(found.get(1)?.as_str()))
}
