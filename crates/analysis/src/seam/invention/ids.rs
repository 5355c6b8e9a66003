//! An id that a summary has copied with a slip.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use seamwatch_model::finding::FindingKind::SummaryInvented;
use strsim::osa_distance;

use crate::byte_set::ByteSet;
use crate::drift::Term;
use crate::ledger::Ledger;
use crate::pattern::pattern;
use crate::seam::Past;
use crate::seam::fault::{Fault, cited};
use crate::seam::proof::Proof;
use crate::seam::remains::Remains;

const ID_BYTES: std::ops::RangeInclusive<usize> = 6..=80;
const FEWEST_DIGITS: usize = 3;
/// A slip changes one character, or one in so many of a long id.
const CHARS_A_SLIP: usize = 8;
/// The most ids compared on each side.
const IDS_COMPARED: usize = 64;
/// Two numbers that lie further apart are the halves of an id, not a range of lines or pages.
const WIDEST_RANGE: u64 = 1_000;

/// A date with any time, or a round number with any unit, as a part of an id or the whole of it.
static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[_-])
          (?: (?:19|20)[0-9]{2} (?: -[01][0-9] (?:-[0-3][0-9])? | [01][0-9][0-3][0-9] ) (?:t[0-9-]+z?)?
            | [0-9]+00 [a-z]{0,3} )
          (?:$|[_-])",
    )
});

/// The summary has an id that the session never had, and lacks a real one that is nearly the same.
pub fn slip(summary: &str, remains: &Remains<'_>, past: &Past<'_>) -> Option<Fault> {
    let real = real_ids(past.ledger).unique().take(IDS_COMPARED).collect_vec();
    let is_new = |id: &&str| !real.contains(id) && !past.record.knows(Term::whole(id));
    let written = ids(summary).unique().filter(is_new).take(IDS_COMPARED);
    let faults = written.filter_map(|written| {
        // Beside several real ones, it is the next of a series, which the agent read in some output.
        let meant = real.iter().filter(|real| is_slip(written, real)).exactly_one().ok()?;
        if summary.contains(meant) || remains.retained.is_some_and(|text| text.contains(written)) {
            return None;
        }
        let message =
            format!("The summary has {} where the session had {}.", cited(written), cited(meant));
        let fault = Fault::new(SummaryInvented, "id", message);
        let fault = fault.with("written", written).with("real", *meant);
        let proof = Proof::CallFails(written.to_owned());
        if are_neighbours(written, meant) {
            return Some(fault.suspected_until(proof));
        }
        let fault = fault.worth_a_retry();
        let is_given = given_ids(past.ledger).contains(meant) && is_arbitrary(meant);
        Some(if is_random(meant) || is_given { fault } else { fault.suspected_until(proof) })
    });
    faults.max_by_key(Fault::weight)
}

fn given_ids(ledger: &Ledger) -> impl Iterator<Item = &str> {
    let request = ledger.said.latest_request().map(|request| request.text.as_str());
    let statements = ledger.said.statements().iter().map(|statement| statement.text());
    request.into_iter().chain(statements).flat_map(ids)
}

fn real_ids(ledger: &Ledger) -> impl Iterator<Item = &str> {
    let known = ledger.knowledge.relied_on().map(|known| known.text.as_str());
    let effects = ledger.effects.newest_first().filter(|effect| effect.times > 0);
    let used = known.chain(effects.map(|effect| effect.target.as_str()));
    given_ids(ledger).chain(used.flat_map(ids))
}

fn ids(text: &str) -> impl Iterator<Item = &str> {
    static IN_IDS: ByteSet = ByteSet::ALPHANUMERIC.and(b"_-");
    let tokens = IN_IDS.runs_with(&ByteSet::DIGITS, text).flat_map(|run| run.split("--"));
    tokens.map(|token| token.trim_matches(['_', '-'])).filter(|token| {
        let digits = token.bytes().filter(u8::is_ascii_digit).count();
        // A booking's reference may be mostly letters. In lower case, so are `e2e-k8s` and its like.
        let is_code = || is_random(token) && !token.contains(char::is_lowercase);
        ID_BYTES.contains(&token.len()) && (digits >= FEWEST_DIGITS || is_code())
    })
}

/// An id that is only shortened, as hashes are, or written with other marks, is the same id.
fn is_slip(written: &str, real: &str) -> bool {
    let most = (real.len() / CHARS_A_SLIP).max(1);
    written.len().abs_diff(real.len()) <= 1
        && !real.starts_with(written)
        && !written.starts_with(real)
        && Term::whole(written) != Term::whole(real)
        && osa_distance(written, real) <= most
}

/// Dates, ranges and round sizes come in rows, so the next one is likelier real than mangled.
fn are_neighbours(one: &str, other: &str) -> bool {
    is_range(one) && is_range(other)
        || QUANTITY.replace_all(one, "#") == QUANTITY.replace_all(other, "#")
}

fn is_range(id: &str) -> bool {
    let number = |end: &str| end.trim_start_matches('L').parse::<u64>().ok();
    let width = id.split_once('-').and_then(|(from, to)| number(to)?.checked_sub(number(from)?));
    width.is_some_and(|width| width <= WIDEST_RANGE)
}

/// A long number that is not round has no near neighbours.
fn is_arbitrary(id: &str) -> bool {
    id.split(|c: char| !c.is_ascii_digit())
        .any(|digits| digits.len() >= 6 && !digits.ends_with("00"))
}

/// Letters and digits take turns in a hash, and two hashes are never alike by chance.
fn is_random(id: &str) -> bool {
    let turns = id.bytes().tuple_windows().filter(|(one, next)| {
        one.is_ascii_digit() && next.is_ascii_alphabetic()
            || one.is_ascii_alphabetic() && next.is_ascii_digit()
    });
    turns.count() >= 3
}
