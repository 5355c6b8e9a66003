//! How a pin's text, or its rationale, has fared from one boundary to the next.

use seamwatch_model::survival::PinStatus::{self, Changed, Kept, Lost, Pending, Unknown};
use serde::{Deserialize, Serialize};

use super::answer::Answer;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Track {
    /// The latest answer, except that only a sure one replaces damage: what a boundary lost does
    /// not come back because the next is in doubt.
    known: Answer,
    /// The latest boundary waits for a model.
    is_pending: bool,
    /// Some boundary does. Its answer may show that damage began there, so none is reported yet.
    awaits_answer: bool,
    /// The position of the boundary at which it stopped being `kept`.
    in_doubt_since: u64,
    /// The damage that a finding has been raised for, and that finding's position.
    reported: Option<(PinStatus, u64)>,
}

impl Track {
    pub const KEPT: Self = Self {
        known: Answer::unjudged(Kept),
        is_pending: false,
        awaits_answer: false,
        in_doubt_since: 0,
        reported: None,
    };

    pub fn standing(&self) -> Answer {
        if self.is_pending { Answer::unjudged(Pending) } else { self.known.clone() }
    }

    /// Takes a boundary's answer, and says whether that undoes reported damage.
    pub fn advance(&mut self, answer: &Answer, position: u64) -> bool {
        if self.known.status == Kept {
            self.in_doubt_since = position;
        }
        self.is_pending = answer.status == Pending;
        self.awaits_answer |= self.is_pending;
        let is_sure = !matches!(answer.status, Unknown | Pending);
        if is_sure || !self.known.status.is_damage() {
            self.known = answer.clone();
        }
        answer.status == Kept && self.reported.take().is_some()
    }

    /// Marks `status` as reported if it is damage and news, and says whether it was. A pin that was
    /// lost and now reads otherwise is worse off than was reported.
    pub fn report(&mut self, status: PinStatus, position: u64) -> bool {
        let is_worse = |(reported, _)| reported == Lost && status == Changed;
        let is_news =
            !self.awaits_answer && status.is_damage() && self.reported.is_none_or(is_worse);
        if is_news {
            self.reported = Some((status, position));
        }
        is_news
    }

    /// Whether it is kept, and no answer that is awaited can say otherwise.
    pub fn is_settled(&self) -> bool {
        self.known.status == Kept && !self.awaits_answer
    }

    pub fn is_reported(&self) -> bool {
        self.reported.is_some()
    }

    pub fn unreported(&self) -> Self {
        Self { reported: None, ..self.clone() }
    }

    pub fn go_back_to(&mut self, position: u64) {
        if self.in_doubt_since > position {
            *self = Self::KEPT;
        } else if self.reported.is_some_and(|(_, at)| at > position) {
            self.reported = None;
        }
    }
}
