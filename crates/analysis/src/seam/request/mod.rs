//! The task in hand: how far the agent is with the user's latest request, and whether it is lost.

mod finished;
mod loss;

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::Payload;
use seamwatch_model::finding::FindingKind::RequestLost;
use serde::{Deserialize, Serialize};

use self::finished::Tasks;
pub use self::loss::check;
use super::stall::failure_of;
use crate::ledger::calls::Call;
use crate::ledger::cues::is_bare_reply;
use crate::ledger::{Said, Verbatim, typed};
use crate::pattern::pattern;
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// A longer message has something of its own to ask.
const URGING_BYTES: usize = 120;

static URGES_ON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[.,!?])\W*(?:please\ )?(?: continue | go\ on | keep\ going | carry\ on | resume | continúa | sigue | (?:mach\ )?weiter | continuez )\b
          | \b(?: why\ (?:did|have)\ you\ stop | you\ were\ (?:in\ the\ middle|halfway|working) | you['’]?re\ not\ (?:done|finished) )
          | 继续 | 続けて",
    )
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RequestWatch {
    progress: Progress,
    /// The position at which the request was first thought lost.
    lost_at: Option<u64>,
    tasks: Tasks,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Progress {
    /// The agent's last turn called no tool: it had its say.
    #[default]
    Answered,
    Asked,
    Working,
}

impl RequestWatch {
    pub fn progress(&self) -> Progress {
        self.progress
    }

    /// `said` has not taken the event yet.
    pub fn observe(
        &mut self,
        step: &Step<'_>,
        calls: &[Call<'_>],
        said: &Said,
        timeline: &mut Timeline,
    ) {
        let turn = match &step.entry.payload {
            Payload::User(message) => return self.hear(typed(&message.text), said, timeline),
            Payload::Context(added) => return self.put_back(&added.text, said, timeline),
            Payload::Turn(turn) if failure_of(turn).is_none() => Some(turn),
            Payload::ToolCall(_) => None,
            _ => return,
        };
        let is_answer = turn.is_some_and(|turn| turn.tools.is_empty());
        self.progress = if is_answer { Progress::Answered } else { Progress::Working };
        let text = turn.map_or("", |turn| &turn.text);
        if let Some(fault) = self.tasks.work(text, calls, is_answer) {
            timeline.raise(timeline.here(), fault.finding(step));
            self.note_loss(step.position);
        }
    }

    pub fn cross(&mut self) {
        self.tasks.cross(self.progress != Progress::Answered);
    }

    /// Says whether it is news: a request that is lost stays so through later summaries.
    pub fn note_loss(&mut self, position: u64) -> bool {
        *self.lost_at.get_or_insert(position) == position
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.lost_at.take_if(|lost_at| *lost_at > position);
        self.tasks.stop_watching();
    }

    fn put_back(&mut self, added: &str, said: &Said, timeline: &mut Timeline) {
        let request = said.latest_request().filter(|_| self.lost_at.is_some());
        if request.is_some_and(|request| Verbatim::new(added).has(&request.text)) {
            self.lost_at = None;
            timeline.end(Ending::Repaired, |_, found| found.kind == RequestLost);
        }
    }

    fn hear(&mut self, text: &str, said: &Said, timeline: &mut Timeline) {
        if text.is_empty() {
            return;
        }
        self.progress = Progress::Asked;
        if is_bare_reply(text) {
            return;
        }
        if !urges_on(text) {
            self.tasks.begin(text, said.is_answered());
        }
        if self.lost_at.take().is_some() {
            timeline.end(Ending::Superseded, |_, found| found.kind == RequestLost);
        }
    }
}

/// Whether the user only tells the agent to get on with what it was doing.
pub fn urges_on(text: &str) -> bool {
    text.len() <= URGING_BYTES && URGES_ON.is_match(text)
}
