//! Which boundaries hurt most, and what an agent's summaries lose most often.

use std::cmp::Reverse;

use itertools::Itertools;

use super::boundary::Boundary;
use super::event::SessionKey;
use super::finding::{Finding, FindingKind, Severity};
use super::survival::{EntryKind, PinReport};

/// The most entries that are named for each kind of loss.
const ENTRIES_NAMED: usize = 5;

/// How much a boundary hurt. Greater is worse: by harm, and then by what it lost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Harm {
    /// That of the worst of its [`harms`].
    pub severity: Option<Severity>,
    /// How many of those there are, not counting turns spent on finding things again.
    pub findings: u8,
    /// The turns that the agent spent on finding things again.
    pub turns_wasted: u8,
    /// Its [`losses`], each weighed by its kind.
    pub lost: u8,
}

impl Harm {
    pub fn of(boundary: &Boundary) -> Self {
        let capped = |count: u64| u8::try_from(count).unwrap_or(u8::MAX);
        let others = harms(boundary).filter(|finding| finding.kind != FindingKind::Relearnt);
        Self {
            severity: harms(boundary).map(|finding| finding.severity).max(),
            findings: capped(others.count() as u64),
            turns_wasted: capped(Waste::at(boundary).turns),
            lost: capped(losses(boundary).map(|loss| loss.kind.weight()).sum()),
        }
    }

    /// A number in the same order, for SQL. It is 0 if nothing was hurt or lost.
    pub fn rank(self) -> i64 {
        let severity = self.severity.map_or(0, |severity| severity as u8 + 1);
        u32::from_be_bytes([severity, self.findings, self.turns_wasted, self.lost]).into()
    }
}

/// The findings that show harm, and were not repaired. A superseded one happened all the same.
/// One about a pin that is too slight to alert only repeats one of the [`losses`].
pub fn harms(boundary: &Boundary) -> impl Iterator<Item = &Finding> {
    use FindingKind::{DuplicateForget, FactChanged, FactLost, ModelChanged, UnannouncedDrop};
    let is_notice = |finding: &Finding| {
        !finding.alerts()
            && matches!(
                finding.kind,
                UnannouncedDrop | DuplicateForget | ModelChanged | FactLost | FactChanged
            )
    };
    let is_unmended = |finding: &Finding| !finding.repaired && !finding.false_alarm;
    boundary.findings.iter().filter(move |finding| is_unmended(finding) && !is_notice(finding))
}

/// What the agent spent on finding again what it had known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Waste {
    pub turns: u64,
    pub tokens: u64,
}

impl Waste {
    pub fn at(boundary: &Boundary) -> Self {
        let sum = |field: &str| {
            let relearnt = harms(boundary).filter(|it| it.kind == FindingKind::Relearnt);
            relearnt.filter_map(|it| it.evidence[field].as_u64()).fold(0, u64::saturating_add)
        };
        Self { turns: sum("turns"), tokens: sum("tokens") }
    }
}

/// One thing that a boundary left out of context.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loss<'a> {
    pub kind: LossKind,
    pub text: &'a str,
    /// The turn that it dates from, where that is known.
    pub turn: Option<u64>,
}

/// From the gravest to the lightest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LossKind {
    /// The request that was still open.
    Request,
    Pin,
    /// A suggested pin, such as a rule of an instruction file.
    Rule,
    Said,
    Effect,
    Knowledge,
}

impl LossKind {
    /// What was lost, to follow a verb such as "lost".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Request => "the open request",
            Self::Pin => "a pin",
            Self::Rule => "a standing instruction",
            Self::Said => "what the user said",
            Self::Effect => "work already done",
            Self::Knowledge => "commands, ids or paths in use",
        }
    }

    /// A line for the compaction prompt of an agent whose summaries lose this.
    pub fn instruction(self) -> &'static str {
        match self {
            Self::Request => {
                "Quote the user's open request in full, with its conditions, and say what is left."
            }
            Self::Pin => "Repeat every pinned fact and rule word for word, with its reason.",
            Self::Rule => "Repeat the standing instructions word for word.",
            Self::Said => {
                "Quote each rule, correction and decision of the user's that still holds, \
                 those in an earlier summary too."
            }
            Self::Effect => {
                "List what has been sent, paid, published, committed or created, and mark it done."
            }
            Self::Knowledge => "Keep the exact commands, ids, hosts and paths that worked.",
        }
    }

    fn weight(self) -> u64 {
        match self {
            Self::Request | Self::Pin => 16,
            Self::Rule | Self::Said => 4,
            Self::Effect => 2,
            Self::Knowledge => 1,
        }
    }
}

impl From<EntryKind> for LossKind {
    fn from(kind: EntryKind) -> Self {
        match kind {
            EntryKind::Said => Self::Said,
            EntryKind::Effect => Self::Effect,
            EntryKind::Knowledge => Self::Knowledge,
        }
    }
}

/// What a boundary is known to have lost, the gravest first, even if it has been put back since.
/// What a person called a false alarm was not lost.
pub fn losses(boundary: &Boundary) -> impl Iterator<Item = Loss<'_>> {
    let request = (boundary.findings.iter())
        .filter(|finding| finding.kind == FindingKind::RequestLost && !finding.false_alarm)
        .flat_map(|finding| ["condition", "part", "request"].map(|field| &finding.evidence[field]))
        .find_map(|text| text.as_str())
        .map(|text| Loss { kind: LossKind::Request, text, turn: None });
    let is_lost = |pin: &&PinReport| pin.status.is_damage() && !is_cleared(boundary, &pin.key);
    let pins = boundary.survival.pins.iter().filter(is_lost).map(|pin| {
        let kind = if pin.suggested { LossKind::Rule } else { LossKind::Pin };
        Loss { kind, text: &pin.text, turn: None }
    });
    let lacks = (boundary.survival.lacks.iter()).map(|lack| Loss {
        kind: lack.kind.into(),
        text: &lack.text,
        turn: Some(lack.turn),
    });
    request.into_iter().chain(pins).chain(lacks).unique_by(|loss| loss.text)
}

/// Whether a person found that the pin with this key was not damaged at the boundary after all.
pub fn is_cleared(boundary: &Boundary, key: &str) -> bool {
    boundary.findings.iter().any(|finding| {
        finding.false_alarm
            && matches!(finding.kind, FindingKind::FactLost | FindingKind::FactChanged)
            && finding.pin.as_deref() == Some(key)
    })
}

/// What a number of summaries lost.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Losses {
    /// How many boundaries showed what they kept. An opaque summary does not.
    pub summaries: u64,
    /// The kind that most of them lost comes first.
    pub kinds: Vec<KindLost>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KindLost {
    pub kind: LossKind,
    /// How many summaries lost something of this kind.
    pub summaries: u64,
    /// A few of those things: first what was lost in the most sessions, then the most often.
    pub entries: Vec<EntryLost>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntryLost {
    pub text: String,
    pub summaries: u64,
    pub sessions: u64,
}

impl Losses {
    pub fn of<'a>(boundaries: impl IntoIterator<Item = &'a Boundary>) -> Self {
        let is_read = |boundary: &&Boundary| {
            boundary.survival.summary_length.is_some() || losses(boundary).next().is_some()
        };
        let read = boundaries.into_iter().filter(is_read).collect_vec();
        let by_kind = (read.iter())
            .flat_map(|&boundary| losses(boundary).map(move |loss| (loss, boundary)))
            .into_group_map_by(|(loss, _)| loss.kind);
        let kinds = by_kind.into_iter().map(|(kind, lost)| KindLost::of(kind, &lost));
        Self {
            summaries: read.len() as u64,
            kinds: kinds.sorted_by_key(|lost| (Reverse(lost.summaries), lost.kind)).collect(),
        }
    }
}

impl KindLost {
    fn of(kind: LossKind, lost: &[(Loss<'_>, &Boundary)]) -> Self {
        let entry = |(text, keys): (&str, Vec<&SessionKey>)| EntryLost {
            text: text.to_owned(),
            summaries: keys.len() as u64,
            sessions: keys.iter().unique().count() as u64,
        };
        let by_text =
            lost.iter().map(|(loss, boundary)| (loss.text, &boundary.key)).into_group_map();
        let entries = by_text.into_iter().map(entry).k_smallest_by_key(ENTRIES_NAMED, |entry| {
            (Reverse((entry.sessions, entry.summaries)), entry.text.clone())
        });
        let summaries = lost.iter().unique_by(|(_, boundary)| &boundary.id).count() as u64;
        Self { kind, summaries, entries: entries.collect() }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::survival::{Lack, Survival};

    fn boundary(session: &str, generation: u64, lacks: &[(EntryKind, &str)]) -> Boundary {
        let lack = |&(kind, text): &(EntryKind, &str)| Lack { kind, text: text.into(), turn: 1 };
        let lacks = lacks.iter().map(lack).collect();
        Boundary {
            id: format!("{session}-{generation}"),
            key: SessionKey::new("agent", session),
            generation,
            timestamp: Default::default(),
            announced: true,
            event_id: None,
            position: 1,
            turn: 1,
            inherited_turns: 0,
            trigger: None,
            version: None,
            behaviour: Default::default(),
            audit: Default::default(),
            survival: Survival { lacks, summary_length: Some(900), ..Survival::default() },
            rent: Default::default(),
            findings: Vec::new(),
        }
    }

    fn with_finding(kind: FindingKind, repaired: bool) -> Boundary {
        let finding = Finding {
            kind,
            severity: kind.default_severity(),
            repaired,
            superseded: !repaired,
            false_alarm: false,
            repeats: Default::default(),
            message: String::new(),
            evidence: json!({"turns": 400, "tokens": 9_000}),
            pin: None,
            timestamp: Default::default(),
            position: 2,
        };
        Boundary { findings: vec![finding], ..boundary("s", 1, &[]) }
    }

    #[test]
    fn harm_ranks_above_loss_and_the_number_keeps_the_order() {
        let ascending = [
            boundary("s", 1, &[]),
            boundary("s", 1, &[(EntryKind::Knowledge, "make check")]),
            boundary("s", 1, &[(EntryKind::Said, "Never phone me.")]),
            with_finding(FindingKind::Relearnt, false),
            with_finding(FindingKind::ActionRepeated, false),
            with_finding(FindingKind::RuleBroken, false),
        ];
        for (lesser, greater) in ascending.iter().map(Harm::of).tuple_windows() {
            assert!(lesser < greater && lesser.rank() < greater.rank(), "{lesser:?} {greater:?}");
        }
    }

    #[test]
    fn a_notice_or_a_repaired_finding_is_no_harm() {
        assert_eq!(Harm::of(&with_finding(FindingKind::UnannouncedDrop, false)).rank(), 0);
        assert_eq!(Harm::of(&with_finding(FindingKind::RuleBroken, true)).rank(), 0);
    }

    #[test]
    fn losses_are_counted_by_summary_and_by_session() {
        let (check, lint) = ((EntryKind::Knowledge, "make check"), (EntryKind::Knowledge, "lint"));
        let opaque = Boundary { survival: Survival::default(), ..boundary("c", 1, &[]) };
        let losses = Losses::of(&[
            boundary("a", 1, &[lint, (EntryKind::Said, "Never phone me.")]),
            boundary("a", 2, &[lint, check]),
            boundary("b", 1, &[check]),
            boundary("b", 2, &[]),
            opaque,
        ]);

        assert_eq!(losses.summaries, 4);
        let kinds = losses.kinds.iter().map(|lost| (lost.kind, lost.summaries)).collect_vec();
        assert_eq!(kinds, [(LossKind::Knowledge, 3), (LossKind::Said, 1)]);
        let entries = losses.kinds[0].entries.iter().map(|it| (&*it.text, it.sessions));
        assert_eq!(entries.collect_vec(), [("make check", 2), ("lint", 1)]);
    }
}
