//! Works out what each clause affirms, denies or sets aside, and the bounds and roles in it.

use super::clauses::{Clause, Item};
use super::lexicon::Grammar::{self, *};
use super::{Bound, Link, Mention, Role, Stance, Stated, Statement, Value};

pub fn resolve(clauses: Vec<Clause>) -> Statement {
    let has_kind =
        |kind| clauses.iter().flatten().filter_map(Item::term).any(|term| term.is_kind_of(kind));
    let mood = Mood { changes: has_kind("change"), prefers: has_kind("prefer") };
    let is_directive =
        clauses.iter().any(|clause| has(clause, &[Must, Permit, Not, Ban, BanBehind]));
    let is_prohibition = clauses.iter().any(|clause| prohibits(clause));
    let mut all_stances: Vec<Vec<Stance>> = Vec::with_capacity(clauses.len());
    for (index, clause) in clauses.iter().enumerate() {
        let is_open = all_stances.last().and_then(|stances| stances.last());
        let stances = match is_open {
            Some(Stance::Denied | Stance::Shadowed) if continues_list(&clauses[index..]) => {
                vec![Stance::Denied; clause.len()]
            }
            _ => stances(clause, mood),
        };
        all_stances.push(stances);
    }
    let roles = roles(&clauses, &all_stances);

    let mut statement = Statement { is_directive, is_prohibition, ..Statement::default() };
    let mut roles = roles.into_iter();
    for (index, (clause, stances)) in clauses.into_iter().zip(all_stances).enumerate() {
        statement.add_clause(index, clause, &stances, &mut roles);
    }
    statement.carry_units();
    statement
}

/// What the verbs of a whole sentence do to its prepositions.
#[derive(Clone, Copy)]
struct Mood {
    /// "Raised from 7 days" sets 7 days aside.
    changes: bool,
    /// So does "prefer tabs over spaces" with spaces.
    prefers: bool,
}

fn position(items: &[Item], any_of: &[Grammar]) -> Option<usize> {
    items.iter().position(|item| item.grammar().is_some_and(|grammar| any_of.contains(&grammar)))
}

fn has(items: &[Item], any_of: &[Grammar]) -> bool {
    position(items, any_of).is_some()
}

/// Whether the first of these clauses is the "yarn" of "never use npm, yarn or bun".
fn continues_list(clauses: &[Clause]) -> bool {
    let is_entry = |clause: &&Clause| {
        clause.len() <= 5
            && clause.iter().all(|item| item.grammar().is_none_or(|found| found == Or))
    };
    clauses.iter().take_while(is_entry).any(|clause| has(clause, &[Or]))
}

fn stances(clause: &[Item], mood: Mood) -> Vec<Stance> {
    let mut stances = vec![Stance::Affirmed; clause.len()];
    let exception = position(clause, &[Without, Unless, Before]).unwrap_or(clause.len());
    let has_exception = clause[exception..].iter().any(|item| item.grammar().is_none());
    let end =
        if has_exception && is_negated(&clause[..exception]) { exception } else { clause.len() };
    if end < clause.len() {
        stances[..end].fill(Stance::Conditional);
    } else if is_negated(clause) {
        deny(clause, &mut stances);
    }

    let mut aside = clause.first().and_then(Item::grammar) == Some(Past);
    let mut has_named = false;
    for (at, item) in clause.iter().enumerate().take(end) {
        let names_term = || clause.get(at + 1).and_then(Item::term).is_some();
        match item.grammar() {
            Some(Instead | Without) => (aside, has_named) = (true, false),
            Some(From) if mood.changes => (aside, has_named) = (true, false),
            Some(Above) if mood.prefers && names_term() => (aside, has_named) = (true, false),
            Some(Formerly) if !has(clause, &[Now]) => {
                stances.fill(Stance::Former);
            }
            Some(Yields) => stances.fill(Stance::Former),
            Some(Preposition | To | Now) if has_named => aside = false,
            None if aside => (stances[at], has_named) = (Stance::Former, true),
            _ => {}
        }
    }
    stances
}

/// "Never skip" denies a denial. Two plain negatives, as many languages have, are one.
fn is_negated(clause: &[Item]) -> bool {
    let bans = clause.iter().filter(|item| item.grammar() == Some(Ban)).count();
    has(clause, &[Not, BanBehind]) != (bans > 0)
}

fn prohibits(clause: &[Item]) -> bool {
    let is_command =
        |item: &Item| matches!(item, Item::Marker(_, word) if word == "never" || word == "do");
    is_negated(clause) && (has(clause, &[Must, Permit, Ban]) || clause.iter().any(is_command))
}

fn deny(clause: &[Item], stances: &mut [Stance]) {
    let Some(at) = position(clause, &[Not, Ban, BanBehind]) else { return };
    let (before, after) = (&clause[..at], &clause[at + 1..]);
    let previous = before.last().and_then(Item::grammar);
    let is_predicate = match clause[at].grammar() {
        Some(Ban) => matches!(previous, Some(Copula | Past)),
        Some(Not) => {
            previous == Some(Copula)
                && matches!(after.first().and_then(Item::grammar), Some(Permit | Must))
        }
        _ => true,
    };
    let ahead = after.iter().position(Item::is_weighty);
    let ahead = ahead.or_else(|| {
        after
            .iter()
            .position(|item| item.term().is_some())
            .filter(|_| !before.iter().any(Item::is_weighty))
    });
    match ahead {
        Some(focus) if !is_predicate || !before.iter().any(Item::is_weighty) => {
            // "Use pnpm not yarn" leaves pnpm affirmed. "Yarn is not used" does not.
            let has_subject = previous.is_some()
                || !matches!(&clause[at], Item::Marker(_, word) if word == "not");
            // Nor is anything denied of the subject in "pass --quick to skip the tests".
            let is_purpose = previous == Some(To) && clause[at].grammar() == Some(Ban);
            stances[if has_subject && !is_purpose { 0 } else { at }..].fill(Stance::Shadowed);
            stances[at + 1 + focus] = Stance::Denied;
        }
        _ => {
            stances.fill(Stance::Shadowed);
            let first = before.iter().position(Item::is_weighty).unwrap_or(0);
            let subject = position(&before[first..], &[Preposition, To, From, Above, Below]);
            stances[..subject.map_or(at, |length| first + length)].fill(Stance::Denied);
        }
    }
}

/// The role of each term of the sentence, in order.
fn roles(clauses: &[Clause], stances: &[Vec<Stance>]) -> Vec<Option<Role>> {
    let order = clauses.iter().enumerate().find_map(|(index, clause)| {
        let at = position(clause, &[Before, After, Then])?;
        let is_reversed = stances[index][0] == Stance::Conditional;
        let follows_later = (clause[at].grammar() != Some(After)) != is_reversed;
        Some((index, at, follows_later))
    });
    let mut roles = Vec::new();
    for (index, clause) in clauses.iter().enumerate() {
        let mut direction = None;
        for (at, item) in clause.iter().enumerate() {
            match item.grammar() {
                Some(From) => direction = Some(Role::Source),
                Some(To) => direction = Some(Role::Target),
                Some(_) => direction = None,
                None if item.term().is_none() => {}
                None => {
                    let in_time = order.map(|(marked, marker, follows_later)| {
                        let follows = index == marked && at > marker;
                        if follows == follows_later { Role::Later } else { Role::Earlier }
                    });
                    roles.push(in_time.or(direction));
                }
            }
        }
    }
    roles
}

fn bound(item: &Item) -> Option<Bound> {
    match (item.grammar(), item.term()) {
        (Some(Most), _) => Some(Bound::Most),
        (Some(Least), _) => Some(Bound::Least),
        (Some(Above), _) => Some(Bound::Above),
        (Some(Below), _) => Some(Bound::Below),
        (_, Some(term)) if term.is_kind_of("limit") => Some(Bound::Most),
        (_, Some(term)) if term.is_kind_of("minimum") => Some(Bound::Least),
        _ => None,
    }
}

impl Statement {
    /// In "uploads get 10 minutes and downloads get 60", the second value has the first one's unit.
    fn carry_units(&mut self) {
        for index in 1..self.values.len() {
            if let [.., earlier, later] = &mut self.values[..=index]
                && later.clause == earlier.clause + 1
                && later.counts.is_none()
                && matches!(later.link, Link::Copula | Link::Preposition(_))
                && let (Value::Quantity(measure), Value::Quantity(bare)) =
                    (&earlier.value, &mut later.value)
            {
                bare.unit = bare.unit.or(measure.unit);
            }
        }
    }

    fn add_clause(
        &mut self,
        index: usize,
        clause: Clause,
        stances: &[Stance],
        roles: &mut impl Iterator<Item = Option<Role>>,
    ) {
        let mut link = Link::Break;
        let mut nearest_bound = None;
        let any_bound = clause.iter().find_map(bound);
        let mut after_number = false;
        let mut supersedes = false;
        let mut is_present = false;
        for (item, &stance) in clause.into_iter().zip(stances) {
            nearest_bound = bound(&item).or(nearest_bound);
            // "25 per page" counts as "25 pages" does.
            let counts = after_number;
            after_number &= item.grammar() == Some(Per);
            match item {
                Item::Marker(Copula, word) => {
                    is_present |= word != ":";
                    link = Link::Copula;
                }
                Item::Marker(Past, _) => {
                    self.past_clauses.push(index);
                    link = Link::Copula;
                }
                Item::Marker(Now, _) => supersedes = true,
                Item::Marker(Or, _) => link = Link::Break,
                Item::Marker(Preposition | To | From | By | Above | Before | After, word) => {
                    link = Link::Preposition(word);
                }
                Item::Marker(..) => {}
                Item::Term { term, is_past } => {
                    if is_past && !is_present && !term.is_kind_of("limit") {
                        self.past_clauses.push(index);
                    }
                    if let Some(number) = self.values.last_mut().filter(|_| counts) {
                        number.counts = Some(self.terms.len());
                    }
                    let link = std::mem::replace(&mut link, Link::Adjacent);
                    let role = roles.next().flatten();
                    self.terms.push(Mention { term, clause: index, stance, link, role });
                }
                Item::Value(value) => {
                    if let Some(earlier) = self.values.last_mut()
                        && supersedes
                        && earlier.value.is_comparable(&value)
                    {
                        earlier.stance = Stance::Former;
                    }
                    after_number = value.bare_number().is_some();
                    let link = std::mem::replace(&mut link, Link::Break);
                    let bound = nearest_bound.or(any_bound);
                    let terms_before = self.terms.len();
                    self.values.push(Stated {
                        value,
                        clause: index,
                        stance,
                        bound,
                        link,
                        terms_before,
                        counts: None,
                    });
                }
            }
        }
    }
}
