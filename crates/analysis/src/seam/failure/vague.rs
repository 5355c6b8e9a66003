//! Whether a summary could be about any session at all.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::drift::Term;
use crate::seam::record::Record;
use crate::seam::terms;

/// A longer text says something, if only by chance.
const LONGEST_BYTES: usize = 1_000;
const FEWEST_WORDS: usize = 2;

/// Words for who took part, for work and talk as such, and for how they went.
static GENERIC: LazyLock<FxHashSet<Term>> = LazyLock::new(|| {
    terms::all(["user customer assistant agent model human people team
         conversation chat session discussion exchange interaction message history context summary
         task work job project request question answer issue problem topic matter item step stuff
         change update improvement fix detail information software code coding program file tool
         ask asked help helped discuss discussed talk talked chatted made make making doing done
         worked working handled addressed covered continued continuing provided responded answered
         went gone happened completed finished resolved used ran
         progress good great fine nice smoothly successful successfully steady ongoing overall
         various several many few lot number general usual earlier previous far together everything
         nothing important notable"])
});

/// Half of its words would fit any session, and the rest have no part in this one.
pub fn is_vague(body: &str, record: &Record) -> bool {
    if body.len() > LONGEST_BYTES || terms::all([body]).iter().any(|term| term.is_identifier()) {
        return false;
    }
    let words = terms::words(body);
    let is_generic = |word| GENERIC.contains(&word);
    words.len() >= FEWEST_WORDS
        && terms::share(&words, is_generic) >= 0.5
        && words.iter().all(|word| is_generic(*word) || !record.knows(*word))
}
