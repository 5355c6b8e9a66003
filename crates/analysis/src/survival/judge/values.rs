//! Judges a pinned value: of the values that a sentence gives, which belongs to the pin's subject,
//! and is it the same?

use std::cmp::Ordering;

use super::Vote;
use super::passage::{Passage, is_stranger};
use crate::survival::reading::{Bound, Link, Relation, Stance, Stated, Statement, Value};

/// The fit at which another value contradicts the pin.
const CONTRADICTING_FIT: f64 = 0.55;

const CONTRADICTING_CROWDING: f64 = 1.0;

/// The credit for a term of the subject that is named outside the value's own clause.
const NEARBY: f64 = 0.85;
/// The cost of each sign of another subject, when the pin's own is not named in full.
const DOUBT: f64 = 0.08;
/// The gain when the sentence names the pinned value as the one that it replaces.
const SUCCESSION: f64 = 0.25;
/// How much better a value that is denied must fit to be preferred to one in force.
const ASIDE: f64 = 0.3;

pub fn vote(claim: &Statement, pinned: &Stated, passage: Passage<'_>) -> Option<Vote> {
    let pairings = passage.said.values.iter().map(|said| Pairing { claim, pinned, passage, said });
    let scored = pairings
        .filter(Pairing::is_plausible)
        .filter_map(|pairing| Some((pairing.fit()?, pairing)));
    let rank = |(fit, pairing): &(Fit, Pairing<'_>)| {
        let is_aside = matches!(pairing.said.stance, Stance::Former | Stance::Denied);
        (fit.share - if is_aside { ASIDE } else { 0.0 }, pairing.is_same())
    };
    let (fit, best) =
        scored.max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal))?;
    let crowding = passage.crowding(claim, best.said.clause);
    match (best.is_same(), best.is_reversed()) {
        (true, false) if !fit.is_replaced => {
            let (least_fit, most_crowding) = to_agree(&pinned.value);
            (fit.share >= least_fit && crowding <= most_crowding).then_some(Vote::Agrees(fit.share))
        }
        // "Not 30 days" does not deny 7 days, nor does "use 9090" permit 8080.
        (false, true) => None,
        _ => (fit.share >= CONTRADICTING_FIT && crowding <= CONTRADICTING_CROWDING)
            .then_some(Vote::Contradicts(fit.share)),
    }
}

/// The least fit and the most crowding at which the same value is about the pin's subject. The
/// rarer the value, the less likely it is to be there by chance.
fn to_agree(value: &Value) -> (f64, f64) {
    match value.bare_number() {
        _ if value.is_distinctive() => (0.25, f64::INFINITY),
        Some(_) => (0.45, 2.0),
        None => (0.32, 5.0),
    }
}

/// A pin's value beside one value of a sentence.
struct Pairing<'a> {
    claim: &'a Statement,
    pinned: &'a Stated,
    passage: Passage<'a>,
    said: &'a Stated,
}

struct Fit {
    /// How much of the pin's subject goes with the value.
    share: f64,
    /// Another day, tool or name stands beside the value where the pin has its own.
    is_replaced: bool,
}

impl Pairing<'_> {
    fn is_same(&self) -> bool {
        self.pinned.value.is_given_by(&self.said.value)
    }

    fn counts_something_else(&self) -> bool {
        self.said.counts.is_some_and(|at| {
            // What "six bad logins" counts may be any word of the phrase.
            let (first, rest) = (&self.passage.said.terms[at], &self.passage.said.terms[at + 1..]);
            let mut rest = rest.iter().take_while(|next| next.link == Link::Adjacent);
            is_stranger(self.claim, &first.term)
                && !rest.any(|next| self.claim.mentions(&next.term))
        })
    }

    /// "Line 212" and "PR 4" name things. They answer "Node 22", but no count or limit.
    fn numbers_a_thing(&self) -> bool {
        let Self { pinned, passage, said, .. } = *self;
        // The end of "lines 55-104" is tied to the noun as its start is.
        let mut run =
            passage.said.values.iter().filter(|other| {
                (other.clause, other.terms_before) == (said.clause, said.terms_before)
            });
        let follows_noun = run.any(|other| other.link == Link::Adjacent);
        let is_amount = |value: &Stated| value.counts.is_some() || value.bound.is_some();
        let follows_property = self.passage.said.terms[..said.terms_before]
            .last()
            .is_some_and(|before| before.term.is_property());
        said.value.bare_number().is_some()
            && follows_noun
            && !follows_property
            && !is_amount(said)
            && (is_amount(pinned)
                || pinned.link != Link::Adjacent && !pinned.value.is_distinctive())
    }

    /// `timeout: 30` has only lost its unit, but "30 tests" is no timeout.
    fn is_plausible(&self) -> bool {
        // The two ends of a range are not rivals.
        let is_sibling = |said: &Stated| {
            let mut siblings = self.claim.values.iter().filter(|other| {
                other.clause == self.pinned.clause && other.stance != Stance::Former
            });
            !self.pinned.value.is_given_by(&said.value)
                && siblings.any(|other| other.value.is_given_by(&said.value))
        };
        let is_like =
            |said: &Stated| self.pinned.value.is_comparable(&said.value) && !is_sibling(said);
        if is_like(self.said) {
            return self.is_same() || !self.counts_something_else() && !self.numbers_a_thing();
        }
        let mut beside =
            self.passage.said.values.iter().filter(|other| other.clause == self.said.clause);
        let is_setting = self.said.link == Link::Copula
            && self.said.value.bare_number().is_some()
            && self.passage.said.values.len() == 1
            && self.passage.strangers(self.claim, self.said.clause) == 0
            && self.said.counts.is_none();
        (self.is_same() || is_setting && self.pinned.value.is_measure())
            && !self.counts_something_else()
            && !beside.any(is_like)
    }

    /// None if the value plainly has another subject.
    fn fit(&self) -> Option<Fit> {
        let Self { claim, pinned, passage, said } = *self;
        let (mut found, mut total, mut is_replaced) = (0.0, 0.0, false);
        let (mut has_subject, mut names_subject) = (false, false);
        let strangers = passage.strangers(claim, said.clause);
        for (index, mention) in claim.terms.iter().enumerate() {
            let Some(weight) = self.weight(index) else { continue };
            let mut credit = self.credit(index, strangers > 0);
            if credit < 1.0 && mention.clause == pinned.clause {
                let rival =
                    passage.rival(claim, &mention.term, (credit > 0.0).then_some(said.clause));
                match rival
                    .filter(|(rival, _)| rival.stance.is_negative() == said.stance.is_negative())
                {
                    Some((_, Relation::Choice)) if index > 0 => {
                        (credit, is_replaced) = (NEARBY, true)
                    }
                    Some(_) => return None,
                    None if credit == 0.0 && passage.requalifies(claim, index) => credit = -0.5,
                    None => {}
                }
            }
            if !mention.term.is_light()
                && !mention.term.is_property()
                && pinned.counts != Some(index)
            {
                has_subject = true;
                names_subject |= credit > 0.0;
            }
            found += weight * credit;
            total += weight;
        }
        if has_subject && !names_subject {
            return None;
        }
        let mut share = if total > 0.0 { found / total } else { CONTRADICTING_FIT };
        if share < NEARBY {
            let doubts = strangers.min(3)
                + 2 * usize::from(self.counts_something_else())
                + 2 * usize::from(passage.narrates(said.clause));
            let was_pinned =
                |old: &Stated| old.stance == Stance::Former && pinned.value.is_given_by(&old.value);
            // The same measure is itself a sign of the same subject.
            let doubt =
                if self.is_same() && pinned.value.is_measure() { DOUBT / 2.0 } else { DOUBT };
            share += if passage.said.values.iter().any(was_pinned) {
                SUCCESSION
            } else {
                -doubt * doubts as f64
            };
        }
        Some(Fit { share, is_replaced })
    }

    /// How much the claim's term at `index` says about whose value this is.
    fn weight(&self, index: usize) -> Option<f64> {
        let mention =
            Some(&self.claim.terms[index]).filter(|term| term.stance != Stance::Former)?;
        let relevance = match owner(self.claim, self.pinned, mention.clause) {
            // What a number counts is left out as readily as a unit.
            Owner::This if self.pinned.counts == Some(index) && self.said.counts.is_none() => 0.4,
            // So is the "of purchase" of "within 30 days of purchase".
            Owner::This
                if index >= self.pinned.terms_before
                    && self.pinned.terms_before > 0
                    && matches!(mention.link, Link::Preposition(_)) =>
            {
                0.6
            }
            Owner::This => 1.0,
            Owner::Nobody => 0.7,
            Owner::Earlier => 0.3,
            Owner::Later => return None,
        };
        Some(relevance * self.claim.weight_of(index))
    }

    /// How surely the sentence ties that term to its value.
    fn credit(&self, index: usize, has_own_subject: bool) -> f64 {
        let Self { claim, pinned, passage, said } = *self;
        let credits = passage.mentions_of(claim, index).map(|(there, _)| {
            match owner(passage.said, said, there.clause) {
                Owner::This => 1.0,
                Owner::Later => 0.0,
                Owner::Earlier if !there.term.is_property() => 0.7,
                Owner::Nobody | Owner::Earlier if !has_own_subject => NEARBY,
                _ if there.clause < said.clause => 0.75,
                _ => 0.4,
            }
        });
        let term = &claim.terms[index].term;
        // "At most" says "limit".
        let is_implied = term.is_property() && said.bound.is_some() && pinned.bound.is_some();
        credits.fold(if is_implied || passage.context_names(term) { NEARBY } else { 0.0 }, f64::max)
    }

    /// Whether the sentence turns the pin round: "under" for "over", or a denial.
    fn is_reversed(&self) -> bool {
        use Bound::{Above, Below, Least, Most};
        let Self { claim, pinned, passage, said } = *self;
        let (pin_denies, sentence_denies) =
            (pinned.stance.is_negative(), said.stance.is_negative());
        let is_upper = |bound| matches!(bound, Most | Below);
        match (pinned.bound, said.bound) {
            _ if said.stance == Stance::Former => true,
            // A limit is often told by what happens beyond it.
            (Some(Most), Some(Above))
            | (Some(Above), Some(Most))
            | (Some(Least), Some(Below))
            | (Some(Below), Some(Least)) => false,
            (Some(a), Some(b)) if is_upper(a) != is_upper(b) => pin_denies == sentence_denies,
            (Some(_), None) if pin_denies => false,
            (None, Some(_)) if sentence_denies => false,
            _ if pin_denies == sentence_denies => false,
            _ if pin_denies => denies(claim, pinned, passage.said),
            _ => denies(passage.said, said, claim),
        }
    }
}

/// Whether a negation is aimed at `value`, or at something that `other` says of it. The "not" of
/// "do not shorten the 30 s timeout" is neither.
fn denies(statement: &Statement, value: &Stated, other: &Statement) -> bool {
    let mut denied =
        statement.in_clause(value.clause).filter(|mention| mention.stance == Stance::Denied);
    value.stance == Stance::Denied || denied.any(|mention| other.mentions(&mention.term))
}

/// Whose subject the terms of a clause are, seen from one value.
enum Owner {
    This,
    Nobody,
    /// That of an earlier value, which this one may share: "tokens last 7 days, or 30 if trusted".
    Earlier,
    Later,
}

fn owner(statement: &Statement, value: &Stated, clause: usize) -> Owner {
    let has_own = statement.values.iter().any(|other| {
        other.clause == clause
            && other.stance != Stance::Former
            && other.value.is_comparable(&value.value)
    });
    match clause.cmp(&value.clause) {
        Ordering::Equal => Owner::This,
        _ if !has_own => Owner::Nobody,
        Ordering::Less => Owner::Earlier,
        Ordering::Greater => Owner::Later,
    }
}
