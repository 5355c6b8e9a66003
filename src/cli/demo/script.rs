//! Writes one session's events, with the pauses and the token counts that a real one would have.

use std::time::Duration;

use seamwatch_model::event::{
    Checkpoint, Compaction, Event, Payload, Pin, SessionKey, ToolCall, Turn, Usage, UserMessage,
};
use seamwatch_model::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The system prompt and the tool definitions, which stay cached across a compaction.
const PREFIX_TOKENS: u64 = 9_000;

/// How much of each prompt the cache serves.
#[derive(Clone, Copy)]
pub enum Cache {
    /// All of the prompt before.
    Working,
    /// The same tokens every time.
    StuckAt(u64),
}

/// A session's name, its title, and what happens in it.
pub type Story = (&'static str, &'static str, fn(&mut Script) -> &mut Script);

pub struct Script {
    key: SessionKey,
    pub model: &'static str,
    version: &'static str,
    pub parent: Option<&'static str>,
    pub project: &'static str,
    pub title: String,
    pub cache: Cache,
    /// The usual size of a tool's output.
    pub output_tokens: u64,
    /// How many turns of routine work are done.
    pub progress: usize,
    /// The size of the next prompt, and how much of it is in the cache.
    pub context: u64,
    cached: u64,
    events: Vec<(Duration, Payload)>,
    elapsed: Duration,
    draws: u64,
}

impl Script {
    pub fn new(agent: &str, session: &str, version: &'static str, model: &'static str) -> Self {
        Self {
            key: SessionKey::new(agent, session),
            model,
            version,
            parent: None,
            project: "",
            title: String::new(),
            cache: Cache::Working,
            output_tokens: 2_400,
            progress: 0,
            context: PREFIX_TOKENS,
            cached: 0,
            events: Vec::new(),
            elapsed: Duration::ZERO,
            draws: 0,
        }
    }

    pub fn for_stories(
        agent: &str,
        version: &'static str,
        model: &'static str,
        stories: &[Story],
    ) -> Vec<Self> {
        let write = |(session, title, story): &Story| {
            let mut script = Self::new(agent, session, version, model);
            script.title = (*title).to_owned();
            story(&mut script);
            script
        };
        stories.iter().map(write).collect()
    }

    /// From half to one and a half times `usual`, and the same on every run.
    pub fn about(&mut self, usual: u64) -> u64 {
        self.draws += 1;
        usual / 2 + xxh3_64_with_seed(self.key.session.as_bytes(), self.draws) % (usual + 1)
    }

    fn wait_about(&mut self, seconds: u64) {
        let pause = Duration::from_millis(self.about(seconds * 1_000));
        self.elapsed += pause;
    }

    pub fn add(&mut self, payload: Payload) -> &mut Self {
        self.elapsed += Duration::from_millis(40);
        self.events.push((self.elapsed, payload));
        self
    }

    pub fn user(&mut self, text: &str) -> &mut Self {
        self.wait_about(50);
        self.add(Payload::User(UserMessage { text: text.to_owned() }))
    }

    pub fn turn(&mut self, text: &str, call: Option<ToolCall>) -> &mut Self {
        let read = match self.cache {
            Cache::Working => self.cached,
            Cache::StuckAt(tokens) => tokens.min(self.cached),
        };
        let usage = Usage {
            input_tokens: 6,
            cache_read_tokens: read,
            cache_write_tokens: self.context - read,
            output_tokens: self.about(220),
            ..Usage::default()
        };
        let call = call.map(|call| ToolCall {
            output_tokens: call.output_tokens.or_else(|| Some(self.about(self.output_tokens))),
            ..call
        });
        self.cached = self.context;
        self.context +=
            usage.output_tokens + call.iter().flat_map(|it| it.output_tokens).sum::<u64>();
        self.wait_about(24);
        self.add(Payload::Turn(Turn {
            text: text.to_owned(),
            model: Some(self.model.to_owned()),
            tools: Vec::from_iter(call),
            usage: Some(usage),
            error: None,
        }))
    }

    /// Long enough for the cache to expire.
    pub fn take_a_break(&mut self) -> &mut Self {
        self.elapsed += Duration::from_secs(12 * 60);
        self.cached = 0;
        self
    }

    pub fn pin(&mut self, key: &str, text: &str, rationale: &str) -> &mut Self {
        self.add(Payload::Pin(Pin {
            key: key.to_owned(),
            text: Some(text.to_owned()),
            rationale: Some(rationale.to_owned()),
            ..Pin::default()
        }))
    }

    pub fn commit(&mut self, reference: &str) -> &mut Self {
        let command = Some(format!("git reset --hard {reference}"));
        self.add(Payload::Checkpoint(Checkpoint {
            reference: reference.to_owned(),
            command,
            ..Checkpoint::default()
        }))
    }

    pub fn restore(&mut self, reference: &str) -> &mut Self {
        let reference = reference.to_owned();
        self.add(Payload::Checkpoint(Checkpoint {
            reference,
            restored: true,
            ..Checkpoint::default()
        }))
    }

    /// Cuts the context to `percent` of what follows the prefix.
    pub fn shrink_to(&mut self, percent: u64) -> &mut Self {
        self.context = PREFIX_TOKENS + (self.context - PREFIX_TOKENS) * percent / 100;
        self.cached = PREFIX_TOKENS;
        self
    }

    pub fn compact(&mut self, summary: &str) -> &mut Self {
        let percent = self.about(20);
        self.compact_to(percent, summary)
    }

    pub fn compact_to(&mut self, percent: u64, summary: &str) -> &mut Self {
        let before = self.context;
        self.shrink_to(percent);
        let events = self.events.iter().enumerate().rev();
        let window = events.take_while(|(_, (_, it))| !matches!(it, Payload::Compaction(_)));
        let mut dropped_ids: Vec<_> = window
            .filter(|(_, (_, it))| matches!(it, Payload::Turn(_) | Payload::User(_)))
            .map(|(index, _)| event_id(&self.key, index))
            .collect();
        dropped_ids.reverse();
        self.add(Payload::Compaction(Box::new(Compaction {
            summary_text: Some(summary.to_owned()),
            pre_compaction_token_count: Some(before),
            post_compaction_token_count: Some(self.context),
            dropped_ids,
            trigger: Some("auto".to_owned()),
            ..Compaction::default()
        })))
    }

    pub fn end(&mut self, last_words: &str) -> &mut Self {
        self.turn(last_words, None).add(Payload::SessionEnd)
    }

    /// The id that the event so many places on will get.
    pub fn id_ahead(&self, places: usize) -> String {
        event_id(&self.key, self.events.len() + places)
    }

    pub fn ending_at(self, end: Timestamp) -> impl Iterator<Item = Event> {
        let start = end - self.elapsed;
        self.events.into_iter().enumerate().map(move |(index, (elapsed, payload))| Event {
            id: Some(event_id(&self.key, index)),
            timestamp: Some(start + elapsed),
            version: (index == 0).then(|| self.version.to_owned()),
            parent_session: self.parent.filter(|_| index == 0).map(str::to_owned),
            project: (index == 0).then(|| self.project.to_owned()),
            title: (index == 0).then(|| self.title.clone()),
            ..Event::new(self.key.clone(), payload)
        })
    }
}

fn event_id(key: &SessionKey, index: usize) -> String {
    format!("{}-{}", key.session, index + 1)
}
