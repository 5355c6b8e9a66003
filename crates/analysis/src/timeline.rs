//! The results so far: a session's recent boundaries and its findings, with what changed in them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;

use seamwatch_model::boundary::Boundary;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::judgement::Question;
use seamwatch_model::session::RECENT_BOUNDARIES;
use serde::{Deserialize, Serialize};

/// The most findings kept in one place. Ended ones make way first, then the least severe.
const FINDINGS_KEPT: usize = 200;

/// Where a finding belongs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    Session,
    /// The boundary of this generation.
    Boundary(u64),
}

/// Why a finding no longer stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Repaired,
    Superseded,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Timeline {
    recent: VecDeque<Boundary>,
    outer: Vec<Finding>,
    /// The turn of the latest boundary with drift that is no longer held.
    last_final_drift: Option<u64>,
    /// The kinds of finding, by place, that an event which may notify has raised.
    live: BTreeMap<Place, BTreeSet<FindingKind>>,
    /// Whether the event being observed may notify.
    #[serde(skip)]
    notifying: bool,
    #[serde(skip)]
    changed: BTreeSet<Place>,
    /// Boundaries that are no longer recent, from the first with a change that is not saved.
    #[serde(skip)]
    closed: Vec<Boundary>,
    /// Each with the number of the entry that it is about.
    #[serde(skip)]
    questions: Vec<(u64, Question)>,
}

impl Timeline {
    /// How many boundaries the session has crossed.
    pub fn generation(&self) -> u64 {
        self.latest().map_or(0, |boundary| boundary.generation)
    }

    pub fn latest(&self) -> Option<&Boundary> {
        self.recent.back()
    }

    /// The latest boundary, or the session before the first.
    pub fn here(&self) -> Place {
        self.latest().map_or(Place::Session, |boundary| Place::Boundary(boundary.generation))
    }

    /// The boundaries that can still be amended, oldest first.
    pub fn recent(&self) -> impl DoubleEndedIterator<Item = &Boundary> + Clone {
        self.recent.iter()
    }

    pub fn into_closed(self) -> Vec<Boundary> {
        self.closed
    }

    /// The findings that belong to no boundary.
    pub fn outer(&self) -> &[Finding] {
        &self.outer
    }

    /// Every finding that can still be ended, with its place.
    pub fn findings(&self) -> impl Iterator<Item = (Place, &Finding)> {
        let inner = self.recent.iter().flat_map(|boundary| {
            boundary.findings.iter().map(|finding| (Place::Boundary(boundary.generation), finding))
        });
        self.outer.iter().map(|finding| (Place::Session, finding)).chain(inner)
    }

    pub fn get(&self, generation: u64) -> Option<&Boundary> {
        self.recent.get(self.index_of(generation)?)
    }

    /// A recent boundary to change. It will be stored again, so ask only when there is a change.
    pub fn amend(&mut self, generation: u64) -> Option<&mut Boundary> {
        let boundary = self.recent.get_mut(self.index_of(generation)?)?;
        self.changed.insert(Place::Boundary(generation));
        Some(boundary)
    }

    /// The findings of a place, to change. As with [`Self::amend`], ask only for a change.
    pub fn amend_findings(&mut self, place: Place) -> Option<&mut Vec<Finding>> {
        match place {
            Place::Boundary(generation) => Some(&mut self.amend(generation)?.findings),
            Place::Session => {
                self.changed.insert(place);
                Some(&mut self.outer)
            }
        }
    }

    pub fn raise(&mut self, place: Place, finding: Finding) {
        let (kind, live) = (finding.kind, self.notifying && finding.alerts());
        let Some(findings) = self.amend_findings(place) else { return };
        findings.push(finding);
        if findings.len() > FINDINGS_KEPT {
            let worth = |index: &usize| (findings[*index].stands(), findings[*index].severity);
            findings.remove((0..findings.len()).min_by_key(worth).unwrap_or(0));
        }
        if live {
            self.live.entry(place).or_default().insert(kind);
        }
    }

    /// Ends each standing finding that `fits`. This looks at them all, so it is not for every turn.
    pub fn end(&mut self, ending: Ending, fits: impl Fn(Place, &Finding) -> bool) {
        let inner = self
            .recent
            .iter_mut()
            .map(|boundary| (Place::Boundary(boundary.generation), &mut boundary.findings));
        for (place, findings) in inner.chain([(Place::Session, &mut self.outer)]) {
            for finding in findings.iter_mut().filter(|found| found.stands() && fits(place, found))
            {
                match ending {
                    Ending::Repaired => finding.repaired = true,
                    Ending::Superseded => finding.superseded = true,
                }
                self.changed.insert(place);
            }
        }
    }

    /// Leaves a question about the entry numbered `entry` for a model.
    pub fn ask(&mut self, entry: u64, question: Question) {
        self.questions.push((entry, question));
    }

    fn index_of(&self, generation: u64) -> Option<usize> {
        usize::try_from(generation.checked_sub(self.recent.front()?.generation)?).ok()
    }
}

/// What only the analyzer does.
impl Timeline {
    pub(super) fn set_notifying(&mut self, notifying: bool) {
        self.notifying = notifying;
    }

    pub(super) fn take_questions(&mut self) -> Vec<(u64, Question)> {
        mem::take(&mut self.questions)
    }

    pub(super) fn open(&mut self, boundary: Boundary) {
        self.changed.insert(Place::Boundary(boundary.generation));
        self.recent.push_back(boundary);
        if self.recent.len() > RECENT_BOUNDARIES
            && let Some(oldest) = self.recent.pop_front()
        {
            if !self.closed.is_empty() || self.has_changed(Place::Boundary(oldest.generation)) {
                self.closed.push(oldest);
            } else {
                self.let_go(&oldest);
            }
        }
    }

    /// The recent boundaries, after any older ones that are not saved yet.
    pub(super) fn held(&self) -> impl Iterator<Item = &Boundary> {
        self.closed.iter().chain(&self.recent)
    }

    pub(super) fn has_changed(&self, place: Place) -> bool {
        self.changed.contains(&place)
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }

    pub(super) fn is_live(&self, place: Place, kind: FindingKind) -> bool {
        self.live.get(&place).is_some_and(|kinds| kinds.contains(&kind))
    }

    pub(super) fn mark_all_changed(&mut self) {
        let places = self.recent.iter().map(|boundary| Place::Boundary(boundary.generation));
        self.changed.extend(places.chain([Place::Session]));
    }

    pub(super) fn mark_saved(&mut self) {
        self.changed.clear();
        for boundary in mem::take(&mut self.closed) {
            self.let_go(&boundary);
        }
    }

    pub(super) fn last_final_drift(&self) -> Option<u64> {
        self.last_final_drift
    }

    fn let_go(&mut self, boundary: &Boundary) {
        self.live.remove(&Place::Boundary(boundary.generation));
        if boundary.findings.iter().any(|finding| finding.kind.is_drift() && finding.alerts()) {
            self.last_final_drift = Some(boundary.turn);
        }
    }
}
