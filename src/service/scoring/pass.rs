//! One run of a session's analysis through its log. It can be paused at any event.

use std::collections::VecDeque;
use std::time::Instant;

use seamwatch_analysis::Analyzer;
use seamwatch_model::event::Payload;
use seamwatch_model::log::{Entry, Head};

use super::answers::Answers;
use super::state::State;
use crate::service::profiles::Profile;
use crate::service::{Result, Service};
use crate::store::{SessionRow, Slot, take_page};

/// A long backlog is stored in steps of this many events, which bounds the changes held.
const STEP_EVENTS: u64 = 8_192;

pub struct Pass {
    pub state: State,
    /// An earlier state to go back to: just before the first question for a model, or else just
    /// after a late event, since the next one to arrive is likely to follow it.
    pub fallback: Option<State>,
    /// Whether it began elsewhere than at the state that the stored results describe.
    pub is_replay: bool,
    /// Whether any newly scored event may notify.
    pub may_notify: bool,
    pub answers: Answers,
    /// How many events were analysed again.
    pub replayed: u64,
    /// The size of the events that it covers.
    pub bytes: usize,
    /// The number of the last of those to arrive.
    last: u64,
    loaded: VecDeque<Entry>,
    unread: VecDeque<Slot>,
}

/// Where a replay may begin.
pub struct Starts {
    pub profile: Profile,
    pub state: Option<State>,
    pub fallback: Option<State>,
    /// False when the saved states are of other settings, or are what is being checked.
    pub trust_saved: bool,
}

impl Starts {
    pub fn afresh(profile: Profile) -> Self {
        Self { profile, state: None, fallback: None, trust_saved: false }
    }
}

impl Pass {
    /// Goes on from the stored results if it can, and otherwise replays. `handed` holds any of the
    /// new events that need not be read back, and `bytes` is their size.
    pub async fn onward(
        service: &Service,
        row: &SessionRow,
        mut starts: Starts,
        handed: Vec<Entry>,
        bytes: usize,
    ) -> Result<Self> {
        let scored = row.cursor.scored;
        if scored == 0 {
            starts.state = Some(State::empty(row, starts.profile.clone()));
        }
        if let Some(state) = starts.state.take_if(|state| state.head.events == scored) {
            let handed = next_in_line(handed, scored);
            if let Some(earliest) = handed.first() {
                if earliest.timestamp >= state.head.newest {
                    let mut pass = Self::new(state, starts.fallback, scored + handed.len() as u64);
                    pass.load(service, row, handed).await?;
                    return Ok(Self { bytes, ..pass });
                }
            } else {
                let last = row.head.events.min(scored + STEP_EVENTS);
                if let Some(slots) = state.remaining(&service.store, row, last).await? {
                    return Ok(Self::new(state, starts.fallback, last).over(slots));
                }
            }
        }
        Self::replay(service, row, starts, row.head.events).await
    }

    /// Runs up to the number `last`, from the latest state that no later event belongs before.
    pub async fn replay(
        service: &Service,
        row: &SessionRow,
        starts: Starts,
        last: u64,
    ) -> Result<Self> {
        let Starts { profile, state, fallback, trust_saved } = starts;
        let from = |state, fallback, slots| Self {
            is_replay: true,
            ..Self::new(state, fallback, last).over(slots)
        };
        if let Some(state) = state
            && let Some(slots) = state.remaining(&service.store, row, last).await?
        {
            return Ok(from(state, fallback, slots));
        }
        if let Some(state) = fallback
            && let Some(slots) = state.remaining(&service.store, row, last).await?
        {
            return Ok(from(state.clone(), Some(state), slots));
        }
        let mut before = if trust_saved { row.cursor.scored + 1 } else { 0 };
        loop {
            let state = State::saved_before(service, row, profile.clone(), before).await?;
            if let Some(slots) = state.remaining(&service.store, row, last).await? {
                return Ok(from(state, None, slots));
            }
            before = state.head.events;
        }
    }

    fn new(state: State, fallback: Option<State>, last: u64) -> Self {
        Self {
            state,
            fallback,
            is_replay: false,
            may_notify: false,
            answers: Answers::default(),
            replayed: 0,
            bytes: 0,
            last,
            loaded: VecDeque::new(),
            unread: VecDeque::new(),
        }
    }

    fn over(self, slots: Vec<Slot>) -> Self {
        Self { bytes: slots.iter().map(|slot| slot.bytes).sum(), unread: slots.into(), ..self }
    }

    /// Analyses events until `deadline`, if there is one, and says whether none is left.
    pub async fn run(
        &mut self,
        service: &Service,
        row: &SessionRow,
        deadline: Option<Instant>,
    ) -> Result<bool> {
        loop {
            if self.loaded.is_empty() {
                let numbers = take_page(&mut self.unread);
                let entries = service.store.entries_numbered(row.id, &numbers).await?;
                self.load(service, row, entries).await?;
            }
            let Some(entry) = self.loaded.pop_front() else { break };
            self.observe(&entry, row);

            let is_done = self.loaded.is_empty() && self.unread.is_empty();
            if !is_done && deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return Ok(false);
            }
        }
        self.state.head.events = self.last;
        self.state.passed_over.clear();
        Ok(true)
    }

    async fn load(
        &mut self,
        service: &Service,
        row: &SessionRow,
        mut entries: Vec<Entry>,
    ) -> Result<()> {
        // Nobody would answer for an earlier release's session that is only being read.
        let is_stored = row.is_due() || row.analysis == Analyzer::VERSION;
        self.answers.judgements.may_ask = is_stored && !self.state.profile.settings.judge_off;
        self.answers.load(&service.store, row, &mut entries).await?;
        self.loaded = entries.into();
        Ok(())
    }

    fn observe(&mut self, entry: &Entry, row: &SessionRow) {
        let before = self.may_ask_first_about(entry).then(|| self.snapshot());
        let state = &mut self.state;
        state.analyzer.observe(entry, &state.profile.settings, &self.answers.judgements);
        state.head.newest = entry.timestamp;

        let questions = state.analyzer.take_questions();
        if !questions.is_empty() {
            state.awaits_answers = true;
            self.answers.ask(row, entry, questions);
            if let Some(mut before) = before {
                before.passed_over.push(entry.number);
                self.fallback = Some(before);
            }
        }

        if entry.number > row.cursor.scored {
            self.may_notify |= !entry.quiet;
        } else {
            self.replayed += 1;
        }
        let is_late = entry.number == self.last && self.to_come().next().is_some();
        if self.is_replay && is_late && !self.state.awaits_answers {
            self.fallback = Some(self.snapshot());
        }
    }

    fn may_ask_first_about(&self, entry: &Entry) -> bool {
        matches!(entry.payload, Payload::Compaction(_))
            && self.answers.judgements.may_ask
            && !self.state.awaits_answers
            && self.state.analyzer.has_pins_to_judge(&self.state.profile.settings)
    }

    fn snapshot(&self) -> State {
        State {
            analyzer: self.state.analyzer.clone(),
            head: Head { events: self.last, newest: self.state.head.newest },
            passed_over: self.to_come().collect(),
            profile: self.state.profile.clone(),
            awaits_answers: false,
        }
    }

    fn to_come(&self) -> impl Iterator<Item = u64> {
        let loaded = self.loaded.iter().map(|entry| entry.number);
        loaded.chain(self.unread.iter().map(|slot| slot.number))
    }
}

/// The handed-over entries that follow the cursor with no gap, in the session's order.
fn next_in_line(mut handed: Vec<Entry>, scored: u64) -> Vec<Entry> {
    handed.retain(|entry| entry.number > scored);
    let numbered = handed.iter().zip(scored + 1..);
    handed.truncate(numbered.take_while(|(entry, expected)| entry.number == *expected).count());
    handed.sort_by_key(Entry::order);
    handed
}
