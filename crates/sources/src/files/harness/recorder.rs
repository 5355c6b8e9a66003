//! Builds one session's events from what a harness's reader finds.
//!
//! The first copy of an event stands, so none may leave half made: a response stays open until its
//! parts and its tools' results are in, and a compaction until its summary is.

mod context;
mod holding;

use std::collections::VecDeque;
use std::mem;

use seamwatch_model::event::{
    CallContents, Checkpoint, Compaction, Event, Payload, SessionKey, Turn, Usage, UserMessage,
};
use seamwatch_model::limits::TOOLS;
use seamwatch_model::session::RECENT_BOUNDARIES;
use seamwatch_model::time::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::context::Context;
pub use self::context::InstructionFile;
use self::holding::Closed;
pub use self::holding::LATE_RESPONSES;
use super::fields::{output_tokens, paragraphs, string, texts};
use super::fit::fit;
use super::inherited::Inherited;
use super::tail::Tail;
use super::{Detail, Harness, describe_call};
use crate::events::error_of_failure;
use crate::files::identity::IdHash;

/// How many interjections may wait for one response.
const INTERJECTIONS: usize = 64;

/// The point just before a prompt, to which the harness can go back.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RewindPoint {
    pub reference: String,
    pub command: String,
    /// The records that lead up to the prompt. Another prompt after any of them shows a rewind.
    pub parents: Vec<IdHash>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Recorder {
    key: SessionKey,
    #[serde(skip)]
    pub detail: Detail,
    pub parent_session: Option<String>,
    /// While a fork's history is being read, the session that it is from.
    #[serde(default)]
    pub inherited_from: Option<String>,
    /// When that history ends, for a harness whose copies keep their times.
    #[serde(default)]
    forked_at: Option<Timestamp>,
    pub version: Option<String>,
    #[serde(default)]
    project: Inherited,
    #[serde(default)]
    pub title: Inherited,
    pub tail: Tail,
    now: Option<Timestamp>,
    open: Option<Event>,
    /// The id of each call of the open response, until its result comes.
    awaited: Vec<Option<IdHash>>,
    /// What the user has said in the middle of the open response, which goes out after it.
    #[serde(default)]
    interjections: Vec<Event>,
    rewind_points: VecDeque<RewindPoint>,
    context: Context,
    closed: Closed,
    ready: Vec<Event>,
}

impl Recorder {
    pub fn new(harness: Harness, session: &str, detail: Detail) -> Self {
        Self {
            key: SessionKey::new(harness.agent(), session),
            detail,
            parent_session: None,
            inherited_from: None,
            forked_at: None,
            version: None,
            project: Inherited::default(),
            title: Inherited::default(),
            tail: Tail::default(),
            now: None,
            open: None,
            awaited: Vec::new(),
            interjections: Vec::new(),
            rewind_points: VecDeque::new(),
            context: Context::default(),
            closed: Closed::default(),
            ready: Vec::new(),
        }
    }

    pub fn session(&self) -> &str {
        &self.key.session
    }

    /// Names the session, for the events not yet drained too.
    pub fn rename(&mut self, session: &str) {
        session.clone_into(&mut self.key.session);
    }

    /// Names the project after the first working directory. Later ones are where the agent went.
    pub fn work_in(&mut self, directory: Option<&str>) {
        if let Some(directory) = directory.filter(|_| !self.project.is_known()) {
            self.project.set(directory.rsplit(['/', '\\']).find(|name| !name.is_empty()));
        }
    }

    /// Moves the clock on. It never goes back, because a transcript's order is the file's and
    /// harnesses backdate some records.
    pub fn tick(&mut self, time: Option<Timestamp>) {
        self.now = self.now.max(time);
        if self.forked_at.take_if(|forked_at| time >= Some(*forked_at)).is_some() {
            self.inherited_from = None;
        }
    }

    /// Takes the records that follow for `parent`'s, until one is from `forked_at` or later.
    pub fn inherit_until(&mut self, parent: &str, forked_at: Option<Timestamp>) {
        self.forked_at = forked_at;
        self.inherited_from = forked_at.map(|_| parent.to_owned());
    }

    pub fn now(&self) -> Option<Timestamp> {
        self.now
    }

    pub fn prompt(&mut self, id: &str, text: String, point: Option<RewindPoint>) {
        if text.is_empty() {
            return;
        }
        if let Some(point) = point {
            self.checkpoint(&format!("before-{id}"), &point, false);
            // Analysis remembers as many checkpoints as boundaries.
            if self.rewind_points.len() == RECENT_BOUNDARIES {
                self.rewind_points.pop_front();
            }
            self.rewind_points.push_back(point);
        }
        self.tail.add(&text);
        self.emit(id, Payload::User(UserMessage { text }));
    }

    /// Words of the user's that leave the open response open, since its calls may await results.
    pub fn interject(&mut self, id: &str, text: String) {
        if text.is_empty() {
            return;
        }
        if self.interjections.len() == INTERJECTIONS {
            self.close();
        }
        self.tail.add(&text);
        self.interjections.push(self.event(id, Payload::User(UserMessage { text })));
    }

    /// Drops an interjection that turns out to have a record of its own, and says if there was one.
    pub fn drop_interjection(&mut self, text: &str) -> bool {
        let says_it =
            |event: &Event| matches!(&event.payload, Payload::User(it) if it.text == text);
        let found = self.interjections.iter().position(says_it);
        found.map(|at| self.interjections.remove(at)).is_some()
    }

    /// The record `id` follows `parents`, of which `parent` is the last. If an earlier prompt
    /// followed one of them too, that prompt was taken back.
    pub fn branch(&mut self, id: &str, parent: &str, parents: &[IdHash]) {
        let is_rival = |point: &RewindPoint| point.parents.iter().any(|it| parents.contains(it));
        if let Some(at) = self.rewind_points.iter().rposition(is_rival) {
            self.tail.cut_after(parent);
            self.restore(id, at);
        }
    }

    /// The record `id` takes back the prompt whose way back has this `reference`.
    pub fn rewind(&mut self, id: &str, reference: IdHash) {
        let is_it = |point: &RewindPoint| IdHash::of(&point.reference) == reference;
        if let Some(at) = self.rewind_points.iter().rposition(is_it) {
            self.restore(id, at);
        }
    }

    /// The record `id` takes back the latest prompts, for good.
    pub fn take_back(&mut self, id: &str, prompts: usize) {
        let at = self.rewind_points.len().saturating_sub(prompts);
        self.restore(id, at);
        self.rewind_points.truncate(at);
    }

    fn restore(&mut self, id: &str, at: usize) {
        if let Some(point) = self.rewind_points.get(at).cloned() {
            self.checkpoint(&format!("rewind-{id}"), &point, true);
        }
    }

    /// The record `id` goes back to the checkpoint `reference`, which may be in another file.
    pub fn return_to(&mut self, id: &str, reference: String) {
        self.mark(&format!("rewind-{id}"), reference, None, true);
    }

    pub fn checkpoint(&mut self, id: &str, point: &RewindPoint, restored: bool) {
        self.mark(id, point.reference.clone(), Some(point.command.clone()), restored);
    }

    fn mark(&mut self, id: &str, reference: String, command: Option<String>, restored: bool) {
        // These rewind to edit a prompt. pi's users move between branches, and may come back.
        let harness = Harness::with_agent(&self.key.agent);
        let retracts = restored && matches!(harness, Some(Harness::ClaudeCode | Harness::Codex));
        self.emit(id, Payload::Checkpoint(Checkpoint { reference, restored, retracts, command }));
    }

    pub fn begin_response(&mut self, id: &str, model: Option<&str>) {
        let turn = Turn { model: model.map(str::to_owned), ..Turn::default() };
        self.begin(id, Payload::Turn(turn));
    }

    /// The response that is open.
    pub fn response(&mut self) -> Option<&mut Turn> {
        match &mut self.open.as_mut()?.payload {
            Payload::Turn(turn) => Some(turn),
            _ => None,
        }
    }

    pub fn say(&mut self, text: &str) {
        let text = text.trim();
        if let Some(turn) = self.response().filter(|_| !text.is_empty()) {
            if !turn.text.is_empty() {
                turn.text.push('\n');
            }
            turn.text.push_str(text);
            self.tail.add(text);
        }
    }

    pub fn call(&mut self, id: Option<&str>, name: &str, arguments: &Value) {
        let mut call = describe_call(name, arguments);
        if self.detail == Detail::Contents {
            let arguments = string(arguments).map_or_else(|| arguments.to_string(), str::to_owned);
            call.contents = Some(Box::new(CallContents { arguments, output: None }));
        }
        self.tail.add(&call.target);
        if let Some(turn) = self.response().filter(|turn| turn.tools.len() < TOOLS) {
            turn.tools.push(call);
            self.awaited.push(id.map(IdHash::of));
        }
    }

    /// Gives a call of the open response its result. `output` is a string or a list of blocks.
    pub fn result(&mut self, id: Option<&str>, failed: bool, output: &Value) {
        let Some(id) = id.map(IdHash::of) else { return };
        let Some(at) = self.awaited.iter().position(|awaited| *awaited == Some(id)) else { return };
        self.awaited[at] = None;
        if let Some(call) = self.response().and_then(|turn| turn.tools.get_mut(at)) {
            call.error = failed;
            call.output_tokens = Some(output_tokens(output));
            if let Some(contents) = &mut call.contents {
                contents.output = Some(paragraphs(texts(output)));
            }
        }
    }

    /// Marks the open response as failed, with the provider's `message` if there is one.
    pub fn fail(&mut self, message: Option<&str>) {
        if let Some(turn) = self.response() {
            turn.error = Some(error_of_failure(message).to_owned());
        }
    }

    pub fn awaits_results(&self) -> bool {
        self.awaited.iter().any(Option::is_some)
    }

    /// Usage that is all zeros is unknown, and is left out.
    pub fn bill(&mut self, usage: Usage) {
        if let Some(turn) = self.response().filter(|_| usage.prompt() > 0) {
            turn.usage = Some(usage);
        }
    }

    pub fn begin_compaction(&mut self, id: &str, compaction: Compaction) {
        self.context.cross();
        self.begin(id, Payload::Compaction(Box::new(compaction)));
    }

    /// The compaction that is open.
    pub fn compaction(&mut self) -> Option<&mut Compaction> {
        match &mut self.open.as_mut()?.payload {
            Payload::Compaction(compaction) => Some(compaction),
            _ => None,
        }
    }

    /// Records a compaction that has no summary to wait for.
    pub fn compacted(&mut self, id: &str, compaction: Compaction) {
        self.emit(id, Payload::Compaction(Box::new(compaction)));
    }

    /// Forgets the event that is open.
    pub fn abandon(&mut self) {
        self.open = None;
        self.awaited.clear();
    }

    /// Lets go of the event that is open, unless it is a request that was given up unanswered.
    pub fn close(&mut self) {
        if self.response().is_none_or(|turn| has_outcome(turn) || turn.usage.is_some()) {
            if let Some(response @ Event { payload: Payload::Turn(_), .. }) = &self.open {
                self.closed.note(response, mem::take(&mut self.awaited));
            }
            self.ready.extend(self.open.take());
        }
        self.ready.append(&mut self.interjections);
        self.abandon();
    }

    fn emit(&mut self, id: &str, payload: Payload) {
        self.begin(id, payload);
        self.close();
    }

    fn begin(&mut self, id: &str, payload: Payload) {
        self.close();
        self.open = Some(self.event(id, payload));
    }

    fn event(&self, id: &str, payload: Payload) -> Event {
        Event {
            id: Some(id.to_owned()),
            timestamp: self.now,
            version: self.version.clone(),
            inherited_from: self.inherited_from.clone(),
            ..Event::new(self.key.clone(), payload)
        }
    }

    /// How many finished events are waiting to be drained.
    pub fn backlog(&self) -> usize {
        self.ready.len()
    }

    pub fn drain_into(&mut self, events: &mut Vec<Event>) {
        for mut event in self.ready.drain(..) {
            event.key.session.clone_from(&self.key.session);
            event.parent_session.clone_from(&self.parent_session);
            event.project = self.project.take_unsent();
            event.title = self.title.take_unsent();
            fit(&mut event);
            events.push(event);
        }
    }

    /// Whether the open response has said or done something or failed, and lacks no result.
    pub fn is_complete(&mut self) -> bool {
        !self.awaits_results() && self.response().is_some_and(|turn| has_outcome(turn))
    }

    pub fn finish(&mut self, events: &mut Vec<Event>) {
        self.close();
        self.drain_into(events);
    }
}

fn has_outcome(turn: &Turn) -> bool {
    !turn.text.is_empty() || !turn.tools.is_empty() || turn.error.is_some()
}
